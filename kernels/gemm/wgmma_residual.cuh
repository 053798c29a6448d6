// A residual has the output's problem in reverse: it lies in rows, and the sums that need it lie
// two here and two there. So it comes in through the box that they are about to leave by. The
// output must be rows of whole, aligned chunks.
#pragma once

#include "kernels/gemm/wgmma_boxes.cuh"
#include "kernels/ptx/prefetch.cuh"

namespace warpbook::wgmma {

/// Null past the output's edges.
template <class T>
__device__ __forceinline__ const T* residual_from(const Output<T>& output, const TileCorner& corner,
                                                  int down, int across) {
  const int row = corner.row + down;
  const int column = corner.column + across;
  if (row >= output.rows || column >= output.columns) return nullptr;
  return output.residual + (corner.batch * output.batch_stride + row * output.row_stride + column);
}

/// A warpgroup has L2 fetch its part of a tile, which then arrives while it multiplies.
template <int Rows, int Columns, class T>
__device__ __forceinline__ void prefetch_residual(const Output<T>& output,
                                                  const TileCorner& corner) {
  constexpr int sector_elements = 32 / sizeof(T);
  constexpr int sectors_per_row = (Columns + sector_elements - 1) / sector_elements;
#pragma unroll 1
  for (int i = threadIdx.x % warpgroup_threads; i < Rows * sectors_per_row;
       i += warpgroup_threads) {
    const int across = i % sectors_per_row * sector_elements;
    if (const T* sector = residual_from(output, corner, i / sectors_per_row, across))
      ptx::prefetch(sector);
  }
}

/// A warp adds its 16 rows of a box. The fragments before `first_new` have had theirs.
template <class T>
__device__ __forceinline__ void add_residual(float (*sums)[4], int first_new,
                                             const Output<T>& output, const TileCorner& corner,
                                             OutputBox<T>& box, unsigned warp_row) {
  const unsigned lane = threadIdx.x % warp_threads;
  const int index = lane % chunks_per_row;
#pragma unroll
  for (int down = 0; down < fragment_rows; down += warp_threads / chunks_per_row) {
    const int row = warp_row + down + lane / chunks_per_row;
    const T* const chunk = residual_from(output, corner, row, index * chunk_elements<T>);
    ptx::copy_async(&box.chunk(row, index), chunk ? chunk : output.residual, chunk != nullptr);
  }
  ptx::copy_async_commit();
  ptx::copy_async_wait<0>();
  __syncwarp();

#pragma unroll
  for (int j = 0; j < box_fragments<T>; ++j) {
    if (j < first_new) continue;
    const unsigned column = j * fragment_columns + column_in_fragment();
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      const auto& chunk =
          box.chunk(warp_row + row_in_fragment() + 8 * lower, column / chunk_elements<T>);
      const auto pair =
          reinterpret_cast<const Vector<T, 2>&>(chunk.values[column % chunk_elements<T>]);
      sums[j][2 * lower] += static_cast<float>(pair.values[0]);
      sums[j][2 * lower + 1] += static_cast<float>(pair.values[1]);
    }
  }
  __syncwarp();  // before any lane fills the box
}

}  // namespace warpbook::wgmma
