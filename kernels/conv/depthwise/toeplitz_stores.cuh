// How the Toeplitz kernel's sums get from the lanes that hold them to the output.
#pragma once

#include "kernels/conv/depthwise/epilogue.cuh"
#include "kernels/conv/depthwise/toeplitz_tile.cuh"

namespace warpbook::depthwise::toeplitz {

/// A lane has two neighbouring columns of two patches, in every row. For that, A's rows 0 to 7 are
/// the even columns and 8 to 15 the odd ones, and B's rows are patches 0, 4, 1, 5, 2, 6, 3, 7.
struct LaneSums {
  float rows[patch_rows][4];

  __device__ __forceinline__ float& at(int which_patch, int row, int which_col) {
    return rows[row][2 * which_col + which_patch];
  }
  __device__ __forceinline__ static int patch(int which) { return threadIdx.x % 4 + 4 * which; }
  __device__ __forceinline__ static int first_col() { return threadIdx.x % warp_threads / 4 * 2; }
};

/// NCHW: straight from the registers, a pair of columns at a time.
template <class T>
__device__ __forceinline__ void store_pairs(LaneSums& sums, const Epilogue<T>& epilogue,
                                            const Patch* patches, const Geometry& geometry) {
  const int col = LaneSums::first_col();
#pragma unroll
  for (int which = 0; which < 2; ++which) {
    const Patch patch = patches[LaneSums::patch(which)];
    if (col >= patch.cols) continue;
    float pairs[patch_rows][2];
#pragma unroll
    for (int i = 0; i < patch_rows * 2; ++i) pairs[i / 2][i % 2] = sums.at(which, i / 2, i % 2);
    epilogue.store(pairs, patch.output + col, geometry.output.row, patch.rows);
  }
}

/// A warp's sums in shared memory, for other lanes or warps to store.
struct Exchange {
  static constexpr int cols = warp_patches * patch_cols;
  static constexpr int padding = 8;  // which puts neighbouring rows in other banks
  float rows[patch_rows][cols + padding];

  __device__ __forceinline__ void put(LaneSums& sums) {
#pragma unroll
    for (int i = 0; i < 2 * patch_rows; ++i) {
      const int row = i / 2, which = i % 2;
      const int col = LaneSums::patch(which) * patch_cols + LaneSums::first_col();
      reinterpret_cast<float2&>(rows[row][col]) =
          make_float2(sums.at(which, row, 0), sums.at(which, row, 1));
    }
  }
};

/// NCHW, where pairs are not aligned. Storing every other element is slow, so the warp lies over
/// one patch at a time, `Cols` lanes to a row.
template <int Cols, class T>
__device__ __forceinline__ void store_singly(const Exchange& exchange, const Epilogue<T>& epilogue,
                                             const Patch* patches, const Geometry& geometry) {
  constexpr int row_step = warp_threads / Cols;
  const int col = threadIdx.x % Cols;
  const int first_row = threadIdx.x % warp_threads / Cols;
  const std::int64_t offset = first_row * geometry.output.row + col;
#pragma unroll 1
  for (int index = 0; index < warp_patches; ++index) {
    const Patch patch = patches[index];
    float values[patch_rows / row_step][1];
#pragma unroll
    for (int i = 0; i < patch_rows / row_step; ++i) {
      values[i][0] = exchange.rows[first_row + i * row_step][index * patch_cols + col];
    }
    const int count = (patch.rows - first_row + row_step - 1) / row_step;
    epilogue.store(values, patch.output + offset, row_step * geometry.output.row,
                   col < patch.cols ? count : 0);
  }
}

/// NHWC: each thread stores all of the block's filters for some pixels.
template <int Width, class T>
__device__ __forceinline__ void store_pixels(const Exchange* exchanges, const Epilogue<T>& epilogue,
                                             const Patch* patches, int filters,
                                             const Geometry& geometry) {
  constexpr int pixels = warp_patches * patch_cols;
  constexpr int thread_rows = patch_rows * pixels / (block_warps(Layout::nhwc) * warp_threads);
  const int pixel = threadIdx.x % pixels;
  const int first_row = threadIdx.x / pixels * thread_rows;
  const int col = pixel % patch_cols;
  const Patch patch = patches[pixel / patch_cols];
  if (col >= patch.cols) return;
#pragma unroll 1
  for (int filter = 0; filter < filters; filter += Width) {
    float values[thread_rows][Width];
#pragma unroll
    for (int i = 0; i < thread_rows * Width; ++i) {
      values[i / Width][i % Width] =
          exchanges[filter + i % Width].rows[first_row + i / Width][pixel];
    }
    epilogue.store(values, patch.output + geometry.output.offset(0, filter, first_row, col),
                   geometry.output.row, min(thread_rows, patch.rows - first_row));
  }
}

}  // namespace warpbook::depthwise::toeplitz
