// A mean and a variance that stay accurate when the mean is far larger than the spread.
//
// Σx² - (Σx)²/n would cancel to nothing, so each thread sums its distances from a guess at
// the mean, and threads are merged by Chan's formula. Even the mean itself is a danger: near 10,000
// floats are 0.001 apart. So it is kept as the sum of two.
#pragma once

#include <cuda_runtime.h>

#include <cmath>

namespace warpbook::norm {

struct alignas(16) Moments {
  float count;
  float mean, residual;  // the true mean is their sum
  float squares;         // Σ (x - the true mean)²

  __device__ __forceinline__ static Moments of_nothing() { return {}; }

  /// The true mean is origin + offset.
  __device__ __forceinline__ static Moments around(float count, float origin, float offset,
                                                   float squares) {
    const float mean = origin + offset;
    return {count, mean, offset - (mean - origin), squares};
  }

  /// From the sum of the elements' distances from any origin near them, and of their squares.
  __device__ __forceinline__ static Moments of_distances(float count, float origin, float sum,
                                                         float squares) {
    const float offset = __fdividef(sum, count);
    squares -= sum * offset;
    return around(count, origin, offset, squares < 0 ? 0 : squares);
  }

  template <class Share>
  __device__ __forceinline__ static Moments of(const Share& share) {
    const float origin = share.sample();
    float count = 0, sum = 0, squares = 0;
    share.read([&](const auto& piece) {
      count += piece.size;
      for (const float x : piece.x) {
        sum += x - origin;
        squares += (x - origin) * (x - origin);
      }
    });
    return count == 0 ? of_nothing() : of_distances(count, origin, sum, squares);
  }

  __device__ __forceinline__ friend Moments merge(const Moments& a, const Moments& b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const float count = a.count + b.count;
    const float apart = (b.mean - a.mean) + (b.residual - a.residual);
    const float moved = apart * __fdividef(b.count, count);
    return around(count, a.mean, a.residual + moved,
                  a.squares + b.squares + apart * moved * a.count);
  }

  __device__ __forceinline__ float inverse_deviation(float epsilon) const {
    return rsqrtf(__fdividef(squares, count) + epsilon);
  }
  __device__ __forceinline__ float unbiased_variance() const { return squares / (count - 1); }
};

}  // namespace warpbook::norm
