// Neighbouring elements on their way between memory and registers.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/vectors.cuh"

namespace warpbook::depthwise {

/// Elements as they lay in memory. A load is waited for only when its value is first used, so
/// they are kept as plain bits, and nothing unpacks them until they are needed.
template <class T, int Count>
struct Packed {
  using Word = std::conditional_t<sizeof(T) * Count == 2, std::uint16_t, std::uint32_t>;
  static constexpr int words = sizeof(T) * Count / sizeof(Word);
  Vector<Word, words> bits;

  /// Zeros, unless `is_present`.
  __device__ __forceinline__ static Packed load(const T* address, bool is_present) {
    Packed packed{};
    if (is_present) packed = *reinterpret_cast<const Packed*>(address);
    return packed;
  }

  __device__ __forceinline__ float operator[](int index) const {
    if constexpr (std::is_same_v<T, float>) {
      return __uint_as_float(bits.values[index]);
    } else if constexpr (std::is_same_v<T, nv_bfloat16>) {  // the upper half of a float
      const std::uint32_t word = bits.values[index / 2];
      return __uint_as_float(index % 2 == 0 ? word << 16 : word & 0xFFFF0000);
    } else if constexpr (Count == 1) {
      return __half2float(__ushort_as_half(bits.values[0]));
    } else {
      const float2 pair = __half22float2(reinterpret_cast<const half2&>(bits.values[index / 2]));
      return index % 2 == 0 ? pair.x : pair.y;
    }
  }
};

/// Neighbouring filters, from an address that is aligned to as many elements.
template <class T, int Filters, int Taps>
__device__ __forceinline__ void unpack_weights(float (&weights)[Filters][Taps], const T* from) {
#pragma unroll
  for (int i = 0; i < Taps; ++i) {
    const auto vector = Packed<T, Filters>::load(from + i * Filters, true);
#pragma unroll
    for (int j = 0; j < Filters; ++j) {
      weights[(i * Filters + j) / Taps][(i * Filters + j) % Taps] = vector[j];
    }
  }
}

/// The most elements, up to a chunk, that one instruction can move to or from an array whose rows
/// have `row_length` elements. A null array sets no limit.
template <class T>
int widest_vector(const void* array, int row_length) {
  const std::uintptr_t first_element = reinterpret_cast<std::uintptr_t>(array) / sizeof(T);
  return 1 << std::countr_zero(first_element | row_length | chunk_elements<T>);
}

}  // namespace warpbook::depthwise
