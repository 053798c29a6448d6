// What one block of the Toeplitz kernel computes, and how its operands lie in shared memory.
//
// The output is cut into patches of 8 rows × 16 columns, and a warp computes eight of them, all of
// one filter. A block's tile is a box of patches: so many across, so many down, in so many images.
#pragma once

#include <cstdint>

#include "kernels/conv/plain_sum.cuh"
#include "kernels/divisor.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::depthwise::toeplitz {

inline constexpr int patch_rows = 8;
inline constexpr int patch_cols = 16;   // the rows of an mma's A
inline constexpr int warp_patches = 8;  // the rows of its B
inline constexpr int step_cols = 16;    // its depth
inline constexpr int chunk_cols = chunk_elements<half>;

/// In NHWC a block takes a chunk's worth of filters, a warp for each. In NCHW its warps share one.
__host__ __device__ constexpr int block_filters(Layout layout) {
  return layout == Layout::nhwc ? chunk_cols : 1;
}
__host__ __device__ constexpr int block_warps(Layout layout) {
  return layout == Layout::nhwc ? block_filters(layout) : 4;
}
__host__ __device__ constexpr int resident_blocks(Layout layout) {  // as registers allow
  return 24 / block_warps(layout);
}
__host__ __device__ constexpr int block_patches(Layout layout) {
  return warp_patches * block_warps(layout) / block_filters(layout);
}

/// Where a tile or a patch starts in the output.
using Corner = OutputPosition;

/// What the threads need to know of a patch. One of them works it out for all.
struct alignas(chunk_bytes) Patch {
  static constexpr int unused = -1;

  std::int64_t output;  // the offset of its corner
  int input;            // the index of its first staged chunk
  short rows, cols;     // that lie inside the output
};

/// One channel of a tile's input, padding included, in chunks of eight columns.
///
/// ldmatrix reads the same chunk of eight patches at once, and wants them in different banks. So
/// the addresses are arranged to grow by one, modulo eight, from each patch to the next: a row
/// keeps its even chunks apart from its odd ones, and gaps follow every eighth row and each image.
struct StagedInput {
  int rows, cols;
  int half_row, row_pitch, gap, image_pitch, chunks;

  __device__ __forceinline__ int row_start(unsigned row) const {
    return row * row_pitch + row / patch_rows * gap;
  }
  __device__ __forceinline__ int index(int image, int row, unsigned chunk) const {
    return image * image_pitch + row_start(row) + chunk % 2 * half_row + chunk / 2;
  }
};

/// One filter, each row of it spread out by the dilation and set between zeros, so that any row of
/// its Toeplitz matrix can be read from it.
struct StagedFilter {
  int row_words;  // a word is two weights
  int first_tap;  // its place in a row, in weights; negative if it only ever meets padding
  int zero_word;  // where the matrix's first row starts; the later ones start further left
  int chunks;
};

struct Geometry {
  ConvShape shape;
  Strides input, output;
  int out_height, out_width;
  Divisor multiplier, filter_width;

  Divisor filter_tiles, col_tiles, row_tiles;  // the grid
  Divisor across, down;                        // the tile, in patches
  int images;

  int left_margin;  // how far left of a patch's first output its inputs start; whole chunks
  int steps;        // of 16 input columns, to cover what a patch reads
  StagedInput staged_input;
  StagedFilter staged_filter;
  /// What a block copies of each image: the most that can lie inside it. Columns are counted in
  /// chunks in NCHW, and singly in NHWC.
  Divisor copied_rows, copied_cols;

  __device__ __forceinline__ Corner tile_corner(Layout layout) const {
    const auto [tile, filter_tile] = filter_tiles.divide(blockIdx.x);
    const auto [strip, col_tile] = col_tiles.divide(tile);
    const auto [image_tile, row_tile] = row_tiles.divide(strip);
    return {image_tile * images, filter_tile * block_filters(layout),
            row_tile * down.value() * patch_rows, col_tile * across.value() * patch_cols};
  }

  __device__ __forceinline__ Corner patch_corner(const Corner& tile, int index) const {
    const auto [strip, patch_across] = across.divide(index);
    const auto [image, patch_down] = down.divide(strip);
    return {tile.image + image, tile.filter, tile.row + patch_down * patch_rows,
            tile.col + patch_across * patch_cols};
  }

  __device__ __forceinline__ Patch patch(const Corner& tile, int index) const {
    const Corner corner = patch_corner(tile, index);
    if (corner.image >= min(tile.image + images, shape.batch)) return {0, Patch::unused, 0, 0};
    return {output.offset(corner.image, corner.filter, corner.row, corner.col),
            staged_input.index(corner.image - tile.image, (corner.row - tile.row) * shape.stride.h,
                               (corner.col - tile.col) * shape.stride.w / chunk_cols),
            static_cast<short>(min(patch_rows, out_height - corner.row)),
            static_cast<short>(min(patch_cols, out_width - corner.col))};
  }
};

}  // namespace warpbook::depthwise::toeplitz
