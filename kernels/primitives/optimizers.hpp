// One step of an optimizer on one tensor of fp32 weights, by PyTorch's formulas and defaults.
// An optimizer's own arrays are as long as the weights, and start as zeros.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/primitives/training_step.hpp"

namespace warpbook {

/// All three point to device memory.
struct Descent {
  std::int64_t count;
  float* weights;
  const float* gradient;
  const TrainingStep* step;
};

// Each rule first adds weight_decay · weight to the gradient.

struct SgdRule {
  float momentum = 0;
  bool nesterov = false;
  float weight_decay = 0;
};

struct RmsPropRule {
  float alpha = 0.99F;
  float epsilon = 1e-8F;
  float weight_decay = 0;
};

struct AdamRule {
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float weight_decay = 0;
};

// These throw BadInput, naming the setting.
void validate(const SgdRule& rule);
void validate(const RmsPropRule& rule);
void validate(const AdamRule& rule);

/// Without momentum, `velocity` is not used.
void sgd_update(const SgdRule& rule, const Descent& descent, float* velocity,
                cudaStream_t stream = nullptr);
void rms_prop_update(const RmsPropRule& rule, const Descent& descent, float* mean_square,
                     cudaStream_t stream = nullptr);
void adam_update(const AdamRule& rule, const Descent& descent, float* mean, float* mean_square,
                 cudaStream_t stream = nullptr);

}  // namespace warpbook
