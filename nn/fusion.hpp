// Rewrites a graph for inference, so that a tensor crosses memory once where it crossed four times:
//
//   convolution → batch norm → add → relu      becomes      convolution, with all that in its
//   epilogue
//
// With its running statistics, batch norm is a multiply-add for each channel, and that is folded
// into the weights and the bias. Dropout goes. A tensor that something else reads is never fused
// away.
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
