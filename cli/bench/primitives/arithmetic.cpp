#include "cli/bench/primitives/rows.hpp"
#include "common/reference/pointwise.hpp"
#include "common/reference/reduce.hpp"
#include "kernels/primitives/broadcast.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::bench::primitives {
namespace {

const Sample planes{{0, 1}};

Trial combine(Arithmetic operation, const Extents& extents, const Extents& other, Operands& make) {
  const BroadcastProblem problem{operation, as_stored(extents, make.layout()),
                                 as_stored(other, make.layout()), make.type()};
  const Tensor a = make.input(extents);
  const Tensor b = make.input(other);
  const Tensor result = make.output(extents);
  return {
      [=](cudaStream_t stream) { broadcast(problem, a.data(), b.data(), result.data(), stream); },
      [=]() -> Expectations {
        const Values repeated =
            reference::broadcast_to(b.at(planes), planes.of(other), planes.of(extents));
        Values values = a.at(planes);
        for (std::size_t i = 0; i < values.size(); ++i) {
          values[i] = reference::arithmetic(operation, values[i], repeated[i]);
        }
        return {{"the result", result, planes, values}};
      }};
}

/// The backward pass of a broadcast.
Trial sum_back(const Extents& from, const Extents& to, Operands& make) {
  const SumToProblem problem{as_stored(from, make.layout()), as_stored(to, make.layout()),
                             make.type()};
  const Tensor x = make.input(from);
  const Tensor sums = make.output(to);
  void* workspace = make.workspace(sum_to_workspace_bytes(problem));
  return {[=](cudaStream_t stream) { sum_to(problem, x.data(), sums.data(), workspace, stream); },
          [=]() -> Expectations {
            const auto groups = reference::groups_of(planes.of(from), planes.of(to));
            return {{"the sums", sums, planes, reference::sums(x.at(planes), groups)}};
          }};
}

}  // namespace

void add_arithmetic(Table& table) {
  const Extents images = table.sized(shapes::resnet_early);
  const Extents bias{1, images[1], 1, 1};
  const Extents gate{images[0], images[1], 1, 1};
  const auto with = [&](Arithmetic operation, const Extents& other) {
    return [=](Operands& make) { return combine(operation, images, other, make); };
  };
  table.add("add.residual", images, "with " + describe(images), with(Arithmetic::add, images));
  table.add_in_each_layout("add.bias", images, "with " + describe(bias),
                           with(Arithmetic::add, bias));
  table.add_in_each_layout("multiply.gate", images, "with " + describe(gate),
                           with(Arithmetic::multiply, gate));
  table.add_in_each_layout("sum_to.gate", images, "to " + describe(gate),
                           [=](Operands& make) { return sum_back(images, gate, make); });
}

}  // namespace warpbook::bench::primitives
