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

/// A transposed operand's stage is a row of squares. Each holds 64 of its rows, and is what one box
/// of TMA brings: a line of 128 bytes for each of the step's 64 places along the depth.
inline constexpr int square_side = 64;

/// The same for that. The field that was unused is the distance from one square to the next.
__device__ __forceinline__ std::uint64_t describe_squares(const void* first_line,
                                                          unsigned lines_apart = square_side) {
  const std::uint64_t between_squares = lines_apart * chunks_per_row;
  return describe_rows(first_line) + ((between_squares - 1) << 16);
}

/// An operand in a stage, which either way round has its row 64·i at the stage's row 64·i.
template <bool IsTransposed>
struct Staged {
  static constexpr int between_slices =
      IsTransposed ? square_side / slices_per_step * chunks_per_row : chunks_per_slice;

  __device__ static std::uint64_t describe(const void* first_row) {
    return IsTransposed ? describe_squares(first_row) : describe_rows(first_row);
  }
};

/// Without a swizzle, the chunks of 8 rows lie side by side. The distances count chunks.
///
///    45                  32   29                         16   13       0
///   | from 8 rows to next |  | to the slice's second chunk |  | address |
__device__ __forceinline__ std::uint64_t describe_chunks(const void* start,
                                                         unsigned between_eights) {
  return address_field(start) | std::uint64_t{between_eights} << 32;
}

/// What to add to that for a slice whose two chunks are so far from the start.
__host__ __device__ constexpr std::uint32_t chunks_at(unsigned first, unsigned second) {
  return first | (second - first) << 16;
}

}  // namespace warpbook::wgmma
