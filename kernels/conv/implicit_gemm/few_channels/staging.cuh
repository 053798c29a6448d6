// Implicit GEMM for first layers. With three channels a pixel is too small for cp.async or TMA, and
// gathering would fetch it once for every tap. So a team of four warps copies the pixels that its
// tile reads, the halo, into shared memory just once. A block's teams share the weights and nothing
// else: some stage or store while others multiply.
//
// This file has the copies. Where each element goes is up to by_mma.cuh and by_wgmma.cuh.
#pragma once

#include <climits>

#include "kernels/conv/implicit_gemm/filter_tile.cuh"
#include "kernels/conv/strides.hpp"
#include "kernels/divisor.cuh"
#include "kernels/gemm/stage.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/prefetch.cuh"

namespace warpbook::few_channels {

inline constexpr int most_teams = 4;
inline constexpr int team_warps = 4;
inline constexpr int team_threads = team_warps * warp_threads;
inline constexpr int rows_in_flight = 20;  // of a halo, for each thread

template <class T>
using WeightStep = SwizzledRows<T, tile_filters>;

struct Staging {
  ConvShape shape;
  Strides input, weights;
  unsigned row_bytes;  // of the input
  int halo_height;
  Divisor halo_width, channels;

  Staging(const ConvProblem& problem, HeightWidth halo)
      : shape(problem.shape),
        input(input_strides(shape, problem.layout)),
        weights(weight_strides(shape, problem.layout)),
        row_bytes(input.row * element_bytes(problem.type)),
        halo_height(halo.h),
        halo_width(halo.w),
        channels(shape.channels) {}

