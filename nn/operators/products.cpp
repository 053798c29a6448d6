#include "nn/operators/products.hpp"

#include "kernels/primitives/reduce.hpp"

namespace warpbook::nn {
namespace {

/// The sizes alone, with every setting at its default.
ConvShape sizes_of(const ImageShape& x, const ImageShape& weights) {
  const auto narrow = [](std::int64_t size) {
    require_between("a size", size, 0);
    return static_cast<int>(size);
  };
  return {narrow(x.batch),       narrow(x.channels),     narrow(x.height),     narrow(x.width),
          narrow(weights.batch), narrow(weights.height), narrow(weights.width)};
}

}  // namespace

ConvShape Convolution::as_convolution(const Shape& x, const Shape& weights) const {
  if (weights.rank() != 4) throw BadInput("its weights need four axes");
  ConvShape shape = sizes_of(require_images(x), weights.images());
  shape.stride = settings_.stride;
  shape.padding = settings_.padding;
  shape.dilation = settings_.dilation;
  shape.groups = settings_.groups;
  validate(shape);
  require_channels(x, weights.channels() * shape.groups);
  return shape;
}

ConvShape MatrixProduct::as_convolution(const Shape& x, const Shape& weights) const {
  if (weights.rank() != 2) throw BadInput("its weights need two axes");
  if (x.has_pixels()) throw BadInput("it takes vectors, so flatten or pool the images first");
  const ConvShape shape = sizes_of(x.images(), weights.images());
  validate(shape);
  require_channels(x, weights.channels());
  return shape;
}

std::string Product::with_activation(const std::string& kind) const {
  return activation == Activation::none ? kind : kind + ", " + std::string(name_of(activation));
}

Shape Product::output_shape(const Shapes& inputs) const {
  require_inputs(inputs, weights + 1, residual + 1);
  const ImageShape y = y_shape(as_convolution(inputs[x], inputs[weights]));
  Shape output =
      inputs[x].has_pixels() ? inputs[x].with_images(y) : inputs[x].with_vectors(y.channels);
  if (inputs.size() > bias) require_shape("the bias", inputs[bias], {y.channels});
  if (inputs.size() > residual) require_shape("the residual", inputs[residual], output);
  return output;
}

void Product::run(Pass pass, const Call& call, const ConvTensors& tensors) {
  std::optional<ConvPlan>& plan = plans_[static_cast<int>(pass)];
  if (!plan) {
    const ConvShape shape = as_convolution(call.input(x).shape(), call.input(weights).shape());
    plan.emplace(ConvProblem{shape, call.options.type, Layout::nhwc, pass},
                 call.options.convolution);
  }
  plan->run(tensors, call.workspace.reserve(plan->workspace_bytes()), call.stream);
}

void Product::forward(const Call& call) {
  const auto data = [&](std::size_t index) {
    return index < call.inputs.size() ? call.input(index).data() : nullptr;
  };
  run(Pass::forward, call,
      {data(x), data(weights), data(bias), call.output.mutable_data(), data(residual), activation});
}

void Product::backward(const Call& call, const Gradients& gradients) {
  if (activation != Activation::none || call.inputs.size() > residual)
    throw Unsupported("a fused layer has no backward pass");
  const void* const dy = gradients.output.data();
  if (gradients.is_wanted[x]) {
    void* const dx = gradients.input(x).mutable_data();
    run(Pass::dgrad, call, ConvTensors::for_dgrad(dy, call.input(weights).data(), dx));
  }
  if (gradients.is_wanted[weights]) {
    void* const dw = gradients.input(weights).mutable_data();
    run(Pass::wgrad, call, ConvTensors::for_wgrad(call.input(x).data(), dy, dw));
  }
  if (call.inputs.size() > bias && gradients.is_wanted[bias]) {
    const StoredImages images{call.output.shape().images(), call.options.type, Layout::nhwc};
    bias_gradient(images, dy, gradients.input(bias).mutable_data(),
                  call.workspace.reserve(bias_gradient_workspace_bytes(images)), call.stream);
  }
}

}  // namespace warpbook::nn
