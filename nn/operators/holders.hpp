// The leaves of a graph. They compute nothing: the network supplies their tensors.
#pragma once

#include <string>
#include <utility>

#include "nn/operator.hpp"

namespace warpbook::nn {

class Holder : public Operator {
 public:
  explicit Holder(Shape shape) : shape_(std::move(shape)) {}

  Shape output_shape(const Shapes&) const override { return shape_; }
  void forward(const Call&) override {}
  void backward(const Call&, const Gradients&) override {}

 private:
  Shape shape_;
};

/// Its shape is an example: each call may bring another that the layers can take.
class Input : public Holder {
 public:
  using Holder::Holder;
  std::string kind() const override { return "input"; }
};

struct ParameterSettings {
  float centre = 0;  // its first values are uniform, within `spread` of this
  float spread = 0;
  bool is_learned = true;    // or else a statistic, or frozen: saved, but left alone by optimizers
  bool always_fp32 = false;  // whatever the network's type
};

class Parameter : public Holder {
 public:
  explicit Parameter(Shape shape, ParameterSettings settings = {})
      : Holder(std::move(shape)), settings(settings) {}
  std::string kind() const override { return "parameter"; }

  ParameterSettings settings;
};

}  // namespace warpbook::nn
