// Implicit GEMM for groups of a few channels, each of which would leave a tile mostly empty.
//
// A block takes a run of neighbouring groups, whose channels lie side by side in NHWC. It keeps
// their weights, stages each input pixel of a tile just once, and multiplies straight from those.
// geometry.cuh explains the words.
#pragma once

#include "kernels/conv/implicit_gemm/narrow_groups/multiply.cuh"
#include "kernels/conv/implicit_gemm/narrow_groups/output.cuh"
#include "kernels/conv/implicit_gemm/narrow_groups/staging.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/instruction_set.cuh"

namespace warpbook::narrow_groups {

/// A lane's part of every tile.
struct Share {
  int strip;
  Position place;  // of its first pixel
};

template <int LanePixels>
__device__ __forceinline__ Share my_share(const Geometry& geometry) {
  // The shuffle tells the compiler that all lanes agree. It also keeps it from holding the result
  // in registers through the main loop, which has none to spare.
  const int warp = __shfl_sync(whole_warp, threadIdx.x / warp_threads, 0);
  const auto [strip, warp_in_strip] = geometry.strip_warps.divide(warp);
  const auto [rows, col] =
      geometry.tiles.width.divide(warp_in_strip * warp_threads + threadIdx.x % warp_threads);
  const auto [image, row] = geometry.tiles.lanes_down.divide(rows);
  return {strip, {image, row * LanePixels, col}};
}

/// The index in the output of the pixel at a place, or of one below it; negative if there is none.
__device__ inline int pixel_at(const Geometry& geometry, const Position& corner,
                               const Position& place, int below) {
  const Position at{corner.image + place.image, corner.row + place.row + below,
                    corner.col + place.col};
  const bool exists = place.image < geometry.tiles.images && at.image < geometry.shape.batch &&
                      at.row < geometry.out_height && at.col < geometry.out_width;
  return exists ? (at.image * geometry.out_height + at.row) * geometry.out_width + at.col : -1;
}

template <int LanePixels>
__device__ __forceinline__ void add_biases(Sums (&sums)[LanePixels], const float* biases) {
#pragma unroll
  for (int i = 0; i < strip_fragments; ++i) {
    const auto pair = reinterpret_cast<const Vector<float, 2>&>(
        biases[i * fragment_columns + column_in_fragment()]);
#pragma unroll
    for (int j = 0; j < LanePixels * 8; ++j) sums[j / 8][j / 4 % 2][i][j % 4] += pair.values[j % 2];
  }
}

template <int Sharing, int LanePixels, class T>
__device__ __forceinline__ void finish(Sums (&sums)[LanePixels], const Geometry& geometry,
                                       const Epilogue<T>& epilogue, int tile) {
  const auto [strip, place] = my_share<LanePixels>(geometry);
  const Position corner = corner_of(geometry.tiles, tile);
  const Filters filters = filters_at(geometry, strip * strip_slots + threadIdx.x % 4 * lane_slots);
  bool is_suspect = false;
#pragma unroll
  for (int i = 0; i < LanePixels; ++i) {
    if (geometry.bundles.groups > 1) is_suspect |= has_nan(sums[i]);
    epilogue.template store<Sharing>(sums[i], pixel_at(geometry, corner, place, i), filters);
  }
  if (!__any_sync(whole_warp, is_suspect)) return;
#pragma unroll 1
  for (int i = 0; i < LanePixels; ++i) epilogue.mend(pixel_at(geometry, corner, place, i), filters);
}

/// blockIdx.x picks a run, whose weights the block keeps while it works through its tiles. A warp
/// keeps to one place in them and to one strip, of which `Sharing` fragments are of one bundle.
template <class T, int Sharing, int LanePixels>
__global__ void __launch_bounds__(resident_threads(LanePixels), 1)
    kernel(const __grid_constant__ Geometry geometry, const __grid_constant__ Operands<T> operands,
           const __grid_constant__ Epilogue<T> epilogue) {
  if constexpr (ptx::has_mma) {
    const int slots = geometry.strips * strip_slots;
    float* const biases = dynamic_shared_memory<float>();
    auto* const weights = reinterpret_cast<Chunk<T>*>(biases + slots);
    Chunk<T>* const halos = weights + slots * geometry.weight_pitch;

    const auto [strip, place] = my_share<LanePixels>(geometry);
    const int window = window_at(geometry, place);
    const int first_chunk =
        geometry.bundles.slots.divide(strip * strip_slots).quotient * geometry.bundles.chunks;

    stage_halo(halos, geometry, operands, blockIdx.y);
    ptx::wait_for_previous_grid();  // for the threads that had nothing to stage
    ptx::let_next_grid_start();
    if (operands.weights_have_chunks) {
      copy_weights<Sharing>(weights, geometry, operands);
    } else {
      scatter_weights<Sharing>(weights, geometry, operands);
    }
    if (epilogue.bias) stage_biases<Sharing>(biases, geometry, epilogue.bias);

    int halo = 0;
    for (int tile = blockIdx.y; tile < geometry.tiles.count; tile += gridDim.y) {
      ptx::copy_async_wait<0>();
      __syncthreads();  // this halo has arrived, and the other is free
      const int other_halo = geometry.halo.chunks - halo;
      if (const int next = tile + gridDim.y; next < geometry.tiles.count)
        stage_halo(halos + other_halo, geometry, operands, next);

      if (strip < geometry.strips) {  // any further warps only help to stage
        const Strip<T> staged{halos + halo + first_chunk,
                              weights + strip * strip_slots * geometry.weight_pitch};
        Sums sums[LanePixels]{};
        multiply_pairs<Sharing>(sums, geometry, staged, window);
        if (geometry.steps % 2 != 0) multiply_last<Sharing>(sums, geometry, staged, window);
        if (epilogue.bias) add_biases(sums, biases + strip * strip_slots);
        finish<Sharing>(sums, geometry, epilogue, tile);
      }
      halo = other_halo;
    }
  }
}

}  // namespace warpbook::narrow_groups
