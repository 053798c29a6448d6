// Small windows in NHWC, with channels in whole chunks. A thread's lanes are one chunk of channels,
// which it moves straight between memory and its registers. L1 serves the columns that it shares
// with its neighbours.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "common/arithmetic.hpp"
#include "kernels/launch.cuh"
#include "kernels/primitives/pooling/small_window.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/prefetch.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::pool::in_chunks {

inline constexpr int threads = 128;

template <class T, int Lanes>
struct View {
  static constexpr int lanes = Lanes;
  using Chunk = Vector<T, Lanes>;
  using Bits = Vector<std::uint32_t, sizeof(Chunk) / 4>;  // which the compiler never splits up
  Bits* origin;
  unsigned row_pitch, col_pitch;
  bool exists;

  __device__ __forceinline__ Bits* at(int row, int col) const {
    return origin + (row * row_pitch + col * col_pitch);
  }
  __device__ __forceinline__ Chunk load(int row, int col) const {
    const Bits bits = *at(row, col);
    Chunk chunk;
    memcpy(static_cast<void*>(&chunk), &bits, sizeof(bits));
    return chunk;
  }
  /// For bytes: each is widened to half a word.
  __device__ __forceinline__ Vector<unsigned, lanes / 2> load_pairs(int row, int col) const {
    constexpr unsigned low_bytes = 0x4140;
    constexpr unsigned high_bytes = 0x4342;
    const Bits bits = *at(row, col);
    Vector<unsigned, lanes / 2> pairs;
#pragma unroll
    for (int i = 0; i < lanes / 2; ++i)
      pairs.values[i] = __byte_perm(bits.values[i / 2], 0, i % 2 == 0 ? low_bytes : high_bytes);
    return pairs;
  }
  __device__ __forceinline__ void store(int row, int col, const Chunk& chunk) const {
    Bits bits;
    memcpy(&bits, &chunk, sizeof(bits));
    *at(row, col) = bits;
  }
};

struct Job {
  Geometry geometry;
  const void* source;
  void *target, *winners;
  Span cell_rows, cell_cols;
  Divisor slice_chunks, cols, slices, strips;  // the threads of an image, the innermost first
  int strip_rows, threads;
};

template <class T, int Lanes>
__device__ __forceinline__ View<T, Lanes> view_of(const void* array, int image, int chunk, int rows,
                                                  int cols, int chunks) {
  using Bits = typename View<T, Lanes>::Bits;
  const unsigned row_pitch = cols * chunks;
  const std::int64_t first = array ? std::int64_t{image} * (rows * row_pitch) + chunk : 0;
  return {static_cast<Bits*>(const_cast<void*>(array)) + first, row_pitch,
          static_cast<unsigned>(chunks), array != nullptr};
}

template <class Pass>
__global__ void __launch_bounds__(threads) kernel(const __grid_constant__ Job job) {
  using T = typename Pass::T;
  constexpr int lanes = chunk_elements<T>;
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  const int thread = blockIdx.x * threads + threadIdx.x;
  if (thread >= job.threads) return;
  const auto [pixel, in_slice] = job.slice_chunks.divide(thread);
  const auto [sliced_line, col] = job.cols.divide(pixel);
  const auto [line, slice] = job.slices.divide(sliced_line);
  const auto [image, strip] = job.strips.divide(line);

  const auto& [rows, cols] = job.geometry;
  const int chunk = slice * job.slice_chunks.value() + in_slice;
  const int chunks = job.slices.value() * job.slice_chunks.value();
  const void* const large = Pass::is_forward ? job.source : job.target;
  const void* const small = Pass::is_forward ? job.target : job.source;
  const auto inputs = view_of<T, lanes>(large, image, chunk, rows.length, cols.length, chunks);
  const auto outputs = view_of<T, lanes>(small, image, chunk, rows.windows, cols.windows, chunks);
  const auto winners =
      view_of<std::uint8_t, lanes>(job.winners, image, chunk, rows.windows, cols.windows, chunks);
  const auto& source = Pass::is_forward ? inputs : outputs;
  const auto& target = Pass::is_forward ? outputs : inputs;
  const int first_row = job.cell_rows.first + strip * job.strip_rows;
  const Strip own{{first_row, min(first_row + job.strip_rows, job.cell_rows.end)},
                  job.cell_cols.first + col};

  // Loading one row at a time would not keep memory busy, so they are all asked for now.
  if (!Pass::is_forward || rows.stride.value() == 1) {
    const Span wanted = Pass::source_of(rows, own.rows);
    const int newest_col = Pass::source_of(cols, {own.col, own.col + 1}).end - 1;
#pragma unroll 1
    for (int row = wanted.first; row < wanted.end; ++row) {
      ptx::prefetch(source.at(row, newest_col));
      if (!Pass::is_forward && Pass::is_max) ptx::prefetch(winners.at(row, newest_col));
    }
  }
  slide<Pass>(job.geometry, own, source, target, winners);
}

template <class Pass>
bool try_to_run(const Call& call) {
  constexpr int lanes = chunk_elements<typename Pass::T>;
  const ImageShape source = call.source_shape();
  const ImageShape target = call.target_shape();
  const bool is_aligned = is_chunk_aligned(call.source) && is_chunk_aligned(call.target) &&
                          reinterpret_cast<std::uintptr_t>(call.winners) % lanes == 0;
  if (call.problem.layout != Layout::nhwc || target.channels % lanes != 0 || !is_aligned)
    return false;

  // At stride 1 a column serves three threads. They are more often in one block, and so share its
  // L1, if the block takes only a slice of the channels.
  constexpr int usual_slice = 16;  // chunks
  const bool is_dense = call.problem.stride.h == 1;
  const int chunks = target.channels / lanes;
  const int slice = is_dense && chunks % usual_slice == 0 ? usual_slice : chunks;
  const int most_strip_rows = is_dense ? 6 : 4;  // about 8 of the input; 4 and 16 are both slower
  const Geometry geometry = geometry_of(call.problem);
  const Span rows = Pass::cells(geometry.rows);
  const Span cols = Pass::cells(geometry.cols);
  const int strips = ceil_div(rows.size(), most_strip_rows);
  const std::int64_t count = target.batch * strips * cols.size() * chunks;
  const std::int64_t image_chunks = std::max(source.size(), target.size()) / target.batch / lanes;
  if (count > largest_extent || image_chunks > largest_extent) return false;

  const Job job{geometry,
                call.source,
                call.target,
                call.winners,
                rows,
                cols,
                Divisor(slice),
                Divisor(cols.size()),
                Divisor(chunks / slice),
                Divisor(strips),
                ceil_div(rows.size(), strips),
                static_cast<int>(count)};
  launch(kernel<Pass>,
         {.grid = dim3(ceil_div(count, threads)), .threads = threads, .starts_early = true},
         Device::current(), call.stream, job);
  return true;
}

}  // namespace warpbook::pool::in_chunks
