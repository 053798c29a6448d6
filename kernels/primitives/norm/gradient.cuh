// The gradient of a normalisation, for one group of n elements. With x̂ the normalised input and
// g = dy · scale,
//
//   dx = (g - Σg / n - x̂ · Σ(g · x̂) / n) / deviation       dscale = Σ dy · x̂       dshift = Σ dy
//
// The saved mean was rounded to a float, which would spoil x̂ where the mean is far larger than the
// spread. So the distances d = x - mean are summed too: their average is what the rounding lost.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/primitives/reduction/sums.cuh"

namespace warpbook::norm {

/// Σg, Σ g · d and Σd.
using GradientSums = reduction::Sums<3>;
/// Terms of dscale and dshift.
using ParameterSums = reduction::Sums<2>;

/// A scale that is the same all through the group is better left out here, and applied at the end.
template <class Share, class Scale>
__device__ __forceinline__ GradientSums gradient_sums(const Share& share, float mean,
                                                      const Scale& scale) {
  GradientSums sums{};
  share.read([&](const auto& piece) {
    const auto scales = scale.at(piece);
    for (int i = 0; i < piece.size; ++i) {
      const float g = piece.dy[i] * scales.values[i];
      const float d = piece.x[i] - mean;
      sums = merge(sums, {g, g * d, d});
    }
  });
  return sums;
}

/// x̂ = (x - mean) · inverse_deviation + correction
struct alignas(16) Standardiser {
  float mean, inverse_deviation, correction;

  __device__ __forceinline__ float operator()(float x) const {
    return (x - mean) * inverse_deviation + correction;
  }
};

/// dx = g · gain + (x - mean) · slope + offset
struct InputGradient {
  float mean, gain, slope, offset;

  __device__ __forceinline__ float operator()(float x, float g) const {
    return g * gain + ((x - mean) * slope + offset);
  }
};

struct GroupGradient {
  Standardiser standardised;
  ParameterSums parameters;  // if the scale was left out of the sums
  InputGradient input;

  __device__ __forceinline__ GroupGradient(const GradientSums& sums, float inverse_count,
                                           float mean, float inverse_deviation, float scale = 1) {
    const auto [sum_g, sum_gd, sum_d] = sums.of;
    const float residual = sum_d * inverse_count;
    const float sum_g_standardised = (sum_gd - residual * sum_g) * inverse_deviation;
    const float gain = scale * inverse_deviation;
    const float slope = -sum_g_standardised * inverse_count * inverse_deviation * gain;
    standardised = {mean, inverse_deviation, -residual * inverse_deviation};
    parameters = {sum_g_standardised, sum_g};
    input = {mean, gain, slope, -sum_g * inverse_count * gain - residual * slope};
  }
};

struct StoreParameterGradients {
  float *grad_scale, *grad_shift;

  __host__ __device__ bool are_wanted() const {
    return grad_scale != nullptr || grad_shift != nullptr;
  }
  __device__ __forceinline__ void finish(std::int64_t index, const ParameterSums& total) const {
    if (grad_scale != nullptr) grad_scale[index] = total.of[0];
    if (grad_shift != nullptr) grad_shift[index] = total.of[1];
  }
};

}  // namespace warpbook::norm
