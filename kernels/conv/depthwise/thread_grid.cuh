// How the sliding kernels share the outputs among their threads.
//
// A thread takes a few neighbouring filters, a run of rows and a run of columns. A block takes a
// slab of filters, whose weights it reads once, and as many such tiles as it has threads for. In
// NHWC neighbouring threads differ in the filter; in NCHW a slab is one filter, and they differ in
// the column. Either way they are neighbours in memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "common/arithmetic.hpp"
#include "kernels/conv/depthwise/packed.cuh"
#include "kernels/conv/strides.hpp"
#include "kernels/divisor.cuh"
#include "kernels/launch.cuh"

namespace warpbook::depthwise {

inline constexpr int sliding_threads = 128;

/// To save a register, the compiler would work such a value out afresh in every step of the loop,
/// divisions and all. It cannot see through a shuffle, even from a lane to itself.
__device__ __forceinline__ int kept_in_a_register(int value) {
  return __shfl_sync(~0U, value, threadIdx.x % warp_threads);
}

/// Cuts one axis of the output into runs of outputs that share inputs. Under a dilation those are
/// not neighbours. Runs of three at dilation 2:
///
///   output   0 1 2 3 4 5 6 7 8
///   its run  0 1 0 1 0 1 2 3 2
class Runs {
 public:
  Runs(int outputs, int length, int stride, int dilation)
      : outputs_(outputs),
        length_(length),
        spacing_(std::min(dilation / std::gcd(stride, dilation), outputs)) {}

  int count() const {
    const std::int64_t period = std::int64_t{length_} * spacing();
    return outputs_ / period * spacing() + std::min<int>(outputs_ % period, spacing());
  }
  __host__ __device__ int spacing() const { return spacing_.value(); }

  struct Run {
    int first, count;
  };
  __device__ __forceinline__ Run operator[](int index) const {
    const auto [period, phase] = spacing_.divide(index);
    const int first = period * length_ * spacing() + phase;
    return {first, min(length_, spacing_.divide(outputs_ - 1 - first).quotient + 1)};
  }

 private:
  int outputs_, length_;
  Divisor spacing_;
};

/// What one thread computes.
struct ThreadTile {
  bool exists;
  int slab_start, filter, channel, image;
  Runs::Run rows, cols;
};

struct ThreadTileSize {
  int filters, rows, cols;
};

/// How many threads lie side by side along the filters. Memory is fastest if they take whole
/// pixels. Failing that, they take whole bursts, and as many as leave the fewest threads idle.
inline int slab_lanes(const ConvProblem& problem, int thread_filters, int most_lanes) {
  if (problem.layout == Layout::nchw) return 1;
  const int all_lanes = problem.shape.filters / thread_filters;
  if (all_lanes <= most_lanes) return all_lanes;

  constexpr int burst_bytes = 64;
  const int burst_lanes = burst_bytes / (thread_filters * element_bytes(problem.type));
  int best = most_lanes;
  for (int lanes = most_lanes / burst_lanes * burst_lanes; lanes >= warp_threads;
       lanes -= burst_lanes) {
    if (round_up(all_lanes, lanes) <= round_up(all_lanes, best)) best = lanes;
  }
  return best;
}

class ThreadGrid {
 public:
  ThreadGrid(const ConvProblem& problem, const ThreadTileSize& tile, int most_lanes)
      : shape(problem.shape),
        input(input_strides(shape, problem.layout)),
        output(Strides::of(problem.layout, shape.filters, shape.out_height(), shape.out_width())),
        rows(shape.out_height(), tile.rows, shape.stride.h, shape.dilation.h),
        cols(shape.out_width(), tile.cols, shape.stride.w, shape.dilation.w),
        next_row(rows.spacing() * output.row),
        next_col(cols.spacing() * output.col),
        thread_filters_(tile.filters),
        multiplier_(shape.filters_per_group()),
        lanes_(slab_lanes(problem, tile.filters, most_lanes)),
        slabs_(ceil_div(shape.filters, slab_filters())),
        row_runs_(rows.count()),
        col_runs_(cols.count()) {}

  /// Over the input's pixels instead, for its gradient: a channel for a filter, and runs whose
  /// columns are `col_spacing` apart.
  static ThreadGrid over_input(const ConvProblem& problem, const ThreadTileSize& tile,
                               int most_lanes, int col_spacing = 1) {
    const ConvShape& shape = problem.shape;
    const ConvShape identity{.batch = shape.batch,
                             .channels = shape.channels,
                             .height = shape.height,
                             .width = shape.width,
                             .filters = shape.channels,
                             .dilation = {1, col_spacing},
                             .groups = shape.channels};
    return {{identity, problem.type, problem.layout}, tile, most_lanes};
  }

  __host__ __device__ int lanes() const { return lanes_.value(); }
  __host__ __device__ const Divisor& slabs() const { return slabs_; }
  __host__ __device__ int slab_filters() const { return lanes_.value() * thread_filters_; }

  std::int64_t blocks() const {
    const std::int64_t tiles = std::int64_t{shape.batch} * rows.count() * cols.count();
    return slabs_.value() * ceil_div(tiles * lanes_.value(), sliding_threads);
  }

  LaunchShape launch_shape(std::size_t shared_bytes) const {
    return {dim3(blocks()), sliding_threads, shared_bytes, /*starts_early=*/true};
  }

  __device__ __forceinline__ ThreadTile my_tile() const { return tile_of(blockIdx.x, threadIdx.x); }

  __device__ __forceinline__ ThreadTile tile_of(unsigned block, unsigned thread) const {
    const auto [block_in_slab, slab] = slabs_.divide(block);
    // The thread's number in the slab, divided by the lanes: in two parts, so as not to overflow.
    const auto [high, rest] = lanes_.divide(block_in_slab);
    const auto [low, lane] = lanes_.divide(rest * sliding_threads + thread);
    const auto [strip, col_run] = col_runs_.divide(high * sliding_threads + low);
    const auto [image, row_run] = row_runs_.divide(strip);
    const int slab_start = slab * slab_filters();
    const int filter = slab_start + lane * thread_filters_;
    return {.exists = image < shape.batch && filter < shape.filters,
            .slab_start = slab_start,
            .filter = filter,
            .channel = multiplier_.divide(filter).quotient,
            .image = image,
            .rows = rows[row_run],
            .cols = cols[col_run]};
  }

  /// The whole block copies its slab's weights, and waits. From global memory, the threads of a
  /// warp would each read another cache line for every tap.
  template <int Width, class T>
  __device__ __forceinline__ void stage_weights(T* staged, const T* weights, int taps,
                                                const ThreadTile& tile) const {
    using Piece = Packed<T, Width>;
    constexpr int in_flight = Width == 1 ? 8 : 4;
    const int count = min(slab_filters(), shape.filters - tile.slab_start) / Width * taps;
    weights += std::int64_t{tile.slab_start} * taps;
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += in_flight * sliding_threads) {
      Piece pieces[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const int index = first + i * sliding_threads;
        pieces[i] =
            Piece::load(weights + first * Width + i * sliding_threads * Width, index < count);
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const int index = first + i * sliding_threads;
        if (index < count) reinterpret_cast<Piece*>(staged)[index] = pieces[i];
      }
    }
    __syncthreads();
  }

  ConvShape shape;
  Strides input, output;
  Runs rows, cols;
  std::int64_t next_row, next_col;  // in the output, from one of a run to the next

 private:
  int thread_filters_;
  Divisor multiplier_, lanes_, slabs_, row_runs_, col_runs_;
};

}  // namespace warpbook::depthwise
