// The consumer of the wgmma loop for fp32; split.cuh has the idea. B arrives in halves. A arrives
// whole, and passes through registers to be split. While one consumer splits and adds, another has
// the tensor cores.
#pragma once

#include "kernels/gemm/split.cuh"
#include "kernels/gemm/wgmma_descriptor.cuh"
#include "kernels/gemm/wgmma_epilogue.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace warpbook::wgmma {

/// sums = one step of the consumer's 64 rows. The stage holds B's high rows, and then its low ones.
template <int Fragments, class Stage>
__device__ __forceinline__ void multiply_split_step(float (&sums)[Fragments][4], Stage& stage,
                                                    int first_row) {
  const int lane = threadIdx.x % warp_threads;
  const int warp = threadIdx.x / warp_threads % warpgroup_warps;
  SplitFragment<4> a[slices_per_step];
#pragma unroll
  for (int slice = 0; slice < slices_per_step; ++slice) {
    std::uint32_t words[4];
    ptx::load_matrices(words, &stage.a.chunk(first_row + warp * fragment_rows + lane % 16,
                                             slice * chunks_per_slice + lane / 16));
    a[slice] = split(words);
    ptx::wgmma_hand_over(a[slice].high);
    ptx::wgmma_hand_over(a[slice].low);
  }

  const std::uint64_t b_high = describe_rows(stage.b.chunks[0]);
  const std::uint64_t b_low = describe_rows(stage.b.chunks[Fragments * fragment_columns]);
  ptx::wgmma_begin();
#pragma unroll
  for (int slice = 0; slice < slices_per_step; ++slice) {
    ptx::wgmma_tf32(sums, a[slice].low, b_high + slice * chunks_per_slice, slice > 0);
    ptx::wgmma_tf32(sums, a[slice].high, b_low + slice * chunks_per_slice, true);
  }
#pragma unroll
  for (int slice = 0; slice < slices_per_step; ++slice) {
    ptx::wgmma_tf32(sums, a[slice].high, b_high + slice * chunks_per_slice, true);
  }
  ptx::wgmma_commit();
  ptx::wgmma_wait<0>();
  ptx::wgmma_receive(sums);
}

template <class C, class Loader, class Target>
__device__ __forceinline__ void consume_split(typename C::Shared& shared, int consumer,
                                              const Loader& loader, const Target& destination,
                                              const TileGrid& grid) {
  static_assert(C::slabs == 1, "two sets of sums leave no registers for a second slab");
  constexpr int fragments = C::columns / fragment_columns;
  typename Target::Writer epilogue(destination, shared.boxes[consumer], consumer);
  const int first_row = consumer * slab_rows;
  float partial_sums[fragments][4]{};

  unsigned position = 0;
  for (int index = blockIdx.x; index < grid.count(); index += gridDim.x) {
    float sums[fragments][4]{};
    const int steps = loader.steps_of(grid.corner(index));
    for (int step = 0; step < steps; ++step, ++position) {
      multiply_split_step(partial_sums, shared.ring.wait_until_full(position), first_row);
      shared.ring.release(position);
#pragma unroll
      for (int i = 0; i < 4 * fragments; ++i) sums[i / 4][i % 4] += partial_sums[i / 4][i % 4];
    }
    const TileCorner tile = grid.corner(index);
    epilogue.store_slab(sums, {tile.batch, tile.row + first_row, tile.column});
  }
  epilogue.finish();
}

}  // namespace warpbook::wgmma
