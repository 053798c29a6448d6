// Writes out the weights of the parts, for kernels that cannot flip them as they read.
#pragma once

#include <vector>

#include "kernels/conv/dgrad/parts.hpp"
#include "kernels/device.hpp"

namespace warpbook::dgrad {

/// Where a part's weights go, and its bias if there is one: a copy for each phase.
struct FlipTarget {
  void* weights;
  void* bias;
};

/// In one launch. `targets` has one for each part.
void flip_weights(const ConvProblem& problem, const std::vector<Part>& parts,
                  const ConvTensors& tensors, const std::vector<FlipTarget>& targets,
                  const Device& device, cudaStream_t stream);

double predict_flip(const std::vector<Part>& parts, const Device& device);

}  // namespace warpbook::dgrad
