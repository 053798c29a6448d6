// A graph with its tensors, for inputs of one size: the two passes themselves.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "nn/graph.hpp"

namespace warpbook::nn {

using NamedTensors = std::map<std::string, Tensor>;

/// What outlives an execution, and is lent to it for a pass.
struct Surroundings {
  NamedTensors& parameters;
  const Options& options;
  const TrainingStep* step;  // in device memory
  cudaStream_t stream;
};

class Execution {
 public:
  Execution(Graph graph, int last, bool is_training, DataType type);

  const Graph& graph() const { return graph_; }
  /// Of a node that is no parameter.
  Tensor& value(int node) { return values_[node]; }
  Tensor& gradient(int node) { return gradients_[node]; }
  /// The parameters that the backward pass gives gradients.
  const std::vector<int>& learned() const { return learned_; }

  void forward(const Surroundings& around);
  void backward(const Surroundings& around);

 private:
  Call call_for(int node, const Surroundings& around);
  void pass_back(int node, std::vector<bool>& has_gradient, const Surroundings& around);

  Graph graph_;
  std::vector<int> order_;
  bool is_training_;
  std::vector<int> learned_;
  Workspace workspace_;

  // For each node:
  std::vector<Tensor> values_, gradients_;
  std::vector<bool> wants_gradient_;         // since a learned parameter lies before it
  std::vector<std::vector<Tensor>> shares_;  // of its inputs' gradients, still to be added to them
};

}  // namespace warpbook::nn
