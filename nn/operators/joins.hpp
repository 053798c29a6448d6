// Operators that join tensors, or the axes of one.
#pragma once

#include <optional>
#include <string>

#include "kernels/primitives/rearrange.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

/// Two tensors of the same rank. Along an axis where one has size 1, it is repeated.
class Add : public Operator {
 public:
  std::string kind() const override { return "add"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) final;
  void backward(const Call& call, const Gradients& gradients) override;
};

/// Any number of tensors, along their channels unless an axis is given.
class Concatenate : public Operator {
 public:
  explicit Concatenate(std::optional<int> axis = {}) : axis_(axis) {}

  std::string kind() const override { return "concatenate"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) override;
  void backward(const Call& call, const Gradients& gradients) override;

 private:
  int axis_of(const Shape& shape) const { return axis_.value_or(shape.channel_axis()); }
  ConcatProblem problem(const Call& call) const;

  std::optional<int> axis_;
};

/// Makes each image a vector, plane after plane as PyTorch does. On the device that is a transpose.
class Flatten : public Operator {
 public:
  std::string kind() const override { return "flatten"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) override;
  void backward(const Call& call, const Gradients& gradients) override;
};

}  // namespace warpbook::nn
