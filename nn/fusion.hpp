// Rewrites a graph for inference, so that a tensor crosses memory once where it crossed four times:
//
//   convolution → batch norm → add → relu      becomes      one convolution
//
// With its running statistics, batch norm is a multiply-add for each channel, and that is folded
// into the weights and the bias. The sum and the activation move to the product's epilogue, and
// dropout goes. A tensor that something else reads is never fused away.
//
// Fusion knows an operator by its class, so the forward passes of those that it rewrites are final.
#pragma once

#include "nn/execution.hpp"

namespace warpbook::nn {

struct Model {
  Graph graph;
  int output;
  NamedTensors parameters;
};

/// Nodes and parameters that are no longer needed stay, but the output does not depend on them.
void fuse(Model& model);

}  // namespace warpbook::nn
