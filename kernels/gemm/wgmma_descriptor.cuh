// How wgmma finds an operand in shared memory.
#pragma once

#include <cstdint>

#include "kernels/gemm/stage.cuh"

namespace warpbook::wgmma {

__device__ __forceinline__ std::uint32_t address_field(const void* shared) {
  constexpr std::uint32_t address_bits = 0x3FFFF;
  return (ptx::shared_address(shared) & address_bits) / chunk_bytes;
}

/// Tells wgmma where swizzled rows start. Fields count chunks, so adding 2 moves on by one slice.
/// It reads rows in runs of eight, which may start at any row: the swizzle goes by the address.
///
///    63     62   45                  32   29      16   13       0
///   | swizzle |  | from 8 rows to next |  | unused: 1 |  | address |
__device__ __forceinline__ std::uint64_t describe_rows(
    const void* first_row, unsigned rows_between_eights = swizzle_rows) {
  constexpr std::uint64_t unused_leading_stride = 1ULL << 16;
  const std::uint64_t stride_of_eight_rows = std::uint64_t{rows_between_eights * chunks_per_row}
                                             << 32;
  constexpr std::uint64_t swizzle_128_bytes = 1ULL << 62;
  return address_field(first_row) | unused_leading_stride | stride_of_eight_rows |
         swizzle_128_bytes;
}

/// Without a swizzle, the chunks of 8 rows lie side by side. The distances count chunks.
///
///    45                  32   29                         16   13       0
///   | from 8 rows to next |  | to the slice's second chunk |  | address |
__device__ __forceinline__ std::uint64_t describe_chunks(const void* start,
                                                         unsigned between_eights) {
  return address_field(start) | std::uint64_t{between_eights} << 32;
}

/// What to add to that for a slice whose two chunks are so far from the start.
constexpr std::uint32_t chunks_at(unsigned first, unsigned second) {
  return first | (second - first) << 16;
}

}  // namespace warpbook::wgmma
