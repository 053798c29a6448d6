// Convolution and the matrix product, which is a convolution of images of one pixel. The inputs are
// x, the weights and, if there is one, a bias for each channel of the output.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "kernels/conv/conv.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

class Product : public Operator {
 public:
  enum InputIndex { x, weights, bias, residual };

  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) final;
  void backward(const Call& call, const Gradients& gradients) override;

  /// Fusion sets this, and may add the residual as a fourth input. Then there is no backward pass.
  Activation activation = Activation::none;

 protected:
  virtual ConvShape as_convolution(const Shape& x, const Shape& weights) const = 0;
  std::string with_activation(const std::string& kind) const;

 private:
  void run(Pass pass, const Call& call, const ConvTensors& tensors);

  std::array<std::optional<ConvPlan>, all_passes.size()> plans_;
};

struct ConvolutionSettings {
  HeightWidth stride{1, 1};
  HeightWidth padding{0, 0};
  HeightWidth dilation{1, 1};
  int groups = 1;
};

/// The weights are filters × channels of a group × rows × columns.
class Convolution : public Product {
 public:
  explicit Convolution(ConvolutionSettings settings = {}) : settings_(settings) {}
  std::string kind() const override { return with_activation("convolution"); }

 private:
  ConvShape as_convolution(const Shape& x, const Shape& weights) const override;

  ConvolutionSettings settings_;
};

/// x · weightsᵀ, as in PyTorch's linear: the weights are outputs × inputs.
class MatrixProduct : public Product {
 public:
  std::string kind() const override { return with_activation("matrix product"); }

 private:
  ConvShape as_convolution(const Shape& x, const Shape& weights) const override;
};

}  // namespace warpbook::nn
