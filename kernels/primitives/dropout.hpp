// Dropout: zeroes each element with a probability, and scales up the rest to keep the mean.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "common/data_type.hpp"
#include "kernels/primitives/training_step.hpp"

namespace warpbook {

struct DropoutProblem {
  std::int64_t count = 0;
  float probability = 0.5F;  // from 0 to 1
  Seed layer = 0;            // layers that differ in this draw different masks
  DataType type = DataType::fp32;
};

/// The mask depends only on the step and the layer, and so is never stored: the backward pass is
/// the same call on dy. `step` is in device memory, and y may be x.
void dropout(const DropoutProblem& problem, const TrainingStep* step, const void* x, void* y,
             cudaStream_t stream = nullptr);

}  // namespace warpbook
