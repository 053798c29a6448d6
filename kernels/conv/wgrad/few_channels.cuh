// The weights' gradient of first layers. With three channels, TMA would bring a square of mostly
// zeros for every tap. Instead a tile's pixels are staged just once, in the lines that the forward
// pass uses, and wgmma reads each tap's share of them in place.
//
// A chunk of the halo is one or two taps of one output pixel, and the next chunk is the same taps
// of the next pixel. That is a transposed operand without a swizzle. One instruction takes a row of
// 16 pixels as its depth, and as its columns that chunk of each of 8 filter rows.
//
//   four teams      each fills its own stage of the ring with a tile: dy, and the halo of x
//   two consumers   each sums two chunks of the filter's width, over all the block's tiles
#pragma once

#include "kernels/conv/implicit_gemm/few_channels/lines.cuh"
#include "kernels/gemm/wgmma_descriptor.cuh"
#include "kernels/gemm/wgmma_ring.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace warpbook::wgrad::first_layer {

using few_channels::Lines;
using few_channels::team_threads;

inline constexpr int tile_side = 16;  // in output pixels: a row is one slice of the depth
inline constexpr int tile_pixels = tile_side * tile_side;
inline constexpr int most_filter_rows = 8;
inline constexpr int teams = 4;
inline constexpr int consumers = 2;
inline constexpr int consumer_chunks = 2;
inline constexpr int block_chunks = consumers * consumer_chunks;
inline constexpr int threads = (teams + consumers) * team_threads;
inline constexpr int most_halo_chunks = 1008;  // with more, the loads of x would have too little L1

// Each warpgroup starts with 80: 4 · 72 + 2 · 96 = 6 · 80.
inline constexpr int team_registers = 72;
inline constexpr int consumer_registers = 96;

template <class T>
struct Stage {
  SwizzledRows<T, tile_pixels> dy;
  Vector<T, chunk_elements<T>> halo[most_halo_chunks];
};
template <class T>
using Ring = wgmma::Ring<Stage<T>, teams>;

struct Geometry : few_channels::Staging {
  Lines lines;
  TileGrid grid;  // of one output plane for each image
  int out_height, out_width;
  int halo_chunks;  // with those that the spare filter rows read
};

// blockIdx.x picks the filters, blockIdx.y the part, and blockIdx.z the chunks of the width.

__device__ inline int tile_index(int position) {
  return blockIdx.y + position * gridDim.y;
}

/// A tile that would hang over the edge moves back, and takes dy as zero where it overlaps the one
/// before. Hanging over, its zeros could meet an Inf at a tap that never reads it.
__device__ inline TileCorner moved_inside(const TileCorner& tile, const Geometry& geometry) {
  return {tile.batch, min(tile.row, geometry.out_height - tile_side),
          min(tile.column, geometry.out_width - tile_side)};
}

/// A thread takes one chunk of one column of pixels.
template <class T>
__device__ __forceinline__ void start_dy(Stage<T>& stage, const T* dy, const Geometry& geometry,
                                         const TileCorner& tile) {
  const TileCorner moved = moved_inside(tile, geometry);
  const int filters = geometry.shape.filters;
  const int chunk = threadIdx.x % chunks_per_row;
  const int col = threadIdx.x % team_threads / chunks_per_row;
  const int filter = first_filter() + chunk * chunk_elements<T>;
  const int first_row =
      filter < filters && moved.column + col >= tile.column ? tile.row - moved.row : tile_side;
  const std::int64_t pixel =
      (tile.batch * geometry.out_height + moved.row) * geometry.out_width + moved.column + col;
  const T* source = dy + pixel * filters + min(filter, filters - chunk_elements<T>);
  auto* const target = &stage.dy.chunk(col, chunk);
#pragma unroll
  for (int row = 0; row < tile_side; ++row, source += std::int64_t{geometry.out_width} * filters)
    ptx::copy_async(target + row * tile_side * chunks_per_row, source, row >= first_row);
  ptx::copy_async_commit();
}

template <class T>
__device__ __forceinline__ void fill_stages(Ring<T>& ring, int team, const T* x, const T* dy,
                                            const Geometry& geometry) {
  const Lines& lines = geometry.lines;
  for (int position = team; tile_index(position) < geometry.grid.count(); position += teams) {
    const TileCorner tile = geometry.grid.corner(tile_index(position));
    const TileCorner moved = moved_inside(tile, geometry);
    few_channels::prefetch_halo(geometry, x, moved);
    Stage<T>& stage = ring.wait_until_empty(position);
    if (position == team) {  // spare channels and rows are never written
      for (int i = threadIdx.x % team_threads; i < geometry.halo_chunks; i += team_threads)
        stage.halo[i] = {};
      ptx::named_barrier_wait(1 + team, team_threads);
    }
    start_dy(stage, dy, geometry, tile);
    few_channels::stage_halo<false>(
        geometry, x, moved, lines.row_chunks() * chunk_elements<T>, [&](int col, int channel) {
          const auto [chunk, element] = few_channels::chunk_of<T>(col, channel, lines);
          return &stage.halo[lines.place_in_halo(chunk)].values[element];
        });
    ptx::copy_async_wait<0>();
    ptx::fence_for_async_units();
    ptx::mbarrier_arrive(ring.full_barrier(position));
  }
}

