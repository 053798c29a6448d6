// First layers on wgmma, which reads the halo by itself, as in halo.cuh: no lane touches an
// operand. lines.cuh draws how the pixels lie.
//
// A spare tap in a chunk meets a real pixel with its zero weights, so a sum that is NaN is made
// again.
#pragma once

#include "kernels/conv/implicit_gemm/few_channels/lines.cuh"
#include "kernels/conv/implicit_gemm/patch_epilogue.cuh"
#include "kernels/conv/plain_sum.cuh"
#include "kernels/gemm/wgmma_descriptor.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace warpbook::few_channels::by_wgmma {

using halo::patch_width;

inline constexpr int patch_height = 16;  // a tile is a few patches side by side
inline constexpr int most_slices = 64;

struct Geometry : Staging {
  Lines lines;
  int patches;
  TileGrid grid;  // of one output plane for each image
  int slices;
  /// What to add to the two descriptors for each slice.
  struct {
    std::uint32_t weights, pixels;
  } slice_offsets[most_slices];
};

template <class T>
using Chunk = Vector<T, chunk_elements<T>>;
template <class T>
using Box = halo::PatchBox<T, patch_height>;
using Sums = float[patch_height][4];

template <class T>
__device__ __forceinline__ void multiply(Sums& sums, const WeightStep<T>* weights,
                                         const Chunk<T>* corner, const Geometry& geometry) {
  const std::uint64_t a = wgmma::describe_rows(weights);
  const std::uint64_t b =
      wgmma::describe_chunks(corner, geometry.shape.stride.h * geometry.lines.row_chunks());
#pragma unroll 2
  for (int slice = 0; slice < geometry.slices; ++slice) {
    const auto offsets = geometry.slice_offsets[slice];
    ptx::wgmma_begin();
    ptx::wgmma<T>(sums, a + offsets.weights, b + offsets.pixels, slice > 0);
    ptx::wgmma_commit();
  }
  ptx::wgmma_wait<0>();
  ptx::wgmma_receive(sums);
}

template <class T>
__device__ __forceinline__ void mend_nans(Sums& sums, const PlainSum<T>& plain_sum,
                                          const TileCorner& patch) {
  float totals[4]{};  // one would make a long chain of additions
#pragma unroll
  for (int i = 0; i < 4 * patch_height; ++i) totals[i % 4] += sums[i / 4][i % 4];
  if (!isnan(totals[0] + totals[1] + totals[2] + totals[3])) return;

  const int lane_filter =
      first_filter() + threadIdx.x / warp_threads % team_warps * fragment_rows + row_in_fragment();
#pragma unroll 1
  for (int i = 0; i < 4 * patch_height; ++i) {
    const OutputPosition out{patch.batch, lane_filter + i % 4 / 2 * 8, patch.row + i / 4,
                             patch.column + static_cast<int>(column_in_fragment()) + i % 2};
    if (out.filter >= plain_sum.shape.filters) continue;
    const float mended = plain_sum.at(out);
#pragma unroll
    for (int j = 0; j < 4 * patch_height; ++j) {  // registers can only be named by constants
      if (j == i && isnan(sums[j / 4][j % 4])) sums[j / 4][j % 4] = mended;
    }
  }
}

/// Dynamic shared memory holds each team's box, then the weights, then each team's halo.
template <class T>
__global__ void __launch_bounds__(most_teams* team_threads, 1)
    kernel(const __grid_constant__ halo::PatchDestination<T> destination,
           const __grid_constant__ Geometry geometry,
           const __grid_constant__ PlainSum<T> operands) {
  if constexpr (ptx::has_wgmma) {
    const Lines& lines = geometry.lines;
    const int teams = blockDim.x / team_threads;
    const int team = wgmma::uniform_warp() / team_warps;
    const int halo_chunks = geometry.halo_height * lines.row_chunks();
    auto* const boxes = dynamic_shared_memory<Box<T>>();
    auto* const weights = reinterpret_cast<WeightStep<T>*>(boxes + teams);
    auto* const halos =
        reinterpret_cast<Chunk<T>*>(weights + ceil_div(geometry.slices, slices_per_step));
    const int first_tile = team * gridDim.y + blockIdx.y;
    const int all_teams = teams * gridDim.y;
    const auto prefetch_tile = [&](int index) {
      if (index < geometry.grid.count())
        prefetch_halo(geometry, operands.input, geometry.grid.corner(index));
    };
    prefetch_weights(geometry, operands.weights);
    prefetch_tile(first_tile);
    clear_shared_memory(weights, halos + teams * halo_chunks);
    ptx::wait_for_previous_grid();
    ptx::let_next_grid_start();

    const auto depth_of = [&](int tap, int channel) {
      const int width = geometry.shape.filter_width;
      const auto [chunk, element] = chunk_of<T>(tap % width, channel, lines);
      return DepthPlace{
          static_cast<unsigned>(tap / width * lines.filter_chunks + lines.place_in_filter(chunk)),
          element};
    };
    stage_weights<false>(weights, geometry, operands.weights, depth_of,
                         [](unsigned filter) { return filter; });
    ptx::fence_for_async_units();
    __syncthreads();

    Chunk<T>* const my_halo = halos + team * halo_chunks;
    const auto top_of = [&](int col, int channel) {
      const auto [chunk, element] = chunk_of<T>(col, channel, lines);
      return &my_halo[lines.place_in_halo(chunk)].values[element];
    };
    const halo::PatchEpilogue<T, patch_height> epilogue(destination, boxes[team], team);
    for (int index = first_tile; index < geometry.grid.count(); index += all_teams) {
      TileCorner patch = geometry.grid.corner(index);
      stage_halo<false>(geometry, operands.input, patch, lines.row_chunks() * chunk_elements<T>,
                        top_of);
      ptx::fence_for_async_units();
      epilogue.meet();
      prefetch_tile(index + all_teams);
      Sums sums{};
      // Each store waits for the whole team, so after the last the halo is free.
      for (int i = 0; i < geometry.patches; ++i, patch.column += patch_width) {
        multiply<T>(sums, weights, my_halo + i * patch_width, geometry);
        mend_nans(sums, operands, patch);
        epilogue.store(sums, patch);
      }
    }
    epilogue.finish();
  }
}

}  // namespace warpbook::few_channels::by_wgmma
