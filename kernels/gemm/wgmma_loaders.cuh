// The two producers of the wgmma loop. Each fills the ring with all the steps of one tile.
#pragma once

#include <algorithm>
#include <climits>

#include "kernels/gemm/stage.cuh"
#include "kernels/gemm/tensor_map.hpp"
#include "kernels/gemm/wgmma_ring.cuh"
#include "kernels/ptx/tma.cuh"

namespace warpbook::wgmma {

/// How TMA reads an operand. Each operand has its own specialisation, shaped like this first one.
template <class Operand>
struct TmaOperand;

template <class T>
struct TmaOperand<Dense<T>> {
  static constexpr bool is_transposed = false;
  CUtensorMap map;

  static bool can_read(const Dense<T>& operand) { return operand.has_whole_chunks(); }
  static int steps(const Dense<T>& operand) { return ceil_div(operand.depth, stage_depth<T>); }

  TmaOperand(const Dense<T>& operand, DataType type, int batch, int box_rows)
      : map(matrix_map({operand.data, type, operand.rows, operand.depth, batch, operand.depth,
                        std::int64_t{operand.rows} * operand.depth},
                       box_rows)) {}

  /// Where a tile's walk along the depth has got to.
  struct Cursor {
    int batch, row, depth;
  };
  __device__ Cursor start(int batch, int row, int step) const {
    return {batch, row, step * stage_depth<T>};
  }
  __device__ void advance(Cursor& cursor) const { cursor.depth += stage_depth<T>; }
  __device__ void load(void* stage, std::uint64_t* barrier, const Cursor& cursor) const {
    ptx::tma_load(stage, map, barrier, cursor.depth, cursor.row, cursor.batch);
  }
  __device__ void prefetch(const Cursor& cursor) const {
    ptx::tma_prefetch(map, cursor.depth, cursor.row, cursor.batch);
  }
};

/// If the steps divide the stages, each stage always gets the same step. If the columns of tiles
/// divide the blocks too, it always gets the same B, which then need be loaded only on the first
/// lap. Returns how many blocks to launch for that, or 0 if it cannot be or would cost a wave.
inline int blocks_that_keep_b(int steps, int stages, const TileGrid& grid, int blocks) {
  const int period = grid.column_period();
  const int fewer = period == 0 ? 0 : blocks / period * period;
  if (stages % steps != 0 || fewer == 0) return 0;
  return ceil_div(grid.count(), fewer) > ceil_div(grid.count(), blocks) ? 0 : fewer;
}

/// One thread starts the copies for each step, and the hardware does all the addressing.
template <class A, bool Split = false>
struct TmaLoader {
  using Element = typename A::Element;
  using TmaB = TmaOperand<Dense<Element>>;
  static constexpr bool by_tma = true;
  static constexpr int threads = 1;
  static constexpr int prefetched_steps = 4;
  static constexpr bool transposes_a = TmaOperand<A>::is_transposed;
  static constexpr bool transposes_b = false;
  static constexpr bool has_empty_tiles = false;
  static constexpr DataType type = Split ? DataType::fp32 : operand_type<Element>;

  TmaOperand<A> a;
  TmaB b;
  int steps, b_matrices;
  unsigned b_loads = UINT_MAX;  // see keep_b

  static bool can_load(const Product<A>& product) {
    return TmaOperand<A>::can_read(product.a) && TmaB::can_read(product.b);
  }

  TmaLoader(const Product<A>& product, int rows, int columns)
      : a(product.a, type, product.size.batch, rows),
        b(product.b, type, product.has_one_b ? 1 : product.size.batch * (Split ? 2 : 1), columns),
        steps(TmaOperand<A>::steps(product.a)),
        b_matrices(product.has_one_b ? 1 : product.size.batch) {}

  __device__ int steps_of(const TileCorner& /*tile*/) const { return steps; }

  /// Returns how many blocks to launch: see blocks_that_keep_b.
  int keep_b(int stages, const TileGrid& grid, int blocks) {
    const int fewer = b_matrices > 1 ? 0 : blocks_that_keep_b(steps, stages, grid, blocks);
    if (fewer == 0) return blocks;
    b_loads = stages;
    return fewer;
  }

  /// The first load of a grid takes two microseconds. Some of that can pass while the grid before
  /// is ending. Of the blocks that will read the same box, just one asks for it.
  __device__ void prefetch(const TileCorner& tile, int first_step, int end_step) const {
    ptx::prefetch_tensor_map(a.map);
    ptx::prefetch_tensor_map(b.map);
    auto cursor = a.start(tile.batch, tile.row, first_step);
    for (int step = first_step; step < min(end_step, first_step + prefetched_steps);
         ++step, a.advance(cursor)) {
      if (tile.column == 0) a.prefetch(cursor);
      if (tile.row == 0) b.prefetch({b_matrix(tile), tile.column, cursor.depth});
    }
  }

  __device__ int b_matrix(const TileCorner& tile) const { return min(tile.batch, b_matrices - 1); }

  template <int Rows, int Columns, class Ring>
  __device__ void load_tile(Ring& ring, unsigned& position, const TileCorner& tile) const {
    load_steps<Columns>(ring, position, tile, 0, steps);
  }

  template <int Columns, class Ring>
  __device__ void load_steps(Ring& ring, unsigned& position, const TileCorner& tile, int first_step,
                             int end_step) const {
    auto cursor = a.start(tile.batch, tile.row, first_step);
    for (int step = first_step; step < end_step; ++step, ++position, a.advance(cursor)) {
      auto& stage = ring.wait_until_empty(position);
      std::uint64_t* const full = ring.full_barrier(position);
      const bool has_b = position >= b_loads;
      ptx::mbarrier_arrive_expecting(full, has_b ? sizeof stage.a : sizeof stage);
      a.load(&stage.a, full, cursor);
      if (has_b) continue;
      b.load(&stage.b, full, {b_matrix(tile), tile.column, cursor.depth});
      if constexpr (Split) {  // the low halves
        b.load(stage.b.chunks[Columns], full, {b_matrices + tile.batch, tile.column, cursor.depth});
      }
    }
  }
};

/// For whatever TMA cannot read: the whole warpgroup copies it, an element at a time.
template <class A>
struct GatherLoader {
  using Element = typename A::Element;
  static constexpr bool by_tma = false;
  static constexpr int threads = warpgroup_threads;
  static constexpr bool transposes_a = false;
  static constexpr bool transposes_b = false;
  static constexpr bool has_empty_tiles = false;

  A a;
  Dense<Element> b;
  int steps;

  GatherLoader(const Product<A>& product, int /*rows*/, int /*columns*/)
      : a(product.a), b(product.b), steps(ceil_div(product.size.depth, stage_depth<Element>)) {}

  __device__ int steps_of(const TileCorner& /*tile*/) const { return steps; }

  template <int Rows, int Columns, class Ring>
  __device__ void load_tile(Ring& ring, unsigned& position, const TileCorner& tile) const {
    const int thread = threadIdx.x % threads;
    const Gatherer<Rows, threads, A> a_rows(a, tile.batch, tile.row, thread);
    const Gatherer<Columns, threads, Dense<Element>> b_rows(b, tile.batch, tile.column, thread);
    for (int step = 0; step < steps; ++step, ++position) {
      auto& stage = ring.wait_until_empty(position);
      a_rows.template copy_elements</*Rounds=*/true>(stage.a, step);
      b_rows.template copy_elements</*Rounds=*/true>(stage.b, step);
      ptx::fence_for_async_units();
      ptx::mbarrier_arrive(ring.full_barrier(position));
    }
  }
};

}  // namespace warpbook::wgmma
