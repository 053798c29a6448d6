// Makes a part's weights: filters and channels change places, and the taps are reversed.
#pragma once

#include "kernels/conv/dgrad/parts.hpp"
#include "kernels/device.hpp"

namespace warpbook::dgrad {

/// If `tensors` has a bias, `bias` gets a copy of it for each phase.
void flip_weights(const ConvProblem& problem, const Part& part, const ConvTensors& tensors,
                  void* weights, void* bias, const Device& device, cudaStream_t stream);

double predict_flip(const Part& part, const Device& device);

}  // namespace warpbook::dgrad
