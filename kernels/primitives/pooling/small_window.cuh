// The windows that nearly every network uses have kernels of their own, with the sizes compiled in.
//
// In those, a thread slides down a column of cells, in several channels at once (its "lanes"), and
// visits each row of the source only once. Forward, a cell is an output. Backward, it is the
// stride × stride inputs that a window leaves behind when it moves on.
//
// A pass (forward.cuh, backward.cuh) sees the arrays through views, whose load(row, col) and
// store(row, col, lanes) hide the layout (in_chunks.cuh, staged.cuh).
#pragma once

#include "kernels/primitives/pooling/geometry.cuh"

namespace warpbook::pool {

template <int Taps, int Stride>
struct Window {
  static constexpr int taps = Taps;  // along each axis
  static constexpr int stride = Stride;
  static constexpr int overlap = Taps - Stride;

  /// Axis::weight_of, without the division: only the outermost windows can be cut short.
  __device__ __forceinline__ static float weight_of(const Axis& axis, int window) {
    const float unless_first = window == axis.windows - 1 ? axis.last_weight : 1.0F / Taps;
    return window == 0 ? axis.first_weight : unless_first;
  }
};

inline bool has_small_window(const PoolProblem& problem) {
  const auto is = [&](int taps, int stride) {
    return problem.window == HeightWidth{taps, taps} &&
           problem.stride == HeightWidth{stride, stride};
  };
  return (is(2, 2) || is(3, 2) || is(3, 1)) && problem.dilation == HeightWidth{1, 1};
}

/// A thread's cells.
struct Strip {
  Span rows;
  int col;
};

/// One kernel holds all three windows, so that what surrounds them is compiled only once.
template <class Pass, class... Views>
__device__ __forceinline__ void slide(const Geometry& geometry, const Strip& strip,
                                      const Views&... views) {
  if (geometry.rows.taps == 2) {
    Pass::template slide<Window<2, 2>>(geometry, strip, views...);
  } else if (geometry.rows.stride.value() == 2) {
    Pass::template slide<Window<3, 2>>(geometry, strip, views...);
  } else {
    Pass::template slide<Window<3, 1>>(geometry, strip, views...);
  }
}

}  // namespace warpbook::pool
