#include "nn/operators/normalisation.hpp"

namespace warpbook::nn {

Shape BatchNormalisation::output_shape(const Shapes& inputs) const {
  require_inputs(inputs, running_variance + 1, running_variance + 1);
  for (const int index : {scale, shift, running_mean, running_variance})
    require_shape("each of its parameters", inputs[index], {inputs[x].channels()});
  return inputs[x];
}

NormProblem BatchNormalisation::problem(const Call& call) const {
  return {.kind = NormKind::batch,
          .shape = call.output.shape().images(),
          .type = call.options.type,
          .layout = Layout::nhwc,
          .frozen = !call.is_training,
          .epsilon = settings_.epsilon,
          .momentum = settings_.momentum};
}

void BatchNormalisation::forward(const Call& call) {
  const NormProblem norm = problem(call);
  const Shape per_channel{norm.shape.channels};
  if (call.is_training && call.output.size() == per_channel.size())
    throw BadInput("training needs more than one value in each channel");
  if (mean_.shape() != per_channel) mean_ = inverse_deviation_ = Tensor(per_channel);
  norm_forward(norm,
               {.input = call.input(x).data(),
                .output = call.output.mutable_data(),
                .scale = call.input(scale).data<float>(),
                .shift = call.input(shift).data<float>(),
                .saved_mean = mean_.mutable_data<float>(),
                .saved_inverse_deviation = inverse_deviation_.mutable_data<float>(),
                .running_mean = call.inputs[running_mean]->mutable_data<float>(),
                .running_variance = call.inputs[running_variance]->mutable_data<float>()},
               call.workspace.reserve(norm_workspace_bytes(norm)), call.stream);
}

void BatchNormalisation::backward(const Call& call, const Gradients& gradients) {
  const NormProblem norm = problem(call);
  norm_backward(norm,
                {.input = call.input(x).data(),
                 .grad_output = gradients.output.data(),
                 .grad_input = gradients.input(x).mutable_data(),
                 .scale = call.input(scale).data<float>(),
                 .saved_mean = mean_.data<float>(),
                 .saved_inverse_deviation = inverse_deviation_.data<float>(),
                 .grad_scale = gradients.input(scale).mutable_data<float>(),
                 .grad_shift = gradients.input(shift).mutable_data<float>()},
                call.workspace.reserve(norm_workspace_bytes(norm)), call.stream);
}

}  // namespace warpbook::nn
