// The main loop for sm_80 and later. Every warp both copies and multiplies, and few warps fit in a
// multiprocessor, so each hides its own latencies. It works at three distances at once:
//
//   cp.async    memory → stage        two steps ahead, in shares between the mmas
//   ldmatrix    stage → registers     one slice ahead, also from one step into the next
//   mma.sync    registers → sums
#pragma once

#include <algorithm>

#include "kernels/gemm/mma_copier.cuh"
#include "kernels/gemm/mma_epilogue.cuh"
#include "kernels/gemm/mma_warp_tile.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/instruction_set.cuh"

namespace warpbook::mma {

inline constexpr int stages = 3;
inline constexpr int lead = stages - 1;  // the steps by which the copies run ahead
inline constexpr int consumer_gpu_shared_bytes = 99 << 10;  // which every tile must fit in

/// What the operands and the output allow, which is known only once their addresses are.
struct FastPaths {
  bool is_pipelined, a_has_chunks, b_has_chunks;
  Epilogue epilogue;
};

template <class Sums, class Stage, class CopierA, class CopierB>
__device__ __forceinline__ void multiply_pipelined(Sums& mine, Stage* ring, CopierA& a, CopierB& b,
                                                   int steps) {
  const auto aim = [&](int step) {
    a.aim(step);
    b.aim(step);
  };
  const auto start_share = [&](int stage, int share) {
    a.start_share(ring[stage].a, share);
    b.start_share(ring[stage].b, share);
  };

  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
#pragma unroll 1
  for (int step = 0; step < lead; ++step) {
    if (step < steps) {
      aim(step);
#pragma unroll
      for (int share = 0; share < shares; ++share) start_share(step, share);
    }
    ptx::copy_async_commit();  // even if empty, so that the wait's count stays right
  }

  // Each slice is multiplied while the next is loaded, so a step begins with the last slice of the
  // one before it. The first step has none, and multiplies zeros.
  int stage = 0;
  int free_stage = stages - 1;
  const auto take_step = [&](const auto& before_slice) {
    ptx::copy_async_wait<lead - 1>();
    __syncthreads();  // this step has landed, and everyone is done with the stage before it
#pragma unroll
    for (int slice = 0; slice < slices_per_step; ++slice) {
      before_slice(slice);
      mine.multiply_and_load(ring[stage], slice);
    }
    ptx::copy_async_commit();
    free_stage = stage;
    stage = stage == stages - 1 ? 0 : stage + 1;
  };

  // Two loops rather than an `if`, since the compiler interleaves nothing across a branch.
#pragma unroll 1
  for (int ahead = lead; ahead < steps; ++ahead) {
    aim(ahead);
    take_step([&](int slice) { start_share(free_stage, slice); });
  }
#pragma unroll 1
  for (int left = min(steps, lead); left > 0; --left) take_step([](int /*slice*/) {});
  mine.multiply();
}

/// For an operand that comes an element at a time. That takes so long that nothing else matters.
template <int Threads, class Sums, class A, class T, int Rows, int Columns>
__device__ __forceinline__ void multiply_gathered(Sums& mine, ProductStage<T, Rows, Columns>& stage,
                                                  const Product<A>& product, const TileCorner& tile,
                                                  const FastPaths& fast) {
  const Gatherer<Rows, Threads, A> a(product.a, tile.batch, tile.row, threadIdx.x);
  const Gatherer<Columns, Threads, Dense<T>, DealtColumns<T>> b(product.b, tile.batch, tile.column,
                                                                threadIdx.x);
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  for (int step = 0; step < ceil_div(product.size.depth, stage_depth<T>); ++step) {
    b.fill(stage.b, step, fast.b_has_chunks);
    a.fill(stage.a, step, fast.a_has_chunks);
    ptx::copy_async_commit();
    ptx::copy_async_wait<0>();
    __syncthreads();
#pragma unroll 1
    for (int slice = 0; slice < slices_per_step; ++slice) {
      mine.load(stage, slice);
      mine.multiply();
    }
    __syncthreads();
  }
}

/// As many as leave each thread registers for its sums and its fragments.
constexpr int resident_blocks(int rows, int columns, bool split) {
  const int sums = rows * columns;
  return split || sums > 128 * 64 ? 2 : sums > 64 * 64 ? 3 : 4;
}

template <int Rows, int Columns, int Warps, bool Split, class A>
__global__ void __launch_bounds__(Warps* warp_threads, resident_blocks(Rows, Columns, Split))
    kernel(const __grid_constant__ Product<A> product, const TileGrid grid, const FastPaths fast) {
  if constexpr (ptx::has_mma) {
    using T = typename A::Element;
    constexpr int threads = Warps * warp_threads;
    auto* const ring = dynamic_shared_memory<ProductStage<T, Rows, Columns>>();
    const TileCorner tile = grid.corner(blockIdx.x);
    WarpTile<T, Rows, Columns, Warps, Split> mine;

    if (fast.is_pipelined) {
      Copier<Rows, threads, A> a(product.a, tile.batch, tile.row);
      Copier<Columns, threads, Dense<T>, DealtColumns<T>> b(product.b, tile.batch, tile.column);
      multiply_pipelined(mine, ring, a, b, ceil_div(product.size.depth, stage_depth<T>));
    } else {
      multiply_gathered<threads>(mine, *ring, product, tile, fast);
    }
    store<threads, Rows, Columns>(mine, fast.epilogue, product.output, tile);
  }
}

template <int Rows, int Columns, int Warps, bool Split, class A>
void run_product(const Product<A>& product, const Device& device, cudaStream_t stream) {
  using T = typename A::Element;
  using Stage = ProductStage<T, Rows, Columns>;
  static_assert(stages * sizeof(Stage) <= consumer_gpu_shared_bytes);
  const FastPaths fast{.is_pipelined = InChunks<A>::can_read(product.a, product.size.batch) &&
                                       InChunks<Dense<T>>::can_read(product.b, product.size.batch),
                       .a_has_chunks = product.a.has_whole_chunks(),
                       .b_has_chunks = product.b.has_whole_chunks(),
                       .epilogue = epilogue_for(product.output)};

  // A shallow product needs fewer stages, which may leave room for another block.
  const int steps = ceil_div(product.size.depth, stage_depth<T>);
  const int used_stages = fast.is_pipelined ? std::clamp(steps, 1, stages) : 1;
  const int shared_bytes =
      std::max(used_stages * sizeof(Stage), shared_bytes_for<T, Rows, Columns>(fast.epilogue));

  // Blocks that start early crowd into whichever multiprocessors are free first. That is harmless
  // only if the grid would have filled them anyway.
  const TileGrid grid(product.size, Rows, Columns);
  const int room =
      std::min(resident_blocks(Rows, Columns, Split), device.shared_bytes_per_block / shared_bytes);
  const bool starts_early = ceil_div(grid.count(), device.multiprocessors) >= room;

  launch(kernel<Rows, Columns, Warps, Split, A>,
         {dim3(grid.count()), Warps * warp_threads, static_cast<std::size_t>(shared_bytes),
          starts_early},
         device, stream, product, grid, fast);
}

}  // namespace warpbook::mma
