// Operators that map each element to one of the output.
#pragma once

#include <string>

#include "common/pointwise.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

/// Any of the library's functions. The usual ones have names of their own, below.
class Activate : public Operator {
 public:
  explicit Activate(Nonlinearity function, float slope = 0) : function_(function), slope_(slope) {}

  Nonlinearity function() const { return function_; }
  std::string kind() const override { return std::string(name_of(function_)); }
  Shape output_shape(const Shapes& inputs) const override { return only_input(inputs); }
  void forward(const Call& call) final;
  void backward(const Call& call, const Gradients& gradients) override;

 private:
  Nonlinearity function_;
  float slope_;
};

template <Nonlinearity Function>
struct ActivateWith : Activate {
  ActivateWith() : Activate(Function) {}
};
using Relu = ActivateWith<Nonlinearity::relu>;
using Relu6 = ActivateWith<Nonlinearity::relu6>;
using Sigmoid = ActivateWith<Nonlinearity::sigmoid>;
using Tanh = ActivateWith<Nonlinearity::tanh>;
using Gelu = ActivateWith<Nonlinearity::gelu>;
using Silu = ActivateWith<Nonlinearity::silu>;

struct LeakyRelu : Activate {
  explicit LeakyRelu(float slope = 0.01F) : Activate(Nonlinearity::leaky_relu, slope) {}
};

/// A leaky ReLU whose second input is its slopes in fp32: one, or one for each channel.
class ParametricRelu : public Operator {
 public:
  std::string kind() const override { return "prelu"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) override;
  void backward(const Call& call, const Gradients& gradients) override;
};

/// Outside training it changes nothing.
class Dropout : public Operator {
 public:
  explicit Dropout(float probability = 0.5F) : probability_(probability) {}

  std::string kind() const override { return "dropout"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) final { mask(call, call.input(0), call.output); }
  void backward(const Call& call, const Gradients& gradients) override {
    mask(call, gradients.output, gradients.input(0));
  }

 private:
  void mask(const Call& call, const Tensor& from, Tensor& to) const;

  float probability_;
};

}  // namespace warpbook::nn
