// How a first layer's halo lies in shared memory, for wgmma to read it in place.
//
// Without a swizzle, wgmma wants the chunks of 8 neighbouring outputs side by side in memory. With
// a stride, the input's columns are dealt out to `phases` lines, to make that so. If the stride is
// even and two pixels fit in a chunk, they share it, and a chunk is two taps:
//
//   stride 2, a pixel to a chunk      line 0:  │ 0 │ 2 │ 4 │ 6 │ 8 │ …     taps 0, 2, 4 start here
//                                     line 1:  │ 1 │ 3 │ 5 │ 7 │ 9 │ …     and taps 1, 3, 5 here
//
//   stride 2, two pixels to a chunk   line 0:  │ 0 1 │ 2 3 │ 4 5 │ 6 7 │ …
#pragma once

#include "kernels/conv/implicit_gemm/few_channels/staging.cuh"

namespace warpbook::few_channels {

/// How a row of the halo, or of a filter, is cut into chunks.
struct Lines {
  int pixels_per_chunk;
  Divisor phases;
  int line_chunks;    // of the halo
  int filter_chunks;  // in one row of a filter

  __host__ __device__ int row_chunks() const { return phases.value() * line_chunks; }

  /// Where the `index`th chunk of a row of the input is, in a row of the halo.
  __host__ __device__ int place_in_halo(int index) const {
    const auto [along, phase] = phases.divide(index);
    return phase * line_chunks + along;
  }
  /// A filter's chunks go in the same order, as a descriptor cannot point backwards.
  __host__ __device__ int place_in_filter(int index) const {
    const auto [along, phase] = phases.divide(index);
    const auto [shortest_line, longer_lines] = phases.divide(filter_chunks);
    return phase * shortest_line + (phase < longer_lines ? phase : longer_lines) + along;
  }
};

template <class T>
Lines lines_for(const ConvShape& shape, int tile_width) {
  const int pixels_per_chunk =
      shape.stride.w % 2 == 0 && 2 * shape.channels <= chunk_elements<T> ? 2 : 1;
  const int phases = shape.stride.w / pixels_per_chunk;
  const int filter_chunks = ceil_div(shape.filter_width, pixels_per_chunk);
  return {pixels_per_chunk, Divisor(phases), tile_width + (filter_chunks - 1) / phases,
          filter_chunks};
}

/// For column `col` of a halo or a filter.
template <class T>
__device__ __forceinline__ DepthPlace chunk_of(unsigned col, unsigned channel, const Lines& lines) {
  if (lines.pixels_per_chunk == 1) return {col, channel};
  return {col / 2, col % 2 * (chunk_elements<T> / 2) + channel};
}

}  // namespace warpbook::few_channels
