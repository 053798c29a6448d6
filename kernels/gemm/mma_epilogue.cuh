// The ways from the mma loop's sums to memory. Code that works on registers must be unrolled, so
// only the common cases, which are short, do that. All else goes through shared memory as floats,
// where a loop can index them.
#pragma once

#include <cstring>

#include "kernels/gemm/stage.cuh"
#include "kernels/launch.cuh"

namespace warpbook::mma {

enum class Epilogue {
  along_rows,    // NHWC: a lane's chunks go straight to memory
  down_columns,  // NCHW: they are turned round in shared memory, into chunks of pixels
  general
};

template <class T>
Epilogue epilogue_for(const Output<T>& output) {
  constexpr int width = chunk_elements<T>;
  if (is_smooth(output.activation) || output.columns % width != 0 || !is_chunk_aligned(output.bias))
    return Epilogue::general;
  if (output.vector_width >= width && is_chunk_aligned(output.residual))
    return Epilogue::along_rows;
  const std::int64_t all_offsets = output.rows | output.first_row | output.rows_per_image |
                                   output.image_stride | output.column_stride | output.batch_stride;
  const bool columns_have_chunks =
      output.row_stride == 1 && all_offsets % width == 0 && is_chunk_aligned(output.data);
  return columns_have_chunks && !output.residual ? Epilogue::down_columns : Epilogue::general;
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

/// Where a lane's first chunk is in an output with whole rows, and how much of that lies beyond it.
struct LaneCorner {
  int column, rows_left, columns_left;
  std::int64_t offset;

  template <class T, class Sums>
  __device__ LaneCorner(const Sums& mine, const Output<T>& output, const TileCorner& tile)
      : column(tile.column + mine.lane_column()),
        rows_left(output.rows - tile.row - mine.lane_row()),
        columns_left(output.columns - column),
        offset(tile.batch * output.batch_stride + (tile.row + mine.lane_row()) * output.row_stride +
               column) {}

  __device__ bool has(int down, int right) const {
    return down < rows_left && right < columns_left;
  }
};

/// Bias, residual and ReLU. Each is a pass of its own, so that no load waits behind a store.
template <class T, class Sums>
__device__ __forceinline__ void finish_in_registers(Sums& mine, const Output<T>& output,
                                                    const TileCorner& tile) {
  const LaneCorner corner(mine, output, tile);
  if (output.bias) {
    const int batch = output.has_one_bias ? 0 : tile.batch;
    const T* const bias = output.bias + batch * output.columns + corner.column;
    mine.for_each_chunk([&](int /*down*/, int right, float* sums) {
      add_chunk(sums, bias + right, right < corner.columns_left);
    });
  }
  if (output.residual) {
    const T* const residual = output.residual + corner.offset;
    mine.for_each_chunk([&](int down, int right, float* sums) {
      add_chunk(sums, residual + down * output.row_stride + right, corner.has(down, right));
    });
  }
  if (output.activation != Activation::none) {
    mine.for_each_chunk([&](int /*down*/, int /*right*/, float* sums) {
      rectify<chunk_elements<T>>(sums, output.activation);
    });
  }
}

template <class T, class Sums>
__device__ __forceinline__ void store_along_rows(Sums& mine, const Output<T>& output,
                                                 const TileCorner& tile) {
  const LaneCorner corner(mine, output, tile);
  T* line = output.data + corner.offset;
  mine.for_each_chunk([&](int down, int right, const float* sums) {
    if (down > 0 && right == 0) line += fragment_rows / 2 * output.row_stride;
    store_chunk(line + right, sums, corner.has(down, right));
  });
}

/// The columns of one lane's chunk. The padding puts the next lane's in other banks.
template <class T, int Rows>
struct StagedColumns {
  alignas(chunk_bytes) T columns[chunk_elements<T>][Rows];
  T padding[fragment_rows / 2];
};

template <int Threads, int Columns, class T, int Rows, class Sums>
__device__ __forceinline__ void store_down_columns(Sums& mine, StagedColumns<T, Rows>* staged,
                                                   const Output<T>& output,
                                                   const TileCorner& tile) {
  constexpr unsigned width = chunk_elements<T>;
  using Chunk = Vector<T, width>;

  __syncthreads();  // everyone is done with the stages, whose place this takes
  StagedColumns<T, Rows>* const first = staged + mine.lane_column() / width;
  mine.for_each_chunk([&](int down, int right, const float* sums) {
    const Chunk chunk = round_to<T, width>(sums);
#pragma unroll
    for (unsigned i = 0; i < width; ++i)
      first[right / width].columns[i][mine.lane_row() + down] = chunk.values[i];
  });
  __syncthreads();

  constexpr int threads_down = Rows / width;
  constexpr int threads_across = Threads / threads_down;
  const int row = threadIdx.x % threads_down * width;
  if (threadIdx.x >= threads_down * threads_across || tile.row + row >= output.rows) return;
  T* const start = output.row_start(tile.batch, tile.row + row);
  const int columns = min(Columns, output.columns - tile.column);
#pragma unroll 2
  for (int column = threadIdx.x / threads_down; column < columns; column += threads_across) {
    *reinterpret_cast<Chunk*>(start + (tile.column + column) * output.column_stride) =
        reinterpret_cast<const Chunk&>(staged[column / width].columns[column % width][row]);
  }
}

/// The padding puts neighbouring rows in different banks.
template <int Rows, int Columns>
using StagedSums = float[Rows][Columns + chunk_elements<float>];

template <int Threads, int Rows, int Columns, class T, class Sums>
__device__ __forceinline__ void store_generally(Sums& mine, StagedSums<Rows, Columns>& staged,
                                                const Output<T>& output, const TileCorner& tile) {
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

template <class T, int Rows, int Columns>
constexpr std::size_t shared_bytes_for(Epilogue epilogue) {
  if (epilogue == Epilogue::along_rows) return 0;
  if (epilogue == Epilogue::general) return sizeof(StagedSums<Rows, Columns>);
  return Columns / chunk_elements<T> * sizeof(StagedColumns<T, Rows>);
}

template <int Threads, int Rows, int Columns, class T, class Sums>
__device__ __forceinline__ void store(Sums& mine, Epilogue epilogue, const Output<T>& output,
                                      const TileCorner& tile) {
  if (epilogue == Epilogue::general) {
    auto& staged = *dynamic_shared_memory<StagedSums<Rows, Columns>>();
    return store_generally<Threads, Rows, Columns>(mine, staged, output, tile);
  }
  finish_in_registers(mine, output, tile);
  if (epilogue == Epilogue::along_rows) return store_along_rows(mine, output, tile);
  store_down_columns<Threads, Columns>(mine, dynamic_shared_memory<StagedColumns<T, Rows>>(),
                                       output, tile);
}

}  // namespace warpbook::mma