using Sums = float[consumer_chunks][most_filter_rows][4];

/// Chunks past the filter's last repeat it.
template <class T>
__device__ __forceinline__ void multiply_stages(Sums& sums, Ring<T>& ring, int first_chunk,
                                                const Geometry& geometry) {
  using Dy = wgmma::Staged</*IsTransposed=*/true>;
  const Lines& lines = geometry.lines;
  const unsigned between_rows = geometry.shape.stride.h * lines.row_chunks();
  std::uint32_t starts[consumer_chunks];
#pragma unroll
  for (int i = 0; i < consumer_chunks; ++i) {
    const int place = lines.place_in_halo(min(first_chunk + i, lines.filter_chunks - 1));
    starts[i] = wgmma::chunks_at(place, place + tile_side / 2);
  }

  for (int position = 0; tile_index(position) < geometry.grid.count(); ++position) {
    Stage<T>& stage = ring.wait_until_full(position);
    const std::uint64_t a = Dy::describe(stage.dy.chunks);
    const std::uint64_t b =
        wgmma::describe_chunks(stage.halo, geometry.shape.dilation.h * lines.row_chunks());
    ptx::wgmma_begin();
#pragma unroll
    for (int row = 0; row < tile_side; ++row) {
#pragma unroll
      for (int i = 0; i < consumer_chunks; ++i) {
        ptx::wgmma<T, most_filter_rows, true, true>(sums[i], a + row * Dy::between_slices,
                                                    b + (starts[i] + row * between_rows),
                                                    position > 0 || row > 0);
      }
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<0>();  // the other consumer keeps the tensor cores busy
    ring.release(position);
  }
}

/// A part's sums are filters × filter rows × chunks × 8.
__device__ __forceinline__ void store_sums(Sums& sums, float* all_parts, int first_chunk,
                                           const Geometry& geometry) {
  const ConvShape& shape = geometry.shape;
  const int row_floats = geometry.lines.filter_chunks * fragment_columns;
  const int warp = threadIdx.x / warp_threads % wgmma::warpgroup_warps;
#pragma unroll
  for (int i = 0; i < consumer_chunks; ++i) {
    ptx::wgmma_receive(sums[i]);
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      const int filter = first_filter() + warp * fragment_rows + row_in_fragment() + 8 * lower;
      if (filter >= shape.filters || first_chunk + i >= geometry.lines.filter_chunks) continue;
      float* const top =
          all_parts +
          (std::int64_t{blockIdx.y} * shape.filters + filter) * shape.filter_height * row_floats +
          (first_chunk + i) * fragment_columns + column_in_fragment();
#pragma unroll
      for (int row = 0; row < most_filter_rows; ++row) {
        if (row < shape.filter_height)
          __stwb(reinterpret_cast<float2*>(top + row * row_floats),
                 {sums[i][row][2 * lower], sums[i][row][2 * lower + 1]});
      }
    }
  }
}

template <class T>
__global__ void __launch_bounds__(threads, 1)
    kernel(const __grid_constant__ Geometry geometry, const T* x, const T* dy, float* all_parts) {
  if constexpr (ptx::has_wgmma) {
    auto& ring = *dynamic_shared_memory<Ring<T>>();
    const int warpgroup = wgmma::uniform_warp() / wgmma::warpgroup_warps;
    if (threadIdx.x == 0) ring.init(team_threads, consumers * wgmma::warpgroup_warps);
    __syncthreads();
    ptx::wait_for_previous_grid();
    ptx::let_next_grid_start();

    if (warpgroup >= consumers) {
      ptx::give_up_registers<team_registers>();
      fill_stages(ring, warpgroup - consumers, x, dy, geometry);
    } else {
      ptx::take_registers<consumer_registers>();
      const int first_chunk = blockIdx.z * block_chunks + warpgroup * consumer_chunks;
      Sums sums{};
      multiply_stages(sums, ring, first_chunk, geometry);
      store_sums(sums, all_parts, first_chunk, geometry);
    }
  }
}

}  // namespace warpbook::wgrad::first_layer
