// Implicit GEMM that loads each pixel once. The im2col operand fetches a pixel again for every tap,
// and with few filters to use it on, the tensor cores wait for those loads. Here TMA brings a patch
// of pixels with the halo around it, and a tap is only a different place to start reading.
//
// wgmma reads an operand in runs of 8 rows, with any one distance between them. So a patch is 8
// pixels wide, and the distance is the width of the halo:
//
//     tap (0, 0)              tap (1, 2)
//     ■ ■ ■ ■ ■ ■ ■ ■ · ·     · · · · · · · · · ·
//     ■ ■ ■ ■ ■ ■ ■ ■ · ·     · · ■ ■ ■ ■ ■ ■ ■ ■       each mark is a pixel:
//     · · · · · · · · · ·     · · ■ ■ ■ ■ ■ ■ ■ ■       128 bytes of channels
//     · · · · · · · · · ·     · · · · · · · · · ·
//
// The filters are A and the pixels are B, since only B can be wide, and a wide wgmma reads less
// shared memory for each product. Two consumers take tiles in turns, as in wgmma_loop.cuh.
#pragma once

#include "kernels/conv/implicit_gemm/patch_epilogue.cuh"
#include "kernels/gemm/wgmma_loop.cuh"

namespace warpbook::halo {

using wgmma::Ring;

inline constexpr int consumers = 2;
inline constexpr int threads = (consumers + 1) * warpgroup_threads;
inline constexpr int halo_stages = 2;
inline constexpr int weight_stages = 9;  // a 3 × 3 filter with one step of channels can stay there

template <class T, int PatchHeight>
struct Shared {
  using Weights = SwizzledRows<T, tile_filters>;
  static constexpr int room = wgmma::hopper_shared_bytes - 2 * alignof(Weights) -
                              weight_stages * sizeof(Weights) -
                              consumers * sizeof(PatchBox<T, PatchHeight>);
  static constexpr int most_halo_pixels = room / halo_stages / alignof(Weights) * swizzle_rows;

