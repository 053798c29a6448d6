#include "kernels/primitives/reduce.hpp"

#include <cmath>

#include "common/reference/reduce.hpp"
#include "kernels/device.hpp"
#include "tests/primitives/lines.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::array all_reductions{Reduction::sum, Reduction::mean, Reduction::max,
                                    Reduction::min};

/// For a sum of so many terms of about unit size.
Tolerance for_sum(DataType type, double terms) {
  return {rounding_of(type).relative, 2e-6 * std::sqrt(terms)};
}

Values values_of(const DeviceBuffer<std::int64_t>& indices) {
  const std::vector<std::int64_t> values = indices.download();
  return {values.begin(), values.end()};
}

void check_reduction(const ReduceProblem& problem, const Values& x, int misalignment = 0) {
  INFO(describe_case(problem.extents, problem.type, misalignment)
       << ", reduction " << static_cast<int>(problem.reduction));
  const auto groups = reference::groups_along(problem.extents, problem.axis);
  const bool is_extreme = problem.reduction >= Reduction::max;
  const TrialTensor input = tensor_of(x, problem.type, misalignment);
  TrialTensor output = blank_tensor(std::ssize(groups), problem.type, misalignment);
  const DeviceBuffer<std::int64_t> indices(is_extreme ? groups.size() : 0);
  const DeviceBuffer<std::byte> workspace(reduce_workspace_bytes(problem));
  run_twice({&output}, [&](cudaStream_t stream) {
    reduce(problem, input.data(), output.data(), indices.data(), workspace.data(), stream);
  });
  if (is_extreme) {
    const auto expected = reference::extremes(x, groups, problem.reduction == Reduction::max);
    check_close(output, expected.values);
    check_close(values_of(indices), expected.places);
  } else if (problem.reduction == Reduction::mean) {
    check_close(output, reference::means(x, groups), rounding_of(problem.type));
  } else {
    const double terms = around_axis(problem.extents, problem.axis).length;
    check_close(output, reference::sums(x, groups), for_sum(problem.type, terms));
  }
}

void check_lines(Reduction reduction, const Extents& extents, DataType type, int misalignment = 0) {
  check_reduction({reduction, extents, 1, type}, random_values(element_count(extents), type, 1),
                  misalignment);
}

void check_sum_to(const Extents& from, const Extents& to, DataType type) {
  INFO(describe(from) << " to " << describe(to));
  Extents kept(from.size() - to.size(), 1);
  kept.insert(kept.end(), to.begin(), to.end());
  const Values x = random_values(element_count(from), type, 2);
  const TrialTensor input = tensor_of(x, type);
  TrialTensor output = blank_tensor(element_count(to), type);
  const DeviceBuffer<std::byte> workspace(sum_to_workspace_bytes({from, to, type}));
  run_twice({&output}, [&](cudaStream_t stream) {
    sum_to({from, to, type}, input.data(), output.data(), workspace.data(), stream);
  });
  check_close(output, reference::sums(x, reference::groups_of(from, kept)),
              for_sum(type, x.size() / std::max<double>(output.size(), 1)));
}

void check_images(const StoredImages& images, int misalignment = 0) {
  const ImageShape& shape = images.shape;
  const DataType type = images.type;
  const Extents extents = shape.as_stored(Layout::nchw);
  INFO(describe_case(extents, type, misalignment) << " " << name_of(images.layout));
  const Values x = random_values(shape.size(), type, 3);
  const Values dy = random_values(shape.size(), type, 4);
  const TrialTensor input = images_of(x, shape, type, images.layout, misalignment);
  const TrialTensor grad_output = images_of(dy, shape, type, images.layout);
  const double terms = shape.batch * shape.height * shape.width;

  const TrialTensor grad_bias = blank_tensor(shape.channels, type, misalignment);
  const DeviceBuffer<std::byte> for_bias(bias_gradient_workspace_bytes(images));
  bias_gradient(images, input.data(), grad_bias.data(), for_bias.data());
  check_close(grad_bias,
              reference::sums(x, reference::groups_of(extents, {1, shape.channels, 1, 1})),
              for_sum(type, terms));

  for (const bool per_channel : {false, true}) {
    const PreluProblem prelu{shape, type, images.layout, per_channel};
    const auto groups = reference::groups_of(extents, {1, per_channel ? shape.channels : 1, 1, 1});
    const TrialTensor grad_slopes = blank_tensor(std::ssize(groups), DataType::fp32);
    const DeviceBuffer<std::byte> workspace(prelu_slope_gradient_workspace_bytes(prelu));
    prelu_slope_gradient(prelu, input.data(), grad_output.data(), floats_of(grad_slopes),
                         workspace.data());
    check_close(grad_slopes, reference::prelu_slope_gradient(x, dy, groups),
                for_sum(DataType::fp32, terms * (per_channel ? 1 : shape.channels)));
  }

  const auto planes = reference::groups_of(extents, {shape.batch, shape.channels, 1, 1});
  const TrialTensor pooled = blank_tensor(std::ssize(planes), type, misalignment);
  const DeviceBuffer<std::int64_t> indices(planes.size());
  const DeviceBuffer<std::byte> for_pooling(global_pool_workspace_bytes(images));
  global_average_pool(images, input.data(), pooled.data(), for_pooling.data());
  check_close(pooled, reference::means(x, planes), rounding_of(type));
  global_max_pool(images, input.data(), pooled.data(), indices.data(), for_pooling.data());
  check_close(pooled, reference::extremes(x, planes, true).values);
  check_close(values_of(indices), reference::extremes(x, planes, true).places);
}

}  // namespace

