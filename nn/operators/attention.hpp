// Attention, over sequences of time × batch × channel. The heads share the channels out.
#pragma once

#include <optional>
#include <string>

#include "kernels/attention/attention.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

/// The inputs are Q, K and V, of which Q may have another length. Or there is one, whose channels
/// are Q's, then K's, then V's. The output has Q's shape.
class Attention : public Operator {
 public:
  explicit Attention(int heads, bool is_causal = false) : heads_(heads), is_causal_(is_causal) {}

  std::string kind() const override { return is_causal_ ? "causal attention" : "attention"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) override;
  void backward(const Call& call, const Gradients& gradients) override;

 private:
  AttentionProblem problem_for(const Shapes& inputs) const;
  AttentionTensors tensors_for(const Call& call);

  int heads_;
  bool is_causal_;
  std::optional<AttentionPlan> plan_;
  Tensor log_sums_;  // in training, from which the backward pass works the softmax out again
};

}  // namespace warpbook::nn
