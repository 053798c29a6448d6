#include "nn/operators/activations.hpp"

#include "kernels/primitives/activations.hpp"
#include "kernels/primitives/broadcast.hpp"
#include "kernels/primitives/dropout.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::nn {
namespace {

PreluProblem prelu_problem(const Call& call) {
  return {call.output.shape().images(), call.options.type, Layout::nhwc, call.input(1).size() > 1};
}

}  // namespace

void Activate::forward(const Call& call) {
  activation_forward({function_, call.output.size(), call.options.type, slope_},
                     call.input(0).data(), call.output.mutable_data(), call.stream);
}

void Activate::backward(const Call& call, const Gradients& gradients) {
  const Tensor& saved = differentiates_from_output(function_) ? call.output : call.input(0);
  activation_backward({function_, saved.size(), call.options.type, slope_}, saved.data(),
                      gradients.output.data(), gradients.input(0).mutable_data(), call.stream);
}

Shape ParametricRelu::output_shape(const Shapes& inputs) const {
  require_inputs(inputs, 2, 2);
  if (inputs[1] != Shape{1}) require_shape("the slopes", inputs[1], {inputs[0].channels()});
  return inputs[0];
}

void ParametricRelu::forward(const Call& call) {
  prelu_forward(prelu_problem(call), call.input(0).data(), call.input(1).data<float>(),
                call.output.mutable_data(), call.stream);
}

void ParametricRelu::backward(const Call& call, const Gradients& gradients) {
  const PreluProblem problem = prelu_problem(call);
  prelu_gradients(problem, call.input(0).data(), call.input(1).data<float>(),
                  gradients.output.data(), gradients.input(0).mutable_data(),
                  gradients.input(1).mutable_data<float>(),
                  call.workspace.reserve(prelu_gradients_workspace_bytes(problem)), call.stream);
}

Shape Dropout::output_shape(const Shapes& inputs) const {
  if (!(probability_ >= 0 && probability_ <= 1))
    throw BadInput("its probability must be from 0 to 1");
  return only_input(inputs);
}

void Dropout::mask(const Call& call, const Tensor& from, Tensor& to) const {
  if (!call.is_training)
    return convert(from.size(), from.type(), from.data(), to.type(), to.mutable_data(),
                   call.stream);
  dropout({from.size(), probability_, static_cast<Seed>(call.node)}, call.step, from.data<float>(),
          to.mutable_data<float>(), call.stream);
}

}  // namespace warpbook::nn
