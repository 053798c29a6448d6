// How the kernel for narrow groups divides a problem, and where things lie in its shared memory.
//
//   bundle   the fewest neighbouring groups whose channels are whole chunks: usually just one.
//            Several act as one wide group, whose weights are zero off the diagonal.
//   slot     the place of one filter. A bundle has 8, 16 or a multiple of 32, some maybe spare.
//   strip    32 slots: the four fragments that one warp computes
//   run      the strips that one block computes, and the channels that they read
//   tile     the output pixels that a block computes at once: a patch of one or more images
//   halo     the input pixels that a tile reads
#pragma once

#include <cstdint>

#include "kernels/conv/strides.hpp"
#include "kernels/divisor.cuh"
#include "kernels/gemm/stage.cuh"

namespace warpbook::narrow_groups {

inline constexpr int paired_filter_rows = 3;  // under which a lane may take two pixels
inline constexpr int strip_fragments = 4;
inline constexpr int strip_slots = strip_fragments * fragment_columns;
inline constexpr int most_depth_chunks = 192;  // a strip's weights then take 96 KiB

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

template <class T>
using Chunk = Vector<T, chunk_elements<T>>;

/// A strip's sums for 32 pixels, as two rows of mma's fragments.
using Sums = float[warp_threads / fragment_rows][strip_fragments][4];

/// As many as a multiprocessor has registers for.
__host__ __device__ constexpr int resident_threads(int lane_pixels) {
  return lane_pixels == 1 ? 768 : 512;
}

struct Bundles {
  int count;
  int groups, chunks, filters;  // of one bundle
  Divisor slots;
  int depth_chunks;  // taps × chunks
  int group_channels, group_depth;
  Divisor group_filters;
};

struct Tiles {
  int images, height;
  Divisor width, lanes_down;
  Divisor down, across;  // tiles in a plane
  int count;
};

/// In chunks. ldmatrix reads the same chunk of eight neighbouring outputs' windows at once, and
/// these share no bank if they lie an odd number of chunks apart. So a spare chunk may follow every
/// `stride` pixels, and the pitches keep up the rhythm from one row of outputs to the next.
struct Halo {
  int height;
  Divisor width, pixel_chunks, stride;
  int spare_chunks, row_pitch, image_pitch;
  int chunks;

  __device__ int col_offset(int col) const {
    return col * pixel_chunks.value() + stride.divide(col).quotient * spare_chunks;
  }
};

struct Geometry {
  ConvShape shape;
  int out_height, out_width;
  Bundles bundles;
  int strips;  // in a run
  Divisor strip_warps;
  Tiles tiles;
  Halo halo;
  int window_pitch;      // from one output's window to its right neighbour's
  int filter_row_pitch;  // from one row of a window to the next
  int weight_pitch;      // from one slot's weights to the next's; odd, for the same reason
  int steps;             // of the main loop
  std::uint16_t depth_offsets[most_depth_chunks];  // from a window's corner
};

struct Position {
  int image, row, col;
};

__device__ inline Position corner_of(const Tiles& tiles, int index) {
  const auto [band, across] = tiles.across.divide(index);
  const auto [images, down] = tiles.down.divide(band);
  return {images * tiles.images, down * tiles.height, across * tiles.width.value()};
}

/// The corner in the halo of the window of a place in the tile.
__device__ inline int window_at(const Geometry& geometry, const Position& place) {
  if (place.image >= geometry.tiles.images) return 0;  // a spare lane may read anything
  return place.image * geometry.halo.image_pitch +
         place.row * geometry.shape.stride.h * geometry.halo.row_pitch +
         place.col * geometry.window_pitch;
}

/// The slot whose weights go in a row of B, if `Sharing` fragments belong to the same bundle.
/// output.cuh says why.
template <int Sharing>
__device__ __forceinline__ int slot_in_row(int row) {
  constexpr int lane_bits = (Sharing - 1) << 1;
  constexpr int fragment_bits = (Sharing - 1) << 3;
  return (row & ~(lane_bits | fragment_bits)) | (row & lane_bits) << 2 | (row & fragment_bits) >> 2;
}

/// The filters from one slot to the end of its bundle.
struct Filters {
  int first, in_bundle;
  int count;  // not above zero if the slot is spare
};

__device__ inline Filters filters_at(const Geometry& geometry, int slot_in_run) {
  const Bundles& bundles = geometry.bundles;
  const auto [bundle, slot] =
      bundles.slots.divide(blockIdx.x * geometry.strips * strip_slots + slot_in_run);
  return {bundle * bundles.filters + slot, slot,
          bundle < bundles.count ? bundles.filters - slot : 0};
}

}  // namespace warpbook::narrow_groups
