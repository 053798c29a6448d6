// The end of every depthwise kernel: the residual, the activation, one rounding and the store.
// The bias is not here, since it costs nothing as the value that a sum starts from.
#pragma once

#include <algorithm>

#include "common/conv_problem.hpp"
#include "kernels/activation.cuh"
#include "kernels/conv/depthwise/packed.cuh"

namespace warpbook::depthwise {

template <class T>
class Epilogue {
 public:
  explicit Epilogue(const ConvTensors& tensors)
      : output_(static_cast<T*>(tensors.output)),
        bias_(static_cast<const T*>(tensors.bias)),
        residual_(static_cast<const T*>(tensors.residual)),
        activation_(tensors.activation),
        needs_loop_(tensors.residual || tensors.activation == Activation::gelu ||
                    tensors.activation == Activation::silu) {}

  int widest_store(int row_length) const {
    return std::min(widest_vector<T>(output_, row_length), widest_vector<T>(residual_, row_length));
  }

  __device__ __forceinline__ float bias(int filter) const {
    return bias_ ? static_cast<float>(bias_[filter]) : 0.0F;
  }

  /// Stores the first `count` vectors of `sums`, from `offset` on and `step` elements apart.
  template <int Vectors, int Width>
  __device__ __forceinline__ void store(float (&sums)[Vectors][Width], std::int64_t offset,
                                        std::int64_t step, int count) const {
    if (needs_loop_) return store_in_a_loop(sums, offset, step, count);
    if (activation_ != Activation::none) {
      const float ceiling = activation_ == Activation::relu6 ? 6 : INFINITY;
#pragma unroll
      for (int i = 0; i < Vectors * Width; ++i) {  // as rectify does, but with no branches
        float& sum = sums[i / Width][i % Width];
        sum = sum < 0 ? 0 : sum;
        sum = sum > ceiling ? ceiling : sum;
      }
    }
    T* address = output_ + offset;
#pragma unroll
    for (int i = 0; i < Vectors; ++i, address += step) {
      if (i < count) round_and_store(sums[i], address);
    }
  }

 private:
  /// GELU is too long to unroll, and a loop cannot index registers. So the sums queue up, and each
  /// turn serves the first.
  template <int Vectors, int Width>
  __device__ __forceinline__ void store_in_a_loop(float (&sums)[Vectors][Width],
                                                  std::int64_t offset, std::int64_t step,
                                                  int count) const {
#pragma unroll 1
    for (; count > 0; --count, offset += step) {
      if (residual_) {
        const auto residual = Packed<T, Width>::load(residual_ + offset, true);
#pragma unroll
        for (int j = 0; j < Width; ++j) sums[0][j] += residual[j];
      }
      activate<Width>(sums[0], activation_);
      round_and_store(sums[0], output_ + offset);
#pragma unroll
      for (int i = 1; i < Vectors; ++i) {
#pragma unroll
        for (int j = 0; j < Width; ++j) sums[i - 1][j] = sums[i][j];
      }
    }
  }

  template <int Width>
  __device__ __forceinline__ static void round_and_store(const float (&values)[Width], T* address) {
    if constexpr (Width == 1) {
      *address = static_cast<T>(values[0]);
    } else {
      const Vector<T, Width> rounded = round_to<T, Width>(values);
      *reinterpret_cast<Packed<T, Width>*>(address) =
          reinterpret_cast<const Packed<T, Width>&>(rounded);
    }
  }

  T* output_;
  const T* bias_;
  const T* residual_;
  Activation activation_;
  bool needs_loop_;
};

}  // namespace warpbook::depthwise
