// The activations that an epilogue can apply. As in PyTorch, a NaN stays a NaN.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <numbers>

#include "common/activation.hpp"

namespace warpbook {

__host__ __device__ inline bool is_smooth(Activation activation) {
  return activation == Activation::gelu || activation == Activation::silu;
}

/// ReLU or ReLU6. fmaxf would turn a NaN into 0.
template <int Count>
__device__ __forceinline__ void rectify(float* values, Activation activation) {
  const float ceiling = activation == Activation::relu6 ? 6 : INFINITY;
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    const float positive = values[i] < 0 ? 0 : values[i];  // nested, the two would be a branch
    values[i] = positive > ceiling ? ceiling : positive;
  }
}

/// Taking several values at once keeps the choice of function out of the loop.
template <int Count>
__device__ __forceinline__ void activate(float* values, Activation activation) {
  if (activation == Activation::none) return;
  if (activation == Activation::gelu) {
    constexpr float over_root_two = std::numbers::sqrt2 / 2;
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] *= 0.5F + 0.5F * erff(values[i] * over_root_two);
  } else if (activation == Activation::silu) {
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] = __fdividef(values[i], 1 + __expf(-values[i]));
  } else {
    rectify<Count>(values, activation);
  }
}

}  // namespace warpbook
