// Reductions of more elements than an int can count. Only the last line of each is checked.
#include <cmath>

#include "common/backend.hpp"
#include "common/reference/norm.hpp"
#include "common/reference/softmax.hpp"
#include "kernels/primitives/norm.hpp"
#include "kernels/primitives/reduce.hpp"
#include "kernels/primitives/softmax.hpp"
#include "tests/primitives/support.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/skip.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr DataType type = DataType::fp16;
constexpr std::int64_t rows = 550000, columns = 4096, elements = rows * columns;
const Tolerance tolerance{1e-3, 1e-5};

TrialTensor huge_tensor(Seed seed) {
  constexpr std::size_t needed_gib = 15;  // for three of these
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (!on_gpu || total_bytes < needed_gib << 30) skip_program("a GPU with 15 GiB");
  TrialTensor tensor = blank_tensor(elements, type);
  tensor.fill({seed});
  return tensor;
}

/// The last `count` elements that are `step` apart.
Values last_of(const TrialTensor& tensor, std::int64_t count, std::int64_t step = 1) {
  std::vector<std::int64_t> indices;
  for (std::int64_t i = count - 1; i >= 0; --i) indices.push_back(tensor.size() - 1 - i * step);
  const std::vector<float> values = tensor.gather(indices);
  return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE("huge reductions and softmax, along rows and columns", "[full][huge]") {
  const TrialTensor x = huge_tensor(1), y = huge_tensor(2);
  for (const Extents& extents :
       {Extents{rows, columns, 1}, Extents{1, rows, columns}, Extents{2, columns / 2, rows}}) {
    INFO(describe(extents));
    const Values line = last_of(x, extents[1], extents[2]);
    const auto whole = reference::groups_along({extents[1]}, 0);

    const ReduceProblem sum{Reduction::sum, extents, 1, type};
    const TrialTensor sums = blank_tensor(elements / extents[1], type);
    const DeviceBuffer<std::byte> for_sums(reduce_workspace_bytes(sum));
    reduce(sum, x.data(), sums.data(), nullptr, for_sums.data());
    check_close(last_of(sums, 1), reference::sums(line, whole), tolerance);

    const SoftmaxProblem softmax{extents, 1, type, /*is_log=*/true};
    const DeviceBuffer<std::byte> for_softmax(softmax_workspace_bytes(softmax));
    softmax_forward(softmax, x.data(), y.data(), for_softmax.data());
    check_close(last_of(y, extents[1], extents[2]), reference::softmax(line, whole, true),
                tolerance);
  }
}

TEST_CASE("argmax and softmax of one huge line", "[full][huge]") {
  const TrialTensor x = huge_tensor(1), y = huge_tensor(2);
  const half peak(100.0F);
  CUDA_CHECK(cudaMemcpy(static_cast<half*>(x.data()) + elements - 2, &peak, sizeof(peak),
                        cudaMemcpyHostToDevice));
  const ReduceProblem argmax{Reduction::max, {elements}, 0, type};
  const DeviceBuffer<std::int64_t> index(1);
  const DeviceBuffer<std::byte> for_argmax(reduce_workspace_bytes(argmax));
  reduce(argmax, x.data(), nullptr, index.data(), for_argmax.data());
  CHECK(index.download()[0] == elements - 2);

  const DeviceBuffer<std::byte> for_softmax(softmax_workspace_bytes({{elements}, 0, type}));
  softmax_forward({{elements}, 0, type}, x.data(), y.data(), for_softmax.data());
  check_close(last_of(y, 3), {0, 1, 0});
  CHECK(y.gather({0})[0] == 0);
}

TEST_CASE("huge batch and layer normalisation", "[full][huge]") {
  const TrialTensor x = huge_tensor(1), dy = huge_tensor(2), result = huge_tensor(3);
  for (const NormKind kind : {NormKind::batch, NormKind::layer}) {
    const NormProblem problem{kind, {rows, columns, 1, 1}, type};
    const std::int64_t count = elements / problem.group_count();
    const std::int64_t step = kind == NormKind::batch ? columns : 1;
    const auto whole = reference::groups_along({count}, 0);
    const reference::Norm norm{whole, whole};
    const Values group = last_of(x, count, step);
    const reference::Statistics statistics = norm.statistics(group);

    const DeviceBuffer<float> means(problem.group_count()), inverses(problem.group_count());
    const DeviceBuffer<float> grad_shift(columns);
    const DeviceBuffer<std::byte> workspace(norm_workspace_bytes(problem));
    norm_forward(problem,
                 {x.data(), result.data(), nullptr, nullptr, means.data(), inverses.data()},
                 workspace.data());
    check_close(last_of(result, count, step), norm.standardised(group, statistics), tolerance);
    norm_backward(problem,
                  {x.data(), dy.data(), result.data(), nullptr, means.data(), inverses.data(),
                   nullptr, grad_shift.data()},
                  workspace.data());
    check_close(last_of(result, count, step),
                norm.backward(group, statistics, false, {1}, last_of(dy, count, step)).input,
                tolerance);
    check_close({grad_shift.download().back()},
                reference::sums(last_of(dy, rows, columns), reference::groups_along({rows}, 0)),
                {0, 1e-2});
  }
}
