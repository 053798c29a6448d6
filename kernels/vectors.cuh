// Moving several elements with one instruction.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

namespace warpbook {

inline constexpr int warp_threads = 32;

/// The widest load or store, and the unit of cp.async, ldmatrix and TMA.
inline constexpr int chunk_bytes = 16;
template <class T>
inline constexpr int chunk_elements = chunk_bytes / sizeof(T);

inline bool is_chunk_aligned(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) % chunk_bytes == 0;
}

/// The alignment is what lets the compiler move it whole.
template <class T, int Count>
struct alignas(sizeof(T) * Count < chunk_bytes ? sizeof(T) * Count : chunk_bytes) Vector {
  T values[Count];
};

/// Left to itself, nvcc sometimes stores a pair of halves one at a time.
template <class T>
__device__ __forceinline__ void store_pair(T* address, const Vector<T, 2>& pair) {
  using Bits = std::conditional_t<sizeof(T) == 2, std::uint32_t, uint2>;
  *reinterpret_cast<Bits*>(address) = reinterpret_cast<const Bits&>(pair);
}

/// Rounds floats to T, two at a time where there is an instruction for that.
template <class T, int Count>
__device__ __forceinline__ Vector<T, Count> round_to(const float* values) {
  Vector<T, Count> rounded;
#pragma unroll
  for (int i = 0; i < Count; i += 2) {
    if constexpr (std::is_same_v<T, half>) {
      reinterpret_cast<half2&>(rounded.values[i]) = __floats2half2_rn(values[i], values[i + 1]);
    } else if constexpr (std::is_same_v<T, nv_bfloat16>) {
      reinterpret_cast<nv_bfloat162&>(rounded.values[i]) =
          __floats2bfloat162_rn(values[i], values[i + 1]);
    } else {
      rounded.values[i] = values[i];
      rounded.values[i + 1] = values[i + 1];
    }
  }
  return rounded;
}

}  // namespace warpbook
