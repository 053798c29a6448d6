// The two ways from the mma loop's sums to memory. Code that works on registers must be unrolled,
// so only the common case, which is short, does that. All else goes through shared memory, where a
// loop can index the sums, and lanes can line up with the output's layout.
#pragma once

#include <cstring>

#include "kernels/gemm/stage.cuh"

namespace warpbook::mma {

template <class T>
bool can_store_from_registers(const Output<T>& output) {
  return output.vector_width >= chunk_elements<T> && !is_smooth(output.activation) &&
         is_chunk_aligned(output.bias) && is_chunk_aligned(output.residual);
}

template <class T>
__device__ __forceinline__ void add_chunk(float* sums, const T* first, bool exists) {
  using Chunk = Vector<T, chunk_elements<T>>;
  Chunk chunk{};
  if (exists) chunk = *reinterpret_cast<const Chunk*>(first);
#pragma unroll
  for (int i = 0; i < chunk_elements<T>; ++i) sums[i] += static_cast<float>(chunk.values[i]);
}

template <class T>
__device__ __forceinline__ void store_chunk(T* first, const float* sums, bool exists) {
  const auto chunk = round_to<T, chunk_elements<T>>(sums);
  uint4 words;
  memcpy(&words, &chunk, sizeof words);
  // An ordinary store, but one that the compiler cannot break into smaller ones, as it would here.
  if (exists) __stwb(reinterpret_cast<uint4*>(first), words);
}

/// Each part is a pass of its own, so that no load has to wait behind a store.
template <class T, class Sums>
__device__ __forceinline__ void store_from_registers(Sums& mine, const Output<T>& output,
                                                     const TileCorner& tile) {
  constexpr int width = chunk_elements<T>;
  const int row = tile.row + mine.lane_row();
  const int column = tile.column + mine.lane_column();
  const int rows_left = output.rows - row;
  const int columns_left = output.columns - column;
  const std::int64_t first = tile.batch * output.batch_stride + row * output.row_stride + column;

  if (output.bias) {
    const T* const bias = output.bias + tile.batch * output.columns + column;
    mine.for_each_chunk([&](int /*down*/, int right, float* sums) {
      add_chunk(sums, bias + right, right < columns_left);
    });
  }
  if (output.residual) {
    const T* const residual = output.residual + first;
    mine.for_each_chunk([&](int down, int right, float* sums) {
      add_chunk(sums, residual + down * output.row_stride + right,
                down < rows_left && right < columns_left);
    });
  }
  if (output.activation != Activation::none) {
    mine.for_each_chunk(
        [&](int /*down*/, int /*right*/, float* sums) { rectify<width>(sums, output.activation); });
  }
  T* line = output.data + first;
  mine.for_each_chunk([&](int down, int right, const float* sums) {
    if (down > 0 && right == 0) line += fragment_rows / 2 * output.row_stride;
    store_chunk(line + right, sums, down < rows_left && right < columns_left);
  });
}

/// The padding puts neighbouring rows in different banks.
template <int Rows, int Columns>
using StagedSums = float[Rows][Columns + chunk_elements<float>];

template <int Threads, int Rows, int Columns, class T, class Sums>
__device__ __forceinline__ void store_through_shared(Sums& mine, StagedSums<Rows, Columns>& staged,
                                                     const Output<T>& output,
                                                     const TileCorner& tile) {
  constexpr int width = chunk_elements<T>;
  constexpr int chunks_across = Columns / width;
  using Floats = Vector<float, width>;

  __syncthreads();  // everyone is done with the stages, whose place this takes
  mine.for_each_chunk([&](int down, int right, const float* sums) {
    Floats floats;
#pragma unroll
    for (int i = 0; i < width; ++i) floats.values[i] = sums[i];
    reinterpret_cast<Floats&>(staged[mine.lane_row() + down][mine.lane_column() + right]) = floats;
  });
  __syncthreads();

  // Neighbouring lanes go whichever way the memory is contiguous: in NCHW, along the pixels.
  constexpr int warps = Threads / warp_threads;
  const bool is_row_major = output.column_stride == 1;
  const int threads_across = is_row_major ? chunks_across : warps;
  const int threads_down = is_row_major ? Threads / chunks_across : warp_threads;
  const int first_row = is_row_major ? threadIdx.x / chunks_across : threadIdx.x % warp_threads;
  const int first_chunk = is_row_major ? threadIdx.x % chunks_across : threadIdx.x / warp_threads;
#pragma unroll 1
  for (int row = first_row; row < min(Rows, output.rows - tile.row); row += threads_down) {
    T* const start = output.row_start(tile.batch, tile.row + row);
#pragma unroll 1
    for (int column = first_chunk * width; column < Columns; column += threads_across * width) {
      const Floats floats = reinterpret_cast<const Floats&>(staged[row][column]);
      output.template store<width>(start, tile.batch, tile.column + column, floats.values);
    }
  }
}

}  // namespace warpbook::mma
