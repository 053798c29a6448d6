// The twin of kernels/ptx/pair_compare.cuh.
#pragma once

#include <cuda_fp16.h>

#include <bit>
#include <cmath>
#include <cstdint>

namespace warpbook::ptx {

template <class T>
float half_of_pair(unsigned pair, int which) {
  return std::bit_cast<T>(static_cast<std::uint16_t>(pair >> 16 * which));
}

template <class T>
unsigned where_greater(unsigned a, unsigned b) {
  return (half_of_pair<T>(a, 0) > half_of_pair<T>(b, 0) ? 0xFFFF : 0) |
         (half_of_pair<T>(a, 1) > half_of_pair<T>(b, 1) ? 0xFFFF0000 : 0);
}

template <class T>
unsigned where_nan(unsigned a) {
  return (std::isnan(half_of_pair<T>(a, 0)) ? 0xFFFF : 0) |
         (std::isnan(half_of_pair<T>(a, 1)) ? 0xFFFF0000 : 0);
}

inline void add_where_equal(unsigned a, unsigned b, const float* terms, float* sums) {
  for (const int i : {0, 1}) {
    if (half_of_pair<half>(a, i) == half_of_pair<half>(b, i)) sums[i] += terms[i];
  }
}

}  // namespace warpbook::ptx
