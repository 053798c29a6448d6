// Which inputs a window covers, and which windows cover an input.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "common/pool_problem.hpp"
#include "kernels/divisor.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::pool {

/// From `first` up to, but not including, `end`.
struct Span {
  int first, end;
  __host__ __device__ int size() const { return end - first; }
};

/// The height or the width. With 3 taps, a stride of 2 and a padding of 1:
///
///   input     ·  0  1  2  3  4  ·
///   window   [   0   ]   [   2   ]
///                  [   1   ]
struct Axis {
  int length, windows;
  int taps, padding, dilation;
  Divisor stride;
  Span counted;  // the places that an average divides by
  float first_weight = 0, last_weight = 0;

  __host__ __device__ int start_of(int window) const { return window * stride.value() - padding; }
  __device__ bool has_input(unsigned input) const { return input < static_cast<unsigned>(length); }
  __device__ int nearest_input(int input) const { return min(max(input, 0), length - 1); }
  __device__ int nearest_window(int window) const { return min(max(window, 0), windows - 1); }
  __device__ int reach() const { return (taps - 1) * dilation + 1; }

  __device__ Span inputs_under(Span some) const {
    return {max(start_of(some.first), 0), min(start_of(some.end - 1) + reach(), length)};
  }

  /// Where the stride leaves gaps, or at the far end, there may be none.
  __device__ Span windows_over(Span inputs) const {
    const int first =
        stride.divide(max(inputs.first + padding - reach() + stride.value(), 0)).quotient;
    return {first, min(stride.divide(inputs.end - 1 + padding).quotient + 1, windows)};
  }

  __host__ __device__ int counted_under(int window) const {
    return min(start_of(window) + taps, counted.end) - max(start_of(window), counted.first);
  }
  /// This axis's share of what the window's sum is multiplied by, to make it an average.
  __device__ float weight_of(int window) const { return __fdividef(1, counted_under(window)); }
};

struct Geometry {
  Axis rows, cols;
};

inline Geometry geometry_of(const PoolProblem& problem) {
  const auto along = [&](int length, int windows, int HeightWidth::*axis) {
    const int padding = problem.padding.*axis;
    const int counted = problem.count_include_pad ? padding : 0;
    Axis made{length,
              windows,
              problem.window.*axis,
              padding,
              problem.dilation.*axis,
              Divisor(problem.stride.*axis),
              {-counted, length + counted}};
    made.first_weight = 1.0F / made.counted_under(0);
    made.last_weight = 1.0F / made.counted_under(windows - 1);
    return made;
  };
  const ImageShape output = problem.output();
  return {along(problem.input.height, output.height, &HeightWidth::h),
          along(problem.input.width, output.width, &HeightWidth::w)};
}

/// Forward, the source is x and the target y. Backward, they are dy and dx.
struct Call {
  PoolProblem problem;
  bool is_forward;
  const void* source;
  void* target;
  void* winners;  // null if there are none
  cudaStream_t stream;

  ImageShape source_shape() const { return is_forward ? problem.input : problem.output(); }
  ImageShape target_shape() const { return is_forward ? problem.output() : problem.input; }
  /// Whether a small window is the 3×3 average that keeps the size. That is its own transpose.
  bool is_box() const {
    return problem.pooling == Pooling::average && problem.stride.h == 1 &&
           problem.padding == HeightWidth{1, 1} && problem.count_include_pad;
  }
  bool is_aligned() const {
    return is_chunk_aligned(source) && is_chunk_aligned(target) && is_chunk_aligned(winners);
  }
};

/// With so many taps or fewer, a winner is a byte.
inline constexpr int most_taps_in_a_byte = 255;

/// Runs one of the fast kernels, unless none of them can take the problem.
bool try_small_window(const Call& call);

/// Two of those, for NCHW. The window must be a small one.
bool try_halving(const Call& call);
bool try_box_filter(const Call& call);

}  // namespace warpbook::pool
