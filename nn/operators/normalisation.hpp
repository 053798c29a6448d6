// Batch normalisation. Training uses the batch's statistics and updates the running ones, which
// testing and inference use.
#pragma once

#include <string>

#include "kernels/primitives/norm.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

struct NormSettings {
  float epsilon = 1e-5F;
  float momentum = 0.1F;
};

class BatchNormalisation : public Operator {
 public:
  /// All but x are fp32, with a value for each channel.
  enum InputIndex { x, scale, shift, running_mean, running_variance };

  explicit BatchNormalisation(NormSettings settings = {}) : settings_(settings) {}

  float epsilon() const { return settings_.epsilon; }
  std::string kind() const override { return "batch norm"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) final;
  void backward(const Call& call, const Gradients& gradients) override;

 private:
  NormProblem problem(const Call& call) const;

  NormSettings settings_;
  Tensor mean_, inverse_deviation_;  // of the last batch
};

}  // namespace warpbook::nn
