#include "nn/operators/joins.hpp"

#include <cstdint>

#include "kernels/primitives/broadcast.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::nn {

Shape Add::output_shape(const Shapes& inputs) const {
  require_inputs(inputs, 2, 2);
  if (inputs[0].rank() != inputs[1].rank()) throw BadInput("its inputs must have as many axes");
  return Shape(broadcast_extents(inputs[0].extents(), inputs[1].extents()));
}

void Add::forward(const Call& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  broadcast({Arithmetic::add, a.shape().stored(), b.shape().stored(), call.options.type}, a.data(),
            b.data(), call.output.mutable_data(), call.stream);
}

void Add::backward(const Call& call, const Gradients& gradients) {
  for (const int index : {0, 1}) {
    if (!gradients.is_wanted[index]) continue;
    Tensor& gradient = gradients.input(index);
    const SumToProblem sum{call.output.shape().stored(), gradient.shape().stored(),
                           call.options.type};
    sum_to(sum, gradients.output.data(), gradient.mutable_data(),
           call.workspace.reserve(sum_to_workspace_bytes(sum)), call.stream);
  }
}

Shape Concatenate::output_shape(const Shapes& inputs) const {
  require_inputs(inputs, 1, SIZE_MAX);
  ConcatProblem problem{.parts = {}, .axis = axis_of(inputs[0])};
  for (const Shape& part : inputs) problem.parts.push_back(part.extents());
  return Shape(concatenated_extents(problem));
}

ConcatProblem Concatenate::problem(const Call& call) const {
  const Shape& whole = call.output.shape();
  ConcatProblem problem{{}, whole.stored_axis(axis_of(whole)), call.options.type};
  for (const Tensor* part : call.inputs) problem.parts.push_back(part->shape().stored());
  return problem;
}

void Concatenate::forward(const Call& call) {
  std::vector<const void*> parts;
  parts.reserve(call.inputs.size());
  for (const Tensor* part : call.inputs) parts.push_back(part->data());
  concatenate(problem(call), parts, call.output.mutable_data(), call.stream);
}

void Concatenate::backward(const Call& call, const Gradients& gradients) {
  std::vector<void*> parts;
  parts.reserve(gradients.inputs.size());
  for (Tensor* part : gradients.inputs) parts.push_back(part->mutable_data());
  split(problem(call), gradients.output.data(), parts, call.stream);
}

Shape Flatten::output_shape(const Shapes& inputs) const {
  const ImageShape images = require_images(only_input(inputs));
  return inputs[0].with_vectors(images.channels * images.height * images.width);
}

void Flatten::forward(const Call& call) {
  change_layout(call.input(0).shape().images(), call.options.type, Layout::nhwc,
                call.input(0).data(), Layout::nchw, call.output.mutable_data(), call.stream);
}

void Flatten::backward(const Call& call, const Gradients& gradients) {
  change_layout(call.input(0).shape().images(), call.options.type, Layout::nchw,
                gradients.output.data(), Layout::nhwc, gradients.input(0).mutable_data(),
                call.stream);
}

}  // namespace warpbook::nn