  PatchBox<T, PatchHeight> boxes[consumers];
  Ring<SwizzledRows<T, most_halo_pixels>, halo_stages> halos;
  Ring<Weights, weight_stages> weights;
};

struct Geometry {
  ConvShape shape;
  TileGrid patches;  // of one output plane for each image
  HeightWidth halo;
  /// All of a block's weights fit in their ring, and are loaded just once.
  bool keeps_weights;
};

struct Maps {
  CUtensorMap input, weights;
};

/// Sends for the block's first halo, and one tap of the weights, while the grid before is ending.
__device__ inline void prefetch(const Geometry& geometry, const Maps& maps) {
  const ConvShape& shape = geometry.shape;
  const TileCorner patch = geometry.patches.corner(blockIdx.y);
  const int tap = blockIdx.y;
  ptx::prefetch_tensor_map(maps.weights);
  if (tap < shape.taps()) ptx::tma_prefetch(maps.weights, tap * shape.channels, first_filter(), 0);
  ptx::tma_prefetch(maps.input, 0, patch.column - shape.padding.w, patch.row - shape.padding.h,
                    patch.batch);
}

template <class T, int PatchHeight>
__device__ __forceinline__ void produce(Shared<T, PatchHeight>& shared, const Geometry& geometry,
                                        const Maps& maps) {
  const ConvShape& shape = geometry.shape;
  unsigned halo_position = 0;
  unsigned weight_position = 0;
  for (int index = blockIdx.y; index < geometry.patches.count(); index += gridDim.y) {
    const TileCorner patch = geometry.patches.corner(index);
    const bool has_weights = geometry.keeps_weights && weight_position > 0;
    for (int channel = 0; channel < shape.channels; channel += stage_depth<T>) {
      auto& halo = shared.halos.wait_until_empty(halo_position);
      std::uint64_t* full = shared.halos.full_barrier(halo_position++);
      ptx::mbarrier_arrive_expecting(full, geometry.halo.h * geometry.halo.w * stage_row_bytes);
      ptx::tma_load(&halo, maps.input, full, channel, patch.column - shape.padding.w,
                    patch.row - shape.padding.h, patch.batch);

      for (int tap = 0; tap < shape.taps() && !has_weights; ++tap) {
        auto& weights = shared.weights.wait_until_empty(weight_position);
        full = shared.weights.full_barrier(weight_position++);
        ptx::mbarrier_arrive_expecting(full, sizeof weights);
        ptx::tma_load(&weights, maps.weights, full, tap * shape.channels + channel, first_filter(),
                      0);
      }
    }
  }
}

/// Starts the products of one tap. They run in the background.
template <class T, int Slices, int PatchHeight>
__device__ __forceinline__ void start_tap(float (&sums)[PatchHeight][4], std::uint64_t weights,
                                          std::uint64_t pixels, bool is_first) {
  ptx::wgmma_begin();
#pragma unroll
  for (int along = 0; along < Slices * chunks_per_slice; along += chunks_per_slice) {
    ptx::wgmma<T>(sums, weights + along, pixels + along, !is_first || along > 0);
  }
  ptx::wgmma_commit();
}

template <class T, int PatchHeight>
__device__ __forceinline__ void consume(Shared<T, PatchHeight>& shared, int consumer,
                                        const Geometry& geometry,
                                        const PatchDestination<T>& destination) {
  const ConvShape& shape = geometry.shape;
  const int halos_per_patch = ceil_div(shape.channels, stage_depth<T>);
  const PatchEpilogue<T, PatchHeight> epilogue(destination, shared.boxes[consumer], consumer);
  float sums[PatchHeight][4]{};

  for (int turn = consumer;; turn += consumers) {
    const int index = blockIdx.y + turn * gridDim.y;
    if (index >= geometry.patches.count()) break;
    if (turn > 0) wgmma::wait_for_turn(consumer);

    unsigned halo_position = static_cast<unsigned>(turn) * halos_per_patch;
    unsigned weight_position = geometry.keeps_weights ? 0 : halo_position * shape.taps();
    for (int channel = 0; channel < shape.channels; channel += stage_depth<T>, ++halo_position) {
      const bool is_half_empty = shape.channels - channel <= stage_depth<T> / 2;
      auto& halo = shared.halos.wait_until_full(halo_position);
      for (int filter_row = 0; filter_row < shape.filter_height; ++filter_row) {
        for (int filter_col = 0; filter_col < shape.filter_width; ++filter_col, ++weight_position) {
          const int corner =
              filter_row * shape.dilation.h * geometry.halo.w + filter_col * shape.dilation.w;
          const bool is_first = channel == 0 && corner == 0;
          const auto weights =
              wgmma::describe_rows(&shared.weights.wait_until_full(weight_position));
          const auto pixels = wgmma::describe_rows(halo.chunks[corner], geometry.halo.w);
          if (is_half_empty) {
            start_tap<T, slices_per_step / 2>(sums, weights, pixels, is_first);
          } else {
            start_tap<T, slices_per_step>(sums, weights, pixels, is_first);
          }
          ptx::wgmma_wait<1>();  // the tap before has ended
          if (!is_first && !geometry.keeps_weights) shared.weights.release(weight_position - 1);
          if (!is_first && corner == 0) shared.halos.release(halo_position - 1);
        }
      }
    }
    if (index + static_cast<int>(gridDim.y) < geometry.patches.count()) wgmma::pass_turn(consumer);
    ptx::wgmma_wait<0>();
    if (!geometry.keeps_weights) shared.weights.release(weight_position - 1);
    shared.halos.release(halo_position - 1);
    ptx::wgmma_receive(sums);
    epilogue.store(sums, geometry.patches.corner(index));
  }
  epilogue.finish();
}

template <class T, int PatchHeight>
__global__ void __launch_bounds__(threads, 1)
    kernel(const __grid_constant__ Maps maps,
           const __grid_constant__ PatchDestination<T> destination,
           const __grid_constant__ Geometry geometry) {
  if constexpr (ptx::has_wgmma) {
    auto& shared = *dynamic_shared_memory<Shared<T, PatchHeight>>();
    const int warp = wgmma::uniform_warp();
    const int warpgroup = warp / wgmma::warpgroup_warps;
    const bool is_tma_warp = warp == consumers * wgmma::warpgroup_warps;
    if (threadIdx.x == 0) {
      if (destination.by_tma) ptx::prefetch_tensor_map(destination.map);
      shared.halos.init(1, wgmma::warpgroup_warps);
      shared.weights.init(1, wgmma::warpgroup_warps);
    }
    if (is_tma_warp && ptx::is_elected()) prefetch(geometry, maps);
    __syncthreads();
    ptx::wait_for_previous_grid();
    ptx::let_next_grid_start();

    if (warpgroup == consumers) {
      ptx::give_up_registers<wgmma::producer_registers>();
      if (is_tma_warp && ptx::is_elected()) produce(shared, geometry, maps);
    } else {
      ptx::take_registers<wgmma::consumer_registers>();
      consume(shared, warpgroup, geometry, destination);
    }
  }
}

}  // namespace warpbook::halo
