// How a tensor is cut up for a reduction. Seen from the reduced axis it is [outer][length][inner],
// and a line is the `length` elements that make one result. A block copies a tile of it to shared
// memory, where a team of threads works on each line:
//
//   rows (inner = 1)                 columns (inner > 1)
//
//   line 0 | 0000 1111 0000 1111     line  0 1 2 3         The digits say which member of a team
//   line 1 | 0000 1111 0000 1111           0 0 0 0         of two reads each element.
//   line 2 | 0000 1111 0000 1111           1 1 1 1
//   line 3 | 0000 1111 0000 1111           0 0 0 0
//
// Lines that are too long for a tile are cut into segments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/data_type.hpp"
#include "common/extents.hpp"
#include "kernels/device.hpp"

namespace warpbook::reduction {

/// The most that a reduction may remember about the elements that it has seen.
inline constexpr int summary_bytes = 16;
inline constexpr int most_threads = 512;
inline constexpr int cache_line_bytes = 128;
inline constexpr int dram_burst_bytes = 64;  // DRAM moves no less at a time

/// How a block's threads form teams. Both counts are powers of two.
struct TeamShape {
  int line_bits = 0;       // the block has 2^line_bits teams, each with a line
  int member_bits = 0;     // of 2^member_bits threads
  bool across = false;     // neighbouring threads are in different teams, as columns need
  int cluster_blocks = 1;  // if more, a team has as many threads again in each other block

  __host__ __device__ int lines() const { return 1 << line_bits; }
  __host__ __device__ int members() const { return 1 << member_bits; }
  __host__ __device__ int threads() const { return lines() * members(); }
  /// Teams larger than a warp talk through shared memory: a summary for each thread, then each
  /// line.
  __host__ __device__ bool needs_board() const {
    return (across ? threads() : members()) > 32 || cluster_blocks > 1;
  }
  __host__ __device__ int board_bytes() const {
    return needs_board() ? (threads() + lines()) * summary_bytes : 0;
  }
};

struct Tiling {
  std::int64_t lines = 0, length = 0, inner = 1;
  TeamShape teams;
  std::int64_t groups = 0;    // of lines that share a tile
  std::int64_t segments = 1;  // a tile of rows has either whole rows, or a segment of one
  int segment_length = 0;
  int tile_bytes = 0;                       // for each input
  int swizzle_shift = 0, swizzle_mask = 0;  // see Tile::swizzled
  bool is_read_apart = false;               // see Share::visit_apart
  bool copies_async = false;                // from sm_80 on
  int prefetch_distance = 0;                // in elements, or none: see Tile::prefetch_ahead

  __host__ __device__ bool is_columns() const { return teams.across; }
};

/// What is to be tiled. It must not be empty.
struct Lines {
  AxisView view;
  DataType type;
  int inputs;  // 1 or 2: tensors of this shape that are read together
};

/// For blocks that read one segment after another.
Tiling streaming_tiling(const Lines& lines, const Device& device);

/// With a block for each segment, all in one cluster, so that lines need be read only once.
/// Nothing if they are too long for that.
std::optional<Tiling> on_chip_tiling(const Lines& lines, const Device& device);

int most_cluster_blocks(const Device& device);

}  // namespace warpbook::reduction
