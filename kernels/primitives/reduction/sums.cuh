// The plainest summary: one or more sums.
#pragma once

#include <cuda_runtime.h>

namespace warpbook::reduction {

template <int Count>
struct alignas(Count == 3 ? 16 : Count * sizeof(float)) Sums {
  float of[Count];

  __device__ __forceinline__ static Sums of_nothing() { return {}; }

  __device__ __forceinline__ friend Sums merge(Sums a, const Sums& b) {
#pragma unroll
    for (int i = 0; i < Count; ++i) a.of[i] += b.of[i];
    return a;
  }
};

}  // namespace warpbook::reduction
