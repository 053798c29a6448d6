// The main loop for Hopper. One block stays on each multiprocessor and works through many tiles.
// Its warpgroups specialise: a producer keeps a ring of stages full, and consumers multiply. The
// producer runs ahead into the next tile while the consumers are still storing this one.
#pragma once

#include <algorithm>

#include "kernels/gemm/wgmma_descriptor.cuh"
#include "kernels/gemm/wgmma_epilogue.cuh"
#include "kernels/gemm/wgmma_loaders.cuh"
#include "kernels/gemm/wgmma_split.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace warpbook::wgmma {

inline constexpr int hopper_shared_bytes = 227 << 10;
inline constexpr int most_stages = 8;  // more would hide no more latency

// 65,536 registers give 384 threads 168 each: too few for a large tile's sums and their addresses,
// and far more than the producer needs. So they trade: 40 + 2 · 232 = 3 · 168.
inline constexpr int producer_registers = 40;
inline constexpr int consumer_registers = 232;

/// Everything that follows from a row of the tile table.
template <class T, int Rows, int Columns, int Consumers, bool InTurns, bool Split = false>
struct Config {
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int consumers = Consumers;
  static constexpr bool in_turns = InTurns;
  static constexpr bool split = Split;
  static constexpr int threads = (Consumers + 1) * warpgroup_threads;
  static constexpr int consumers_per_tile = InTurns ? 1 : Consumers;
  static constexpr int slabs = Rows / consumers_per_tile / slab_rows;  // for each consumer

  static constexpr bool trades_registers = Consumers > 1 &&
                                           slabs* Columns / 2 * (Split ? 2 : 1) > 96;

  // As many stages as fit beside the epilogue's boxes and a KiB for the barriers.
  using Stage = ProductStage<T, Rows, Columns*(Split ? 2 : 1)>;
  static constexpr int stage_room =
      hopper_shared_bytes - 1024 - Consumers * 2 * sizeof(OutputBox<T>);
  static constexpr int stages = std::min<int>(most_stages, stage_room / sizeof(Stage));

  struct Shared {
    OutputBox<T> boxes[Consumers][2];
    Ring<Stage, stages> ring;
  };
  using Sums = float[slabs][Columns / fragment_columns][4];

  static_assert(!(InTurns || trades_registers) || Consumers == 2);
};

/// Starts the products of one step. They run in the background.
template <class C, class Loader>
__device__ __forceinline__ void start_step(typename C::Sums& sums, typename C::Stage& stage,
                                           int first_row, bool is_first_step) {
  using A = Staged<Loader::transposes_a>;
  using B = Staged<Loader::transposes_b>;
  const std::uint64_t a = A::describe(stage.a.chunks[first_row]);
  const std::uint64_t b = B::describe(stage.b.chunks[0]);
  ptx::wgmma_begin();
#pragma unroll
  for (int slice = 0; slice < slices_per_step; ++slice) {
#pragma unroll
    for (int slab = 0; slab < C::slabs; ++slab) {
      const int down = slab * slab_rows * chunks_per_row;
      ptx::wgmma<typename C::Element, C::columns / fragment_columns, Loader::transposes_a,
                 Loader::transposes_b>(sums[slab], a + down + slice * A::between_slices,
                                       b + slice * B::between_slices, !is_first_step || slice > 0);
    }
  }
  ptx::wgmma_commit();
}

template <class C, class Loader, class Target, class Grid>
__device__ __forceinline__ void consume(typename C::Shared& shared, int consumer,
                                        const Loader& loader, const Target& destination,
                                        const Grid& grid) {
  typename Target::Writer epilogue(destination, shared.boxes[consumer], consumer);
  const int first_row = C::in_turns ? 0 : consumer * C::slabs * slab_rows;
  const int blocks = gridDim.x;
  typename C::Sums sums{};

  unsigned position = 0;
  for (int index = blockIdx.x + (C::in_turns ? consumer * blocks : 0); index < grid.count();
       index += C::in_turns ? 2 * blocks : blocks) {
    if constexpr (std::is_same_v<Target, Destination<typename C::Element>>) {
      const TileCorner next = grid.corner(index);
      epilogue.template expect<C::slabs * slab_rows, C::columns>(
          {next.batch, next.row + first_row, next.column});
    }
    if (C::in_turns && index >= blocks) {  // the other consumer has the tile before
      position += loader.steps_of(grid.corner(index - blocks));
      wait_for_turn(consumer);
    }

    const int steps = loader.steps_of(grid.corner(index));
    for (int step = 0; step < steps; ++step, ++position) {
      start_step<C, Loader>(sums, shared.ring.wait_until_full(position), first_row, step == 0);
      ptx::wgmma_wait<1>();  // the step before has ended; this one keeps the tensor cores busy
      if (step > 0) shared.ring.release(position - 1);
    }
    if (C::in_turns && index + blocks < grid.count()) pass_turn(consumer);
    const TileCorner tile = grid.corner(index);
    ptx::wgmma_wait<0>();
    const bool is_empty = Loader::has_empty_tiles && steps == 0;
    if (!is_empty) shared.ring.release(position - 1);

#pragma unroll
    for (int slab = 0; slab < C::slabs; ++slab) {
      ptx::wgmma_receive(sums[slab]);
      if (is_empty) {
#pragma unroll
        for (int i = 0; i < C::columns / 2; ++i) sums[slab][i / 4][i % 4] = 0;
      }
      epilogue.store_slab(sums[slab],
                          {tile.batch, tile.row + first_row + slab * slab_rows, tile.column});
    }
  }
  epilogue.finish();
}

