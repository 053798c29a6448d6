// The producer of the wgmma loop for the data gradient. A step is 64 filters of one tap:
//
//   A    cells × filters       from dy, by TMA's im2col mode
//   B    filters × channels    from the KRSC weights as they lie, which wgmma reads transposed
//
// One map of dy serves every phase. A cell's window starts at the first dy that any of its pixels
// reads, and a tap is an offset from there. Later taps read earlier dy, so nothing need be flipped.
#pragma once

#include <climits>

#include "kernels/conv/dgrad/cells.cuh"
#include "kernels/gemm/wgmma_descriptor.cuh"
#include "kernels/gemm/wgmma_loaders.cuh"

namespace warpbook::dgrad {

struct Phase {
  int steps;
  int first_tap;  // counted through the whole filter
  int taps_across;
  HeightWidth first_offset;
};

/// The steps of every phase.
struct Walk {
  Phase phases[most_places]{};
  HeightWidth window;    // of the first cell, in dy
  HeightWidth tap_step;  // counted through the whole filter
  HeightWidth dy_step;
  int filters;  // of one group
};

/// `Squares` of B make up a tile's width.
template <int Squares>
struct PhaseLoader {
  static constexpr bool by_tma = true;
  static constexpr int threads = 1;
  static constexpr bool transposes_a = false;
  static constexpr bool transposes_b = true;
  static constexpr bool has_empty_tiles = false;
  static constexpr int prefetched_steps = 4;
  static constexpr int side = wgmma::square_side;

  CUtensorMap dy, weights;
  Cells cells;
  Walk walk;
  unsigned b_loads = UINT_MAX;  // see blocks_that_keep_b

  struct Step {
    int filter, tap;
    HeightWidth offset;
  };

  __device__ int steps_of(const TileCorner& tile) const {
    return walk.phases[phase_of(tile)].steps;
  }

  template <class Visit>
  __device__ __forceinline__ void for_steps(const TileCorner& tile, int steps, Visit visit) const {
    const Phase& phase = walk.phases[phase_of(tile)];
    const int first_filter = group_of(tile) * walk.filters;
    int filter = 0;
    HeightWidth taps_done{0, 0};
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      visit(Step{first_filter + filter,
                 phase.first_tap + taps_done.h * walk.tap_step.h + taps_done.w * walk.tap_step.w,
                 {phase.first_offset.h - taps_done.h * walk.dy_step.h,
                  phase.first_offset.w - taps_done.w * walk.dy_step.w}});
      filter += side;
      if (filter < walk.filters) continue;
      filter = 0;
      if (++taps_done.w == phase.taps_across) taps_done = {taps_done.h + 1, 0};
    }
  }

  __device__ Cell window_of(const TileCorner& tile) const {
    const Cell cell = cells.at(tile.row);
    return {cell.image, cell.row + walk.window.h, cell.col + walk.window.w};
  }

  /// Of the blocks that will read the same box, just one asks for it.
  __device__ void prefetch(const TileCorner& tile, int /*first_step*/, int steps) const {
    ptx::prefetch_tensor_map(dy);
    ptx::prefetch_tensor_map(weights);
    const Cell window = window_of(tile);
    for_steps(tile, min(steps, prefetched_steps), [&](const Step& step) {
      if (tile.column == 0) {
        ptx::tma_prefetch_im2col(dy, step.filter, window.col, window.row, window.image,
                                 step.offset.w, step.offset.h);
      }
      for (int square = 0; square < Squares && tile.row == 0; ++square)
        ptx::tma_prefetch(weights, tile.column + square * side, step.filter, step.tap);
    });
  }

  template <int Rows, int Columns, class Ring>
  __device__ void load_tile(Ring& ring, unsigned& position, const TileCorner& tile) const {
    const Cell window = window_of(tile);
    for_steps(tile, steps_of(tile), [&](const Step& step) {
      auto& stage = ring.wait_until_empty(position);
      std::uint64_t* const full = ring.full_barrier(position);
      const bool has_b = position++ >= b_loads;
      ptx::mbarrier_arrive_expecting(full, has_b ? sizeof stage.a : sizeof stage);
      ptx::tma_load_im2col(&stage.a, dy, full, step.filter, window.col, window.row, window.image,
                           step.offset.w, step.offset.h);
      if (has_b) return;
#pragma unroll
      for (int square = 0; square < Squares; ++square) {
        ptx::tma_load(stage.b.chunks[square * side], weights, full, tile.column + square * side,
                      step.filter, step.tap);
      }
    });
  }
};

}  // namespace warpbook::dgrad