TEST_CASE("reductions and their references agree with PyTorch, on ties and NaN too") {
  for (const StoredCase& stored : stored_cases("reduce.txt")) {
    INFO(stored.name);
    const Values& x = stored["x"];
    const Extents shape = stored.extents("shape");
    if (stored.name == "images") {
      const auto groups = reference::groups_of(shape, stored.extents("kept"));
      check_close(reference::sums(x, groups), stored["sum"], stored_digits);
      check_close(reference::prelu_slope_gradient(x, stored["dy"], groups), stored["dslopes"],
                  stored_digits);
      continue;
    }
    const int axis = static_cast<int>(stored.number("axis"));
    const auto groups = reference::groups_along(shape, axis);
    check_close(reference::sums(x, groups), stored["sum"], stored_digits);
    check_close(reference::means(x, groups), stored["mean"], stored_digits);
    for (const std::string name : {"max", "min"}) {
      const auto found = reference::extremes(x, groups, name == "max");
      check_close(found.values, stored[name]);
      check_close(found.places, stored["arg" + name]);
    }
    for (const Reduction reduction : all_reductions) check_reduction({reduction, shape, axis}, x);
  }
}

TEST_CASE("the references of the bias's and the slopes' gradients match finite differences") {
  const auto channels = reference::groups_of({2, 3, 4}, {1, 3, 1});
  const Values x = random_values(24, DataType::fp32, 1);
  const Values dy = random_values(24, DataType::fp32, 2);
  const auto numerical = [&](const std::function<double(double, double)>& layer) {
    const auto forward = [&](const Values& parameters) {
      Values y(x.size());
      for (std::size_t i = 0; i < y.size(); ++i) y[i] = layer(x[i], parameters[i / 4 % 3]);
      return y;
    };
    return numerical_gradient(forward, {0.1, -0.2, 0.3}, dy);
  };
  check_close(reference::sums(dy, channels), numerical(std::plus()), {0, 1e-7});
  check_close(
      reference::prelu_slope_gradient(x, dy, channels),
      numerical([](double value, double slope) { return value > 0 ? value : slope * value; }),
      {0, 1e-7});
}

TEST_CASE("reductions along rows and columns") {
  int turn = 0;
  for (const Extents& extents : small_lines) {
    for (const DataType type : stored_types) check_lines(all_reductions[turn++ % 4], extents, type);
    check_lines(all_reductions[turn % 4], extents, DataType::fp16, 1);
  }
  for (const Extents& extents : long_lines) {
    check_lines(Reduction::sum, extents, DataType::fp32);
    check_lines(Reduction::max, extents, DataType::bf16);
  }
}

TEST_CASE("of equal extremes in different blocks, the first wins") {
  Values x(40000, -INFINITY);
  check_reduction({Reduction::max, {40000}}, x);
  x[39999] = x[20001] = x[9001] = 2;
  check_reduction({Reduction::max, {40000}}, x);
  x[39998] = x[30001] = NAN;
  check_reduction({Reduction::min, {40000}}, x);
}

TEST_CASE("of equal extremes in a long column, the first wins") {
  const Extents extents{2500, 12};
  Values x(element_count(extents), -INFINITY);
  const auto at = [&](int row, int column) -> double& { return x[row * extents[1] + column]; };
  at(2499, 1) = at(1300, 1) = at(276, 1) = at(2499, 11) = 2;
  at(7, 2) = INFINITY;
  for (int row = 701; row < extents[0]; ++row) at(row, 2) = NAN;
  check_reduction({Reduction::max, extents, 0}, x);
  check_reduction({Reduction::min, extents, 0}, x);
}

TEST_CASE("long columns that are just enough to fill the GPU") {
  const int strips = Device::current().multiprocessors + 1;
  check_lines(Reduction::mean, {strips, 263, 32}, DataType::fp32);
  check_lines(Reduction::min, {1, 263, 64 * strips - 8}, DataType::fp16);
}

