// Split-K, for products with too few tiles to fill the GPU. The blocks of a cluster each take a
// share of one tile's depth. They can read each other's shared memory, so their sums need no
// workspace and no second kernel, and are always added in the same order.
//
//              depth ──────────────────────────────▶
//   multiply   │  block 0  │  block 1  │  block 2  │     each makes a whole tile of partial sums
//   add up     every block takes a third of the tile, from all three
#pragma once

#include "kernels/gemm/wgmma_loop.cuh"
#include "kernels/ptx/cluster.cuh"

namespace warpbook::wgmma {

inline constexpr int most_cluster_blocks = 8;

template <class T, int Rows, int Columns>
struct ClusterConfig {
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int slabs = 1;
  static constexpr int consumer_threads = Rows / slab_rows * warpgroup_threads;
  static constexpr int threads = consumer_threads + warp_threads;

  // With the small tile two blocks fit on a multiprocessor, which makes clusters easier to place.
  using Stage = ProductStage<T, Rows, Columns>;
  static constexpr int stages = 6;
  using Shared = Ring<Stage, stages>;

  using Sums = float[slabs][Columns / fragment_columns][4];
  /// The padding keeps a fragment's rows in different banks.
  using PartialSums = float[Rows][Columns + fragment_columns];
};

template <class C, class Loader>
__device__ __forceinline__ void multiply_share(typename C::Shared& ring, int steps) {
  const int first_row = uniform_warp() / warpgroup_warps * slab_rows;
  typename C::Sums sums{};
  for (int step = 0; step < steps; ++step) {
    start_step<C, Loader>(sums, ring.wait_until_full(step), first_row, step == 0);
    ptx::wgmma_wait<1>();
    if (step > 0) ring.release(step - 1);
  }
  ptx::wgmma_wait<0>();
  ptx::wgmma_receive(sums[0]);
  ptx::named_barrier_wait(first_epilogue_barrier, C::consumer_threads);  // the stages are free

  auto& partial_sums = ring.template reused_as<typename C::PartialSums>();
  const int row = threadIdx.x / warp_threads * fragment_rows + row_in_fragment();
#pragma unroll
  for (int j = 0; j < C::columns / fragment_columns; ++j) {
    const int column = j * fragment_columns + column_in_fragment();
    reinterpret_cast<float2&>(partial_sums[row][column]) = {sums[0][j][0], sums[0][j][1]};
    reinterpret_cast<float2&>(partial_sums[row + 8][column]) = {sums[0][j][2], sums[0][j][3]};
  }
}

/// A thread takes four columns at a time, and its neighbours what lies next to those in the output.
template <class C, class Target>
__device__ __forceinline__ void add_up_shares(const typename C::PartialSums& partial_sums,
                                              const Target& output, const TileCorner& tile) {
  constexpr unsigned quads_per_row = C::columns / 4;
  const bool is_row_major = output.column_stride == 1;
  for (unsigned quad = blockIdx.y * C::threads + threadIdx.x; quad < C::rows * quads_per_row;
       quad += gridDim.y * C::threads) {
    const int row = is_row_major ? quad / quads_per_row : quad % C::rows;
    const int column = 4 * (is_row_major ? quad % quads_per_row : quad / C::rows);
    if (tile.row + row >= output.rows || tile.column + column >= output.columns) continue;

    float4 shares[most_cluster_blocks]{};
#pragma unroll
    for (unsigned block = 0; block < most_cluster_blocks; ++block) {
      if (block < gridDim.y)
        shares[block] = ptx::load_from_block(&partial_sums[row][column], block);
    }
    float totals[4]{};
#pragma unroll
    for (const float4& share : shares) {
      totals[0] += share.x;
      totals[1] += share.y;
      totals[2] += share.z;
      totals[3] += share.w;
    }
    output.template store<4>(output.row_start(tile.batch, tile.row + row), tile.batch,
                             tile.column + column, totals);
  }
}

/// blockIdx.x picks the tile, and blockIdx.y the share. A Target is shaped like Output.
template <class C, class Loader, class Target>
__global__ void __launch_bounds__(C::threads)
    cluster_kernel(const __grid_constant__ Loader loader, const __grid_constant__ Target output,
                   const TileGrid grid) {
  if constexpr (ptx::has_wgmma) {
    auto& ring = *dynamic_shared_memory<typename C::Shared>();
    const TileCorner tile = grid.corner(blockIdx.x);
    const int steps = loader.steps_of(tile);
    const int first_step = steps * blockIdx.y / gridDim.y;
    const int end_step = steps * (blockIdx.y + 1) / gridDim.y;
    const bool is_producer = uniform_warp() == C::consumer_threads / warp_threads;
    if (threadIdx.x == 0) ring.init(Loader::threads, C::consumer_threads / warp_threads);
    if (is_producer && ptx::is_elected()) loader.prefetch(tile, first_step, end_step);
    __syncthreads();
    ptx::wait_for_previous_grid();

    if (!is_producer) {
      multiply_share<C, Loader>(ring, end_step - first_step);
    } else if (ptx::is_elected()) {
      unsigned position = 0;
      loader.template load_steps<C::columns>(ring, position, tile, first_step, end_step);
    }
    __syncwarp();
    ptx::let_next_grid_start();
    ptx::cluster_arrive_for_shared();
    ptx::cluster_wait();
    add_up_shares<C>(ring.template reused_as<typename C::PartialSums>(), output, tile);
    ptx::cluster_arrive_for_shared();  // no block may leave while another still reads its sums
    ptx::cluster_wait();
  }
}

template <class C, class Loader, class Target>
void launch_clusters(const Loader& loader, const Target& output, const TileGrid& grid,
                     int cluster_blocks, const Device& device, cudaStream_t stream) {
  const LaunchShape shape{dim3(grid.count(), cluster_blocks), C::threads,
                          sizeof(typename C::Shared), /*starts_early=*/true, cluster_blocks};
  launch(cluster_kernel<C, Loader, Target>, shape, device, stream, loader, output, grid);
}

template <int Rows, int Columns, class A>
void run_in_clusters(const Product<A>& product, int cluster_blocks, const Device& device,
                     cudaStream_t stream) {
  if (!TmaLoader<A>::can_load(product)) return run_gathered(product, device, stream);
  using C = ClusterConfig<typename A::Element, Rows, Columns>;
  const TileGrid grid(product.size, Rows, Columns, order_for(product.size));
  launch_clusters<C>(TmaLoader<A>(product, Rows, Columns), product.output, grid, cluster_blocks,
                     device, stream);
}

}  // namespace warpbook::wgmma
