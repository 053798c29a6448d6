// RNN, LSTM and GRU, over sequences of time × batch × channel. Each sequence starts from zeros.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/recurrent/recurrent.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

struct RecurrentSettings {
  int hidden = 1;
  int layers = 1;
  bool is_bidirectional = false;  // then the output has 2 × hidden channels
  float dropout = 0;              // in training, after every layer but the last
  bool has_bias = true;
};

/// All the layers, in both directions. The inputs are x, and then those that parameters() lists.
class RecurrentLayers : public Operator {
 public:
  struct NamedShape {
    std::string name;
    Shape shape;
  };

  RecurrentLayers(Cell cell, RecurrentSettings settings) : cell_(cell), settings_(settings) {}

  /// With PyTorch's names, and in its order. Throws BadInput if x or the settings make no sense.
  std::vector<NamedShape> parameters(const Shape& x) const;

  std::string kind() const override;
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) override;
  void backward(const Call& call, const Gradients& gradients) override;

 private:
  RecurrentProblem problem_for(const Shape& x) const;
  RecurrentTensors tensors_for(const Call& call);

  Cell cell_;
  RecurrentSettings settings_;
  std::optional<RecurrentPlan> plan_;
  Tensor record_;  // of every step's gates and state, in training
};

}  // namespace warpbook::nn
