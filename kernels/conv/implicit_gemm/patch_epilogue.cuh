// How sums leave the halo kernel, and the wgmma kernel for first layers. In both a fragment is 16
// filters × one row of a patch, which is the wrong way round for NHWC, so it is transposed on its
// way into a box of pixels × 128 bytes.
// In 16 bits the box holds the whole patch. Floats cross it in two passes, half the rows in each:
//
//   16 bits   │ all rows, filters 0 to 63                                   │
//   floats    │ half the rows, filters 0 to 31 │ the same, filters 32 to 63 │
#pragma once

#include "kernels/conv/implicit_gemm/filter_tile.cuh"
#include "kernels/gemm/wgmma_epilogue.cuh"

namespace warpbook::halo {

using wgmma::warpgroup_threads;

inline constexpr int patch_width = swizzle_rows;
static_assert(tile_filters == wgmma::slab_rows);

template <class T, int PatchHeight>
using PatchBox = SwizzledRows<T, PatchHeight * patch_width>;

template <class T>
struct PatchDestination {
  CUtensorMap map{};
  Output<T> output;
  int height, width;
  bool by_tma;

  PatchDestination(const Output<T>& output, const ConvShape& shape, int patch_height)
      : output(output),
        height(shape.out_height()),
        width(shape.out_width()),
        by_tma(output.is_plain() && output.vector_width >= chunk_elements<T>) {
    if (by_tma) {
      map = patch_map({output.data, result_type<T>, shape.batch, height, width, shape.filters},
                      {std::is_same_v<T, float> ? patch_height / 2 : patch_height, patch_width});
    }
  }
};

/// Belongs to one warpgroup, which brings its own box.
template <class T, int PatchHeight>
class PatchEpilogue {
 public:
  using Sums = float[PatchHeight][4];

  __device__ PatchEpilogue(const PatchDestination<T>& destination, PatchBox<T, PatchHeight>& box,
                           int consumer)
      : destination_(destination),
        box_(box),
        barrier_(wgmma::first_epilogue_barrier + consumer),
        bias_{destination.output.bias_at(0, first_filter() + lane_filter()),
              destination.output.bias_at(0, first_filter() + lane_filter() + 8)} {}

  __device__ __forceinline__ void store(Sums& sums, const TileCorner& patch) const {
    const Output<T>& output = destination_.output;
    if (output.bias) {
#pragma unroll
      for (int i = 0; i < 4 * PatchHeight; ++i) sums[i / 4][i % 4] += bias_[i % 4 / 2];
    }
    if (destination_.by_tma && output.activation != Activation::none) {
#pragma unroll
      for (int row = 0; row < PatchHeight; ++row) rectify<4>(sums[row], output.activation);
    }
    if constexpr (!std::is_same_v<T, float>) {
      if (destination_.by_tma) return store_whole(sums, patch);
    }
    store_half(&sums[0], patch);
    store_half(&sums[half_height], {patch.batch, patch.row + half_height, patch.column});
  }

  /// Waits for the rest of the warpgroup.
  __device__ void meet() const {
    ptx::named_barrier_wait(barrier_, warpgroup_threads);
  }

  /// Shared memory must outlive the stores that read it.
  __device__ void finish() const {
    if (thread() == 0) ptx::tma_store_wait<0>();
  }

 private:
  static constexpr int half_height = PatchHeight / 2;
  static constexpr int half_pixels = half_height * patch_width;
  using FloatBox = PatchBox<float, PatchHeight>;

  __device__ static unsigned thread() {
    return threadIdx.x % warpgroup_threads;
  }
  __device__ static unsigned warp_filter() {
    return thread() / warp_threads * fragment_rows;
  }
  __device__ static unsigned lane_filter() {
    return warp_filter() + row_in_fragment();
  }

  __device__ void wait_until_box_is_free() const {
    finish();
    meet();
  }
  __device__ void wait_until_box_is_full() const {
    ptx::fence_for_async_units();
    meet();
  }

  __device__ __forceinline__ void store_whole(const Sums& sums, const TileCorner& patch) const {
    const unsigned lane = threadIdx.x % warp_threads;
    const unsigned index = warp_filter() / chunk_elements<T> + lane / 8 % 2;
    wait_until_box_is_free();
#pragma unroll
    for (int row = 0; row < PatchHeight; row += 2) {
      ptx::store_matrices_transposed(&box_.chunk(lane / 16 * patch_width + lane % 8, index) +
                                         row * patch_width * chunks_per_row,
                                     wgmma::round_fragments<T>(&sums[row]).values);
    }
    wait_until_box_is_full();
    if (thread() != 0) return;
    ptx::tma_store(destination_.map, &box_, first_filter(), patch.column, patch.row, patch.batch);
    ptx::tma_store_commit();
  }

  __device__ __forceinline__ void store_half(const float (*sums)[4],
                                             const TileCorner& corner) const {
    auto& box = reinterpret_cast<FloatBox&>(box_);
    wait_until_box_is_free();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const unsigned filter = lane_filter() + i / 2 * 8;
      float* const top = &chunk_of(box, column_in_fragment() + i % 2, filter).values[filter % 4];
#pragma unroll
      for (int row = 0; row < half_height; ++row)
        top[row * patch_width * stage_depth<float>] = sums[row][i];
    }
    wait_until_box_is_full();
    if (!std::is_same_v<T, float> || !destination_.by_tma) return store_by_threads(box, corner);
    if (thread() != 0) return;
    for (int part = 0; part < 2; ++part) {
      ptx::tma_store(destination_.map, box.chunks[part * half_pixels],
                     first_filter() + part * stage_depth<float>, corner.column, corner.row,
                     corner.batch);
    }
    ptx::tma_store_commit();
  }

  __device__ static auto& chunk_of(FloatBox& box, unsigned pixel, unsigned filter) {
    return box.chunk(filter / stage_depth<float> * half_pixels + pixel,
                     filter % stage_depth<float> / 4);
  }

  /// For a residual, a smooth activation or unaligned pixels. A thread takes four filters at a
  /// time.
  __device__ void store_by_threads(FloatBox& box, const TileCorner& corner) const {
    const Output<T>& output = destination_.output;
    const unsigned quads = ceil_div(min(tile_filters, output.columns - first_filter()), 4);
    const int quad_bits = 32 - __clz(quads - 1);  // a power of two spares a division
    T* const image = output.row_start(0, corner.batch * destination_.height * destination_.width);
#pragma unroll 1
    for (unsigned index = thread(); index < unsigned{half_pixels} << quad_bits;
         index += warpgroup_threads) {
      const unsigned pixel = index >> quad_bits;
      const unsigned quad = index - (pixel << quad_bits);
      const int row = corner.row + pixel / patch_width;
      const int col = corner.column + pixel % patch_width;
      if (row >= destination_.height || col >= destination_.width || quad >= quads) continue;
      auto totals = chunk_of(box, pixel, 4 * quad);
      output.store_biased(image + (row * destination_.width + col) * output.row_stride,
                          first_filter() + 4 * quad, totals.values);
    }
  }

  const PatchDestination<T>& destination_;
  PatchBox<T, PatchHeight>& box_;
  int barrier_;
  float bias_[2];
};

}  // namespace warpbook::halo
