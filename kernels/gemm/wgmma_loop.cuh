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

  static constexpr bool trades_registers = slabs * Columns / 2 * (Split ? 2 : 1) > 96;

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
template <class C, bool TransposesA = false>
__device__ __forceinline__ void start_step(typename C::Sums& sums, typename C::Stage& stage,
                                           int first_row, bool is_first_step) {
  const std::uint64_t a = describe_rows(stage.a.chunks[first_row]);
  const std::uint64_t b = describe_rows(stage.b.chunks[0]);
  ptx::wgmma_begin();
#pragma unroll
  for (int slice = 0; slice < slices_per_step; ++slice) {
#pragma unroll
    for (int slab = 0; slab < C::slabs; ++slab) {
      const int along = slice * chunks_per_slice;
      const int down = slab * slab_rows * chunks_per_row;
      // Transposed, each of a slice's 16 places along the depth is a whole row.
      const int along_a = TransposesA ? slice * 16 * chunks_per_row : along;
      ptx::wgmma<typename C::Element, C::columns / fragment_columns, TransposesA>(
          sums[slab], a + down + along_a, b + along, !is_first_step || slice > 0);
    }
  }
  ptx::wgmma_commit();
}

template <class C, bool TransposesA>
__device__ __forceinline__ void consume(typename C::Shared& shared, int consumer, int steps,
                                        const Destination<typename C::Element>& destination,
                                        const TileGrid& grid) {
  Epilogue<typename C::Element> epilogue(destination, shared.boxes[consumer], consumer);
  const int first_row = C::in_turns ? 0 : consumer * C::slabs * slab_rows;
  typename C::Sums sums{};

  // `turn` counts the block's tiles.
  for (int turn = C::in_turns ? consumer : 0;; turn += C::in_turns ? 2 : 1) {
    const int index = blockIdx.x + turn * gridDim.x;
    if (index >= grid.count()) break;
    if (C::in_turns && turn > 0) wait_for_turn(consumer);

    unsigned position = static_cast<unsigned>(turn) * steps;
    for (int step = 0; step < steps; ++step, ++position) {
      start_step<C, TransposesA>(sums, shared.ring.wait_until_full(position), first_row, step == 0);
      ptx::wgmma_wait<1>();  // the step before has ended; this one keeps the tensor cores busy
      if (step > 0) shared.ring.release(position - 1);
    }
    if (C::in_turns && index + static_cast<int>(gridDim.x) < grid.count()) pass_turn(consumer);
    const TileCorner tile = grid.corner(index);
    ptx::wgmma_wait<0>();
    shared.ring.release(position - 1);

#pragma unroll
    for (int slab = 0; slab < C::slabs; ++slab) {
      ptx::wgmma_receive(sums[slab]);
      epilogue.store_slab(sums[slab],
                          {tile.batch, tile.row + first_row + slab * slab_rows, tile.column});
    }
  }
  epilogue.finish();
}

template <class C, class Loader>
__global__ void __launch_bounds__(C::threads, 1)
    kernel(const __grid_constant__ Loader loader,
           const __grid_constant__ Destination<typename C::Element> destination,
           const TileGrid grid) {
  if constexpr (ptx::has_wgmma) {
    auto& shared = *dynamic_shared_memory<typename C::Shared>();
    const int warp = uniform_warp();
    const int warpgroup = warp / warpgroup_warps;
    const bool is_tma_warp = warp == C::consumers * warpgroup_warps;
    if (threadIdx.x == 0) {
      if (destination.by_tma) ptx::prefetch_tensor_map(destination.map);
      shared.ring.init(Loader::threads, C::consumers_per_tile * warpgroup_warps);
    }
    if constexpr (Loader::by_tma) {
      if (is_tma_warp && ptx::is_elected())
        loader.prefetch(grid.corner(blockIdx.x), 0, loader.steps);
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
        consume_split<C>(shared, warpgroup, loader.steps, destination, grid);
      } else {
        consume<C, Loader::transposes_a>(shared, warpgroup, loader.steps, destination, grid);
      }
    }
  }
}

template <class C, class Loader, class A>
void run_with(const Product<A>& product, const Device& device, cudaStream_t stream) {
  const TileGrid grid(product.size, C::rows, C::columns,
                      product.has_one_b ? TileOrder::along_rows : order_for(product.size));
  int blocks = std::min(grid.count(), device.multiprocessors);
  Loader loader(product, C::rows, C::columns);
  if constexpr (Loader::by_tma) blocks = loader.keep_b(C::stages, grid, blocks);
  const LaunchShape shape{dim3(blocks), C::threads, sizeof(typename C::Shared),
                          /*starts_early=*/true};
  launch(kernel<C, Loader>, shape, device, stream, loader,
         Destination<typename A::Element>(product.output, product.size.batch), grid);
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
