// Copies the Toeplitz kernel's operands to shared memory, which must be full of zeros. It only
// moves bits, so fp16 and bf16 are alike to it.
#pragma once

#include "kernels/conv/depthwise/toeplitz_tile.cuh"

namespace warpbook::depthwise::toeplitz {

using Bits = std::uint16_t;
using Chunk = Vector<std::uint32_t, chunk_bytes / sizeof(std::uint32_t)>;

template <Layout L>
__device__ __forceinline__ void fill_with_zeros(Chunk* chunks, int count) {
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += block_warps(L) * warp_threads) chunks[i] = {};
}

/// The first `count` elements of a chunk, `Width` at a time, and zeros for the rest.
template <int Width>
__device__ __forceinline__ Chunk load_chunk(const Bits* from, int count) {
  Chunk chunk{};
#pragma unroll
  for (int i = 0; i < chunk_cols; i += Width) {
    if constexpr (Width == 1) {
      const std::uint32_t element = i < count ? from[i] : 0;
      chunk.values[i / 2] |= element << (i % 2 * 16);
    } else if (i < count) {
      using Words = Vector<std::uint32_t, Width / 2>;
      reinterpret_cast<Words&>(chunk.values[i / 2]) = *reinterpret_cast<const Words*>(from + i);
    }
  }
  return chunk;
}

/// A chunk of global memory is eight columns in NCHW. In NHWC it is eight channels of one pixel,
/// and is dealt out to their planes.
template <Layout L, int Width>
__device__ __forceinline__ void stage_input(Chunk* planes, const Bits* input,
                                            const Geometry& geometry, const Corner& corner) {
  constexpr int threads = block_warps(L) * warp_threads;
  constexpr int in_flight = Width == 1 ? 2 : 4;
  const ConvShape& shape = geometry.shape;
  const StagedInput& staged = geometry.staged_input;

  // The part of the tile that lies inside the image.
  const int top = corner.row * shape.stride.h - shape.padding.h;
  const int left = corner.col * shape.stride.w - geometry.left_margin;
  const int first_row = max(top, 0);
  const int first_col = max(left, 0);
  const int rows = min(top + staged.rows, shape.height) - first_row;
  const int cols = min(left + staged.cols, shape.width) - first_col;
  const int images = min(geometry.images, shape.batch - corner.image);
  const int channel = geometry.multiplier.divide(corner.filter).quotient;
  const Strides& stride = geometry.input;
  input += stride.offset(corner.image, channel, first_row, first_col);

  const int items = images * geometry.copied_rows.value() * geometry.copied_cols.value();
#pragma unroll 1
  for (int first = threadIdx.x; first < items; first += in_flight * threads) {
    Chunk chunks[in_flight];
    int places[in_flight];  // in elements; negative if there is nothing to copy
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const auto [line, col_index] = geometry.copied_cols.divide(first + i * threads);
      const auto [image, row] = geometry.copied_rows.divide(line);
      const int col = L == Layout::nchw ? col_index * chunk_cols : col_index;
      const bool exists = (image < images) & (row < rows) & (col < cols);
      // The host has seen to it that 32 bits will do within a tile.
      const unsigned offset = image * stride.image + row * stride.row + col * stride.col;
      const int count = L == Layout::nchw ? cols - col : shape.channels - channel;
      chunks[i] = load_chunk<Width>(input + offset, exists ? count : 0);

      const unsigned staged_col = first_col - left + col;
      const int chunk = staged.index(image, first_row - top + row, staged_col / chunk_cols);
      const int place = chunk * chunk_cols + (L == Layout::nchw ? 0 : staged_col % chunk_cols);
      places[i] = exists ? place : -1;
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (places[i] < 0) continue;
      Bits* place = reinterpret_cast<Bits*>(planes) + places[i];
      if constexpr (L == Layout::nchw) {
        *reinterpret_cast<Chunk*>(place) = chunks[i];
      } else {
#pragma unroll
        for (int plane = 0; plane < chunk_cols; ++plane) {
          place[plane * staged.chunks * chunk_cols] =
              chunks[i].values[plane / 2] >> (plane % 2 * 16);
        }
      }
    }
  }
}

/// Each filter of the block has an equal share of the threads to copy it.
template <Layout L>
__device__ __forceinline__ void stage_filter(Chunk* rows, const Bits* filter,
                                             const Geometry& geometry) {
  constexpr int threads = block_warps(L) * warp_threads / block_filters(L);
  constexpr int in_flight = 256 / threads;
  const StagedFilter& staged = geometry.staged_filter;
  const int taps = geometry.shape.taps();
  const int row_length = 2 * staged.row_words;
#pragma unroll 1
  for (int first = threadIdx.x % threads; first < taps; first += in_flight * threads) {
    Bits weights[in_flight] = {};
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (first + i * threads < taps) weights[i] = filter[first + i * threads];
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const auto [row, col] = geometry.filter_width.divide(first + i * threads);
      const int place = staged.first_tap + col * geometry.shape.dilation.w;
      if (first + i * threads < taps && is_inside(place, row_length)) {
        reinterpret_cast<Bits*>(rows)[row * row_length + place] = weights[i];
      }
    }
  }
}

}  // namespace warpbook::depthwise::toeplitz
