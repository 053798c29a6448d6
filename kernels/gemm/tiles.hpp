// The tiles that are compiled, and how a product is cut into them.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <string>

#include "common/arithmetic.hpp"
#include "common/errors.hpp"
#include "kernels/divisor.cuh"
#include "kernels/main_loop.hpp"

namespace warpbook {

struct GemmSize {
  int rows, columns, depth, batch;
};

// How much depth a main loop takes in one step.
inline constexpr int simt_step_depth = 16;
inline constexpr int stage_row_bytes = 128;  // for the tensor-core loops

/// A float sum of n terms errs by about √n roundings. Adding up this many terms at a time keeps
/// even very deep sums within the fp32 bound.
inline constexpr int terms_per_partial_sum = 256;

/// Tensor cores truncate as they accumulate, so their error grows with the depth, not its root.
/// Deeper products are left to the simt loop.
inline constexpr int deepest_tensor_core_sum = 1 << 16;

/// In fp32 they make only short sums, of a slice (mma) or a step (wgmma). A float can add up this
/// many of those within the bound.
inline constexpr int most_partial_sums = 1 << 14;

struct Tile {
  MainLoop loop;
  int rows, columns;
  /// mma: the warps that share the tile. wgmma: the warpgroups that multiply.
  int workers = 0;
  /// wgmma: each warpgroup takes whole tiles, so that one stores while the other multiplies.
  bool in_turns = false;
  /// For fp32, and only for that: see split.cuh.
  bool split = false;
  /// wgmma: a cluster of blocks shares the tile's depth; see wgmma_cluster.cuh.
  bool in_cluster = false;
};

constexpr Tile cluster_tile(int rows, int columns) {
  return {.loop = MainLoop::wgmma, .rows = rows, .columns = columns, .in_cluster = true};
}

constexpr Tile split_tile(MainLoop loop, int rows, int columns, int workers) {
  return {.loop = loop, .rows = rows, .columns = columns, .workers = workers, .split = true};
}

constexpr bool takes_b_in_halves(const Tile& tile) {
  return tile.split && tile.loop == MainLoop::wgmma;
}

// clang-format off
inline constexpr std::array conv_tiles{
    //   loop             rows cols workers, in turns
    Tile{MainLoop::simt,  128,  64},
    Tile{MainLoop::simt,   64,  64},
    Tile{MainLoop::mma,   128, 128, 4},
    Tile{MainLoop::mma,    96, 128, 4},
    Tile{MainLoop::mma,   128,  64, 4},
    Tile{MainLoop::mma,    64,  64, 4},
    Tile{MainLoop::wgmma, 128, 256, 2},
    Tile{MainLoop::wgmma, 256, 160, 2},
    Tile{MainLoop::wgmma, 128, 160, 2},
    Tile{MainLoop::wgmma, 256, 128, 2},
    Tile{MainLoop::wgmma, 192, 128, 3},
    Tile{MainLoop::wgmma, 128, 128, 2, true},
    Tile{MainLoop::wgmma, 128, 104, 2, true},
    Tile{MainLoop::wgmma, 256,  64, 2, true},
    Tile{MainLoop::wgmma, 128,  64, 2, true},
    Tile{MainLoop::wgmma,  64, 256, 2, true},
    Tile{MainLoop::wgmma,  64, 128, 2, true},
    Tile{MainLoop::wgmma,  64,  64, 2, true},
    cluster_tile(128, 128),
    cluster_tile( 64,  64),
    split_tile(MainLoop::mma,   128,  64, 4),
    split_tile(MainLoop::wgmma, 128, 128, 2),
    split_tile(MainLoop::wgmma, 192,  64, 3),
    split_tile(MainLoop::wgmma, 128,  64, 2),
};

// Every tile costs compile time, so plain products make do with a few.
inline constexpr std::array gemm_tiles{
    Tile{MainLoop::simt,  128,  64},
    Tile{MainLoop::mma,   128, 128, 4},
    Tile{MainLoop::wgmma, 128, 256, 2},
    Tile{MainLoop::wgmma, 128,  64, 2, true},
    split_tile(MainLoop::mma,   128,  64, 4),
    split_tile(MainLoop::wgmma, 128, 128, 2),
    split_tile(MainLoop::wgmma, 192,  64, 3),
    split_tile(MainLoop::wgmma, 128,  64, 2),
};
// clang-format on

/// The one tile that wgmma is also compiled for with operands that TMA cannot read.
inline constexpr Tile wgmma_gather_tile{MainLoop::wgmma, 128, 64, 2};

inline std::string name_of(const Tile& tile) {
  return std::string(name_of(tile.loop)) + " " + std::to_string(tile.rows) + "x" +
         std::to_string(tile.columns) + (tile.in_turns ? " in turns" : "") +
         (tile.split ? " split" : "");
}

struct TileCorner {
  int batch, row, column;
};

enum class TileOrder { along_rows, down_columns };

/// Neighbouring blocks that ask for the same bytes at once get them sooner. So tiles are numbered
/// to share the larger operand: usually A, but the weights if there are few pixels.
inline TileOrder order_for(const GemmSize& size) {
  return size.rows < size.columns ? TileOrder::down_columns : TileOrder::along_rows;
}

/// The scheduler: it numbers the tiles.
class TileGrid {
 public:
  TileGrid(const GemmSize& size, int tile_rows, int tile_columns,
           TileOrder order = TileOrder::along_rows)
      : order_(order),
        tile_rows_(tile_rows),
        tile_columns_(tile_columns),
        down_(std::max(1, ceil_div(size.rows, tile_rows))),
        across_(std::max(1, ceil_div(size.columns, tile_columns))) {
    const double count =
        1.0 * size.batch * ceil_div(size.rows, tile_rows) * ceil_div(size.columns, tile_columns);
    if (count > INT_MAX / 2.0) throw Unsupported("the product has more than 2^30 tiles");
    count_ = static_cast<int>(count);
  }

  /// A distance at which tiles of one batch are sure to be in the same column; 0 if there is none.
  int column_period() const { return order_ == TileOrder::along_rows ? across_.value() : 0; }
  __host__ __device__ int count() const { return count_; }

  __device__ TileCorner corner(unsigned index) const {
    const bool goes_down = order_ == TileOrder::down_columns;
    const auto [line, inner] = (goes_down ? down_ : across_).divide(index);
    const auto [batch, outer] = (goes_down ? across_ : down_).divide(line);
    return {batch, (goes_down ? inner : outer) * tile_rows_,
            (goes_down ? outer : inner) * tile_columns_};
  }

 private:
  TileOrder order_;
  int tile_rows_, tile_columns_;
  Divisor down_, across_;
  int count_ = 0;
};

}  // namespace warpbook
