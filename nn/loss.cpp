#include "nn/loss.hpp"

#include <cmath>
#include <sstream>

#include "kernels/primitives/broadcast.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::nn {

Shape Loss::output_shape(const Shapes& inputs) const {
  require_inputs(inputs, 2, 2);
  if (inputs[0].size() == 0) throw BadInput("an empty batch has no mean");
  require_shape("the targets", inputs[1], target_shape(inputs[0]));
  return {};
}

void Loss::forward(const Call& call) {
  const Tensor& predictions = call.input(0);
  const std::int64_t columns = predictions.shape().channels();
  const std::int64_t rows = predictions.size() / columns;
  if (row_losses_.shape() != Shape{rows}) {
    row_losses_ = Tensor({rows});
    gradient_ = Tensor(predictions.shape());
  }
  evaluate({rows, columns, predictions.data<float>(), call.input(1).data<float>(),
            row_losses_.mutable_data<float>(), gradient_.mutable_data<float>()},
           call.stream);
  const ReduceProblem mean{Reduction::mean, {rows}};
  reduce(mean, row_losses_.data(), call.output.mutable_data(), nullptr,
         call.workspace.reserve(reduce_workspace_bytes(mean)), call.stream);
}

// The gradient of the loss with respect to itself is 1, so there is nothing to multiply by.
void Loss::backward(const Call& call, const Gradients& gradients) {
  convert(gradient_.size(), DataType::fp32, gradient_.data(), DataType::fp32,
          gradients.input(0).mutable_data(), call.stream);
}

Shape ClassLoss::target_shape(const Shape& predictions) const {
  if (predictions.has_pixels()) return predictions.with(predictions.channel_axis(), 1);
  Extents extents = predictions.extents();
  if (!extents.empty()) extents.pop_back();
  return Shape(extents);
}

void ClassLoss::check(const Tensor& targets, const Shape& predictions) const {
  const std::int64_t classes = predictions.channels();
  for (const float label : targets.values()) {
    if (label >= 0 && label < static_cast<float>(classes) && label == std::floor(label)) continue;
    std::ostringstream message;
    message << kind() << ": a target is " << label << ", but the classes are 0 to " << classes - 1;
    throw BadInput(message.str());
  }
}

}  // namespace warpbook::nn
