// A loss is the last operator of a graph: it turns predictions and targets into one number. To add
// one, derive from Loss or ClassLoss.
#pragma once

#include <string>

#include "kernels/primitives/losses.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

class Loss : public Operator {
 public:
  /// A row is the channels of one example, or of one pixel. Writes each row's loss, and the
  /// gradient of their mean.
  virtual void evaluate(const LossTensors& tensors, cudaStream_t stream) const = 0;
  virtual Shape target_shape(const Shape& predictions) const { return predictions; }
  /// Throws BadInput for targets that make no sense. It runs on the host, before each pass.
  virtual void check(const Tensor& /*targets*/, const Shape& /*predictions*/) const {}

  Shape output_shape(const Shapes& inputs) const final;
  void forward(const Call& call) final;
  void backward(const Call& call, const Gradients& gradients) final;

 private:
  Tensor row_losses_, gradient_;
};

/// Its targets are the numbers of the right classes: one for each vector, or an image of one
/// channel.
class ClassLoss : public Loss {
 public:
  Shape target_shape(const Shape& predictions) const override;
  void check(const Tensor& targets, const Shape& predictions) const override;
};

struct MeanSquaredError : Loss {
  std::string kind() const override { return "mean squared error"; }
  void evaluate(const LossTensors& tensors, cudaStream_t stream) const override {
    squared_error(tensors, stream);
  }
};

/// Of logits: it takes the softmax itself.
struct CrossEntropy : ClassLoss {
  std::string kind() const override { return "cross-entropy"; }
  void evaluate(const LossTensors& tensors, cudaStream_t stream) const override {
    cross_entropy(tensors, stream);
  }
};

struct Hinge : ClassLoss {
  std::string kind() const override { return "hinge"; }
  void evaluate(const LossTensors& tensors, cudaStream_t stream) const override {
    hinge(tensors, stream);
  }
};

}  // namespace warpbook::nn
