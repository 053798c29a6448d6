// Each nonlinearity and its derivative, with PyTorch's choices at the kinks and for NaN: note which
// way each comparison is written.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <numbers>

#include "kernels/activation.cuh"
#include "kernels/ptx/exp2.cuh"

namespace warpbook::nonlinear {

/// One of those that a convolution's epilogue has.
template <Activation Which>
__device__ __forceinline__ float activated(float x) {
  activate<1>(&x, Which);
  return x;
}

__device__ __forceinline__ float sigmoid(float x) {
  return __fdividef(1, 1 + __expf(-x));
}

/// Φ(x), to within 2e-7. With erff, GELU in 16 bits would take longer to compute than to load.
/// The logarithm of the bell's tail is nearly a parabola, so a short polynomial fits it well. This
/// is a minimax fit of log₂ Φ(−t) for t from 0 to 6.5, and goes on falling beyond.
__device__ __forceinline__ float normal_distribution(float x) {
  constexpr float coefficients[] = {
      1.10999881e-5F,  -4.63146134e-5F, -4.79174836e-4F, 7.50080263e-3F,
      -5.27794100e-2F, -4.59126025e-1F, -1.15111279F,    -1};
  float logarithm = -6.08581729e-7F;
#pragma unroll
  for (const float coefficient : coefficients) logarithm = fmaf(logarithm, fabsf(x), coefficient);
  const float tail = exp2f(logarithm);
  return x < 0 ? tail : 1 - tail;
}

// With one argument each of these is the function. With two, it is the gradient.

struct Relu {
  __device__ float operator()(float x) const { return activated<Activation::relu>(x); }
  __device__ float operator()(float x, float dy) const { return x <= 0 ? 0 : dy; }
};

struct Relu6 {
  __device__ float operator()(float x) const { return activated<Activation::relu6>(x); }
  __device__ float operator()(float x, float dy) const { return x <= 0 || x >= 6 ? 0 : dy; }
};

struct LeakyRelu {
  float slope;
  __device__ float operator()(float x) const { return x > 0 ? x : slope * x; }
  __device__ float operator()(float x, float dy) const { return x > 0 ? dy : slope * dy; }
};

struct Sigmoid {
  __device__ float operator()(float x) const { return sigmoid(x); }
  __device__ float operator()(float y, float dy) const { return dy * (1 - y) * y; }
};

struct Tanh {
  __device__ float operator()(float x) const { return tanhf(x); }
  __device__ float operator()(float y, float dy) const { return dy * fmaf(-y, y, 1); }
};

/// Right to four digits, which is more than 16 bits hold, in half of tanhf's instructions.
struct ShortTanh {
  __device__ float operator()(float x) const {
    constexpr float nearly_straight = 1.0F / 128;  // below this, the formula would cancel
    const float formula = 1 - __fdividef(2, 1 + ptx::exp2(2 * std::numbers::log2e_v<float> * x));
    return fabsf(x) < nearly_straight ? x : formula;
  }
  __device__ float operator()(float y, float dy) const { return Tanh{}(y, dy); }
};

struct Gelu {
  __device__ float operator()(float x) const { return x * normal_distribution(x); }
  __device__ float operator()(float x, float dy) const {
    constexpr float peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    constexpr float falloff = -std::numbers::log2e / 2;
    return dy * (normal_distribution(x) + x * peak * exp2f(falloff * x * x));
  }
};

struct Silu {
  __device__ float operator()(float x) const { return activated<Activation::silu>(x); }
  __device__ float operator()(float x, float dy) const {
    const float gate = sigmoid(x);
    return dy * gate * (1 + x * (1 - gate));
  }
};

}  // namespace warpbook::nonlinear
