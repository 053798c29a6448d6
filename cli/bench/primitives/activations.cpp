#include "kernels/primitives/activations.hpp"

#include "cli/bench/primitives/rows.hpp"
#include "common/reference/pointwise.hpp"
#include "common/reference/reduce.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::bench::primitives {
namespace {

const Sample planes{{0, 1}};
const Sample channels{{1}};
const Sample their_slopes{{0}};

Trial forward(Nonlinearity function, const Extents& extents, Operands& make) {
  const ActivationProblem problem{function, element_count(extents), make.type()};
  const Tensor x = make.input(extents);
  const Tensor y = make.output(extents);
  return {[=](cudaStream_t stream) { activation_forward(problem, x.data(), y.data(), stream); },
          [=]() -> Expectations {
            Values values = x.at(planes);
            for (double& value : values)
              value = reference::nonlinearity(function, value, problem.slope);
            return {{"y", y, planes, values}};
          }};
}

Trial backward(Nonlinearity function, const Extents& extents, Operands& make) {
  const ActivationProblem problem{function, element_count(extents), make.type()};
  const Tensor saved = make.input(extents);
  const Tensor dy = make.input(extents);
  const Tensor dx = make.output(extents);
  if (differentiates_from_output(function)) activation_forward(problem, saved.data(), saved.data());
  return {[=](cudaStream_t stream) {
            activation_backward(problem, saved.data(), dy.data(), dx.data(), stream);
          },
          [=]() -> Expectations {
            const Values kept = saved.at(planes);
            Values values = dy.at(planes);
            for (std::size_t i = 0; i < values.size(); ++i) {
              values[i] =
                  reference::nonlinearity_gradient(function, kept[i], values[i], problem.slope);
            }
            return {{"dx", dx, planes, values}};
          }};
}

/// Of the elements in the sample of planes.
Values slope_of_each(const Tensor& slopes, const Extents& extents) {
  const Extents sampled = planes.of(extents);
  return reference::broadcast_to(slopes.at(their_slopes), {sampled[1], 1, 1}, sampled);
}

Trial prelu(const Extents& extents, Operands& make) {
  const PreluProblem problem{as_images(extents), make.type(), make.layout()};
  const Tensor x = make.input(extents);
  const Tensor y = make.output(extents);
  const Tensor slopes = make.parameters(extents[1]);
  return {[=](cudaStream_t stream) {
            prelu_forward(problem, x.data(), slopes.floats(), y.data(), stream);
          },
          [=]() -> Expectations {
            const Values slope = slope_of_each(slopes, extents);
            Values values = x.at(planes);
            for (std::size_t i = 0; i < values.size(); ++i) {
              values[i] = reference::nonlinearity(Nonlinearity::leaky_relu, values[i], slope[i]);
            }
            return {{"y", y, planes, values}};
          }};
}

Trial prelu_gradients(const Extents& extents, Operands& make) {
  const PreluProblem problem{as_images(extents), make.type(), make.layout()};
  const std::int64_t count = extents[1];
  const Tensor x = make.input(extents);
  const Tensor dy = make.input(extents);
  const Tensor dx = make.output(extents);
  const Tensor slopes = make.parameters(count);
  const Tensor grad_slopes = make.float_output(count);
  void* workspace = make.workspace(prelu_gradients_workspace_bytes(problem));
  return {[=](cudaStream_t stream) {
            warpbook::prelu_gradients(problem, x.data(), slopes.floats(), dy.data(), dx.data(),
                                      grad_slopes.floats(), workspace, stream);
          },
          [=]() -> Expectations {
            const Values slope = slope_of_each(slopes, extents);
            const Values inputs = x.at(planes);
            Values values = dy.at(planes);
            for (std::size_t i = 0; i < values.size(); ++i) {
              values[i] = reference::nonlinearity_gradient(Nonlinearity::leaky_relu, inputs[i],
                                                           values[i], slope[i]);
            }
            const auto groups =
                reference::groups_of(channels.of(extents), channels.of({1, count, 1, 1}));
            return {{"dx", dx, planes, values},
                    {"the slopes' gradient", grad_slopes, their_slopes,
                     reference::prelu_slope_gradient(x.at(channels), dy.at(channels), groups)}};
          }};
}

}  // namespace

void add_activations(Table& table) {
  const Extents extents = table.sized(shapes::resnet_early);
  for (const Nonlinearity function : all_nonlinearities) {
    const std::string name(name_of(function));
    table.add(name + ".forward", extents, "",
              [=](Operands& make) { return forward(function, extents, make); });
    table.add(name + ".backward", extents, "",
              [=](Operands& make) { return backward(function, extents, make); });
  }
  table.add_in_each_layout("prelu.forward", extents, "",
                           [=](Operands& make) { return prelu(extents, make); });
  table.add_in_each_layout("prelu.backward", extents, "",
                           [=](Operands& make) { return prelu_gradients(extents, make); });
}

}  // namespace warpbook::bench::primitives