  static bool can_stage(const ConvProblem& problem, const Device& device) {
    const ConvShape& shape = problem.shape;
    const double row_bytes = 1.0 * shape.width * shape.channels * element_bytes(problem.type);
    return shape.groups == 1 && rows_in_flight * row_bytes <= UINT_MAX &&
           ceil_div(shape.filters, tile_filters) <= device.multiprocessors;
  }
};

/// Spare channels and taps are never written, and so stay zero.
__device__ __forceinline__ void clear_shared_memory(void* start, const void* end) {
  for (uint2* word = static_cast<uint2*>(start) + threadIdx.x; word < end; word += blockDim.x)
    *word = {};
  __syncthreads();
}

/// Hands `Count` evenly spaced elements to `put(index, value)`, of which those past `last` repeat
/// it: that is cheaper than a test. All the loads start before any value is touched, since that
/// waits.
template <int Count, bool Split, class T, class Put>
__device__ __forceinline__ void copy_line(const T* source, unsigned stride_bytes, unsigned last,
                                          const Put& put) {
  const char* const bytes = reinterpret_cast<const char*>(source);
  T values[Count];
#pragma unroll
  for (unsigned i = 0; i < Count; ++i) {
    const unsigned offset = min(i, last) * stride_bytes;
    values[i] = *reinterpret_cast<const T*>(bytes + offset);
  }
#pragma unroll
  for (unsigned i = 0; i < Count; ++i) put(i, Split ? values[i] : for_tensor_cores(values[i]));
}

/// A place along the depth.
struct DepthPlace {
  unsigned chunk, element;
};

/// By the whole block, once. A thread takes one tap of one channel of half the filters, and puts
/// them at `depth_of(tap, channel)` of `row_of(filter)`, which must keep each half to itself.
template <bool Split, class T, class DepthOf, class RowOf>
__device__ __forceinline__ void stage_weights(WeightStep<T>* steps, const Staging& staging,
                                              const T* weights, const DepthOf& depth_of,
                                              const RowOf& row_of) {
  constexpr int share = tile_filters / 2;
  const ConvShape& shape = staging.shape;
  const unsigned depth = shape.taps() * shape.channels;
  for (unsigned index = threadIdx.x; index < 2 * depth; index += blockDim.x) {
    const auto [tap, channel] = staging.channels.divide(index < depth ? index : index - depth);
    const DepthPlace place = depth_of(tap, channel);
    const int first_row = index < depth ? 0 : share;
    const int filter = min(first_filter() + first_row, shape.filters - 1);
    auto& rows = reinterpret_cast<SwizzledRows<T, share>&>(
        steps[place.chunk / chunks_per_row].chunks[first_row]);
    // In both layouts a filter's rows follow on from each other, so a tap can pass for a column.
    copy_line<share, Split>(
        weights + staging.weights.offset(filter, channel, 0, tap), depth * sizeof(T),
        shape.filters - 1 - filter, [&](unsigned i, T value) {
          rows.chunk(row_of(i), place.chunk % chunks_per_row).values[place.element] = value;
        });
  }
}

/// By one team, for each of its tiles. A thread takes one channel of one column of pixels, next in
/// memory to its neighbour's, and puts it at `top_of(col, channel)` and every `row_elements` after.
template <bool Split, class T, class TopOf>
__device__ __forceinline__ void stage_halo(const Staging& staging, const T* input,
                                           const TileCorner& tile, int row_elements,
                                           const TopOf& top_of) {
  const ConvShape& shape = staging.shape;
  const int top = tile.row * shape.stride.h - shape.padding.h;
  const int left = tile.column * shape.stride.w - shape.padding.w;
  const int columns = staging.halo_width.value() * shape.channels;
  const bool is_nhwc = staging.input.channel == 1;

#pragma unroll 1
  for (int index = threadIdx.x % team_threads; index < columns; index += team_threads) {
    const auto [outer, inner] = (is_nhwc ? staging.channels : staging.halo_width).divide(index);
    const int col = is_nhwc ? outer : inner;
    const int channel = is_nhwc ? inner : outer;
    T* const target = top_of(col, channel);

    // The rows from `first` to `end` are in the image, and the rest are padding.
    const int first = max(0, min(-top, staging.halo_height));
    const int end = is_inside(left + col, shape.width)
                        ? max(first, min(shape.height - top, staging.halo_height))
                        : first;
#pragma unroll 1
    for (int row = first; row < end; row += rows_in_flight) {
      const T* const source =
          input + staging.input.offset(tile.batch, channel, top + row, left + col);
      const unsigned last = end - 1 - row;
      T* const start = target + row * row_elements;
      const auto put = [&](unsigned i, T value) { start[min(i, last) * row_elements] = value; };
      if (last == 0) {  // as in a 1-D layer
        copy_line<1, Split>(source, 0, 0, put);
      } else {
        copy_line<rows_in_flight, Split>(source, staging.row_bytes, last, put);
      }
    }
#pragma unroll 1
    for (int row = 0; row < first; ++row) target[row * row_elements] = T{};
#pragma unroll 1
    for (int row = end; row < staging.halo_height; ++row) target[row * row_elements] = T{};
  }
}

template <class T>
inline constexpr int line_elements = 128 / sizeof(T);  // of a cache

template <class T>
__device__ __forceinline__ void prefetch_weights(const Staging& staging, const T* weights) {
  const std::int64_t index =
      first_filter() * staging.weights.image + threadIdx.x * line_elements<T>;
  if (index < staging.shape.filters * staging.weights.image) ptx::prefetch(weights + index);
}

/// Brings an NHWC halo into the L2 cache, so that stage_halo will wait less. A thread takes a row.
template <class T>
__device__ __forceinline__ void prefetch_halo(const Staging& staging, const T* input,
                                              const TileCorner& tile) {
  const ConvShape& shape = staging.shape;
  const int in_halo = threadIdx.x % team_threads;
  const int row = tile.row * shape.stride.h - shape.padding.h + in_halo;
  if (staging.input.channel != 1 || in_halo >= staging.halo_height || !is_inside(row, shape.height))
    return;
  const int left = tile.column * shape.stride.w - shape.padding.w;
  const int last = min(left + staging.halo_width.value(), shape.width) * shape.channels - 1;
  const T* const start = input + staging.input.offset(tile.batch, 0, row, 0);
#pragma unroll 1
  for (int element = max(left, 0) * shape.channels; element < last + line_elements<T>;
       element += line_elements<T>) {
    ptx::prefetch(start + min(element, last));
  }
}

}  // namespace warpbook::few_channels
