// Comparing two pairs of 16-bit floats with one instruction.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#ifdef WARPBOOK_SIM
#include "sim/ptx/pair_compare.hpp"
#else

namespace warpbook::ptx {

template <class T>
using Pair = std::conditional_t<std::is_same_v<T, half>, half2, nv_bfloat162>;

/// Each half of the result is all ones or all zeros. T is half or nv_bfloat16.
template <class T>
__device__ __forceinline__ unsigned where_greater(unsigned a, unsigned b) {
  return __hgt2_mask(reinterpret_cast<Pair<T>&>(a), reinterpret_cast<Pair<T>&>(b));
}

template <class T>
__device__ __forceinline__ unsigned where_nan(unsigned a) {
  return __hneu2_mask(reinterpret_cast<Pair<T>&>(a), reinterpret_cast<Pair<T>&>(a));
}

/// Adds terms[i] to sums[i] if half i of `a` equals that of `b`. They are compared as fp16, which
/// serves for small whole numbers too: integers could only be compared one at a time.
__device__ __forceinline__ void add_where_equal(unsigned a, unsigned b, const float* terms,
                                                float* sums) {
  asm("{ .reg .pred low, high;"
      "  setp.eq.f16x2 low|high, %2, %3;"
      "  @low add.f32 %0, %0, %4;"
      "  @high add.f32 %1, %1, %5; }"
      : "+f"(sums[0]), "+f"(sums[1])
      : "r"(a), "r"(b), "f"(terms[0]), "f"(terms[1]));
}

}  // namespace warpbook::ptx

#endif