TEST_CASE("argmax needs no array for the values") {
  const TrialTensor input = tensor_of({1, 5, 2, 7, 3, 0}, DataType::tf32);
  const DeviceBuffer<std::int64_t> indices(2);
  reduce({Reduction::max, {2, 3}, -1, DataType::tf32}, input.data(), nullptr, indices.data(),
         nullptr);
  check_close(values_of(indices), {1, 0});
}

TEST_CASE("sum_to undoes any broadcast") {
  check_sum_to({3, 4, 5}, {3, 4, 5}, DataType::fp32);
  check_sum_to({3, 4, 5}, {}, DataType::fp16);
  check_sum_to({}, {}, DataType::fp32);
  check_sum_to({7, 4, 5}, {4, 1}, DataType::bf16);
  check_sum_to({2, 3, 9, 2, 5, 3}, {2, 1, 9, 1, 5, 1}, DataType::fp32);
  check_sum_to({4, 3, 9, 2, 5}, {3, 1, 2, 1}, DataType::fp32);
}

TEST_CASE("reductions of images") {
  for (const Layout layout : all_layouts) {
    check_images({{3, 5, 7, 7}, DataType::fp32, layout});
    check_images({{21, 8, 2, 3}, DataType::fp16, layout});
    check_images({{1, 16, 5, 8}, DataType::bf16, layout}, 1);
  }
}

TEST_CASE("reductions of empty tensors") {
  for (const Reduction reduction : all_reductions)
    check_lines(reduction, {0, 3, 2}, DataType::fp32);
  check_lines(Reduction::sum, {2, 0, 3}, DataType::fp16);
  check_lines(Reduction::mean, {2, 0, 1}, DataType::fp32);
  check_sum_to({0, 3, 5}, {3, 1}, DataType::fp32);
  for (const Layout layout : all_layouts) check_images({{0, 3, 2, 2}, DataType::fp32, layout});
}

TEST_CASE("reductions name what is wrong with their input") {
  const DeviceBuffer<float> memory(8);
  const DeviceBuffer<std::int64_t> indices(1);
  float* const array = memory.data();
  CHECK_THROWS_WITH(reduce_workspace_bytes({Reduction::sum, {2, 3}, 2}),
                    ContainsSubstring("no axis"));
  CHECK_THROWS_WITH(reduce({Reduction::max, {2, 0}}, array, array, nullptr, nullptr),
                    ContainsSubstring("is empty"));
  CHECK_THROWS_WITH(reduce({Reduction::sum, {2}}, array, array, indices.data(), nullptr),
                    ContainsSubstring("indices"));
  CHECK_THROWS_WITH(reduce({Reduction::sum, {2}}, nullptr, array, nullptr, nullptr),
                    ContainsSubstring("input is null"));
  CHECK_THROWS_WITH(reduce({Reduction::sum, {1 << 20}}, array, array, nullptr, nullptr),
                    ContainsSubstring("workspace is null"));
  CHECK_THROWS_WITH(reduce({Reduction::sum, {1 << 20}}, array, array, nullptr, array + 1),
                    ContainsSubstring("aligned"));
  CHECK_THROWS_WITH(sum_to_workspace_bytes({{2, 3}, {2}}), ContainsSubstring("does not broadcast"));
  CHECK_THROWS_AS(sum_to_workspace_bytes({{3}, {1, 3}}), BadInput);
  CHECK_THROWS_AS(bias_gradient_workspace_bytes({{1, 1, -2, -2}}), BadInput);
}

TEST_CASE("each kernel of the reductions", "[racecheck][checked]") {
  check_images({{2, 3, 3, 7}, DataType::fp16, Layout::nchw});
  check_images({{2, 8, 3, 7}, DataType::fp16, Layout::nhwc});
  check_lines(Reduction::max, {1, 601, 24}, DataType::fp16);
}

TEST_CASE("reductions of random shapes", "[full]") {
  Dice dice(1);
  for (int trial = 0; trial < 300; ++trial) {
    check_lines(all_reductions[trial % 4], random_lines(dice), stored_types[trial % 3],
                dice(0, 1) * dice(0, 7));
  }
  for (int trial = 0; trial < 60; ++trial) {
    const ImageShape shape{dice(1, 40), dice(1, 9) << dice(0, 3), dice(1, 12), dice(1, 12)};
    check_images({shape, stored_types[trial % 3], all_layouts[trial % 2]}, dice(0, 1) * dice(0, 7));
    Extents from(dice(1, 6));
    for (std::int64_t& extent : from) extent = dice(1, 7);
    Extents to = from;
    for (std::int64_t& extent : to) extent = dice(0, 1) == 0 ? 1 : extent;
    check_sum_to(from, to, stored_types[trial % 3]);
  }
  for (const Extents& extents : endless_lines) {
    for (const Reduction reduction : all_reductions)
      check_lines(reduction, extents, DataType::fp32);
  }
}