/// A Loader is shaped like TmaLoader. It says which operands it stages transposed, how many steps
/// each tile has, and whether that may be none. A Target is shaped like Destination, and a Grid
/// like TileGrid.
template <class C, class Loader, class Target = Destination<typename C::Element>,
          class Grid = TileGrid>
__global__ void __launch_bounds__(C::threads, 1)
    kernel(const __grid_constant__ Loader loader, const __grid_constant__ Target destination,
           const Grid grid) {
  if constexpr (ptx::has_wgmma) {
    auto& shared = *dynamic_shared_memory<typename C::Shared>();
    const int warp = uniform_warp();
    const int warpgroup = warp / warpgroup_warps;
    const bool is_tma_warp = warp == C::consumers * warpgroup_warps;
    if (threadIdx.x == 0) {
      destination.prefetch();
      shared.ring.init(Loader::threads, C::consumers_per_tile * warpgroup_warps);
    }
    if constexpr (Loader::by_tma) {
      if (is_tma_warp && ptx::is_elected()) {
        const TileCorner tile = grid.corner(blockIdx.x);
        loader.prefetch(tile, 0, loader.steps_of(tile));
      }
    }
    __syncthreads();
    ptx::wait_for_previous_grid();  // all of the above overlapped its end
    ptx::let_next_grid_start();

    if (warpgroup == C::consumers) {
      if constexpr (C::trades_registers) ptx::give_up_registers<producer_registers>();
      if (!Loader::by_tma || (is_tma_warp && ptx::is_elected())) {
        unsigned position = 0;
        for (int index = blockIdx.x; index < grid.count(); index += gridDim.x) {
          loader.template load_tile<C::rows, C::columns>(shared.ring, position, grid.corner(index));
        }
      }
    } else {
      if constexpr (C::trades_registers) ptx::take_registers<consumer_registers>();
      if constexpr (C::split) {
        consume_split<C>(shared, warpgroup, loader, destination, grid);
      } else {
        consume<C>(shared, warpgroup, loader, destination, grid);
      }
    }
  }
}

template <class C, class Loader, class Target, class Grid>
void launch_loop(const Loader& loader, const Target& destination, const Grid& grid, int blocks,
                 const Device& device, cudaStream_t stream) {
  const LaunchShape shape{dim3(blocks), C::threads, sizeof(typename C::Shared),
                          /*starts_early=*/true};
  launch(kernel<C, Loader, Target, Grid>, shape, device, stream, loader, destination, grid);
}

template <class C, class Loader, class A>
void run_with(const Product<A>& product, const Device& device, cudaStream_t stream) {
  const TileGrid grid(product.size, C::rows, C::columns,
                      product.has_one_b ? TileOrder::along_rows : order_for(product.size));
  int blocks = std::min(grid.count(), device.multiprocessors);
  Loader loader(product, C::rows, C::columns);
  if constexpr (Loader::by_tma) blocks = loader.keep_b(C::stages, grid, blocks);
  launch_loop<C>(loader, Destination<typename A::Element>(product.output, product.size.batch), grid,
                 blocks, device, stream);
}

template <class A>
void run_gathered(const Product<A>& product, const Device& device, cudaStream_t stream) {
  constexpr Tile tile = wgmma_gather_tile;
  using C = Config<typename A::Element, tile.rows, tile.columns, tile.workers, tile.in_turns>;
  run_with<C, GatherLoader<A>>(product, device, stream);
}

template <int Rows, int Columns, int Consumers, bool InTurns, class A>
void run_product(const Product<A>& product, const Device& device, cudaStream_t stream) {
  // A plan cannot know how the pointers that it will be given are aligned.
  if (!TmaLoader<A>::can_load(product)) return run_gathered(product, device, stream);
  using C = Config<typename A::Element, Rows, Columns, Consumers, InTurns>;
  run_with<C, TmaLoader<A>>(product, device, stream);
}

template <int Rows, int Columns, int Consumers, class A>
void run_split(const Product<A>& product, const Device& device, cudaStream_t stream) {
  using C = Config<float, Rows, Columns, Consumers, /*InTurns=*/false, /*Split=*/true>;
  run_with<C, TmaLoader<A, /*Split=*/true>>(product, device, stream);
}

}  // namespace warpbook::wgmma
