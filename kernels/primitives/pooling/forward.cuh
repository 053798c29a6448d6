// A small window's forward pass. Each row is reduced to one value, which serves every window that
// covers it. For 3×3 at stride 1 that makes 4 operations for each output, and not 8.
//
//   x x x  →  a ┐
//   x x x  →  b ├→ y  ┐
//   x x x  →  c ┘     ├→ y
//   x x x  →  d       ┘
#pragma once

#include <type_traits>

#include "kernels/primitives/pooling/partials.cuh"
#include "kernels/primitives/pooling/small_window.cuh"

namespace warpbook::pool {

template <class Element, Pooling Kind>
struct Forward {
  using T = Element;
  static constexpr bool is_forward = true;
  static constexpr bool is_max = Kind == Pooling::max;

  static Span cells(const Axis& axis) { return {0, axis.windows}; }
  __device__ static Span source_of(const Axis& axis, Span cells) {
    return axis.inputs_under(cells);
  }
  __device__ static Span target_of(const Axis& /*axis*/, Span cells) { return cells; }

  template <class W, class View, class Winners>
  __device__ __forceinline__ static void slide(const Geometry& geometry, const Strip& strip,
                                               const View& x, const View& y,
                                               const Winners& winners) {
    using Partial = std::conditional_t<is_max, Maxima<T, View::lanes>, Sums<T, View::lanes>>;
    const Axis& rows = geometry.rows;
    const Axis& cols = geometry.cols;
    const int left = cols.start_of(strip.col);
    const Span taken = {max(left, 0), min(left + W::taps, cols.length)};
    const int strip_top = rows.start_of(strip.rows.first);
    const float col_weight = W::weight_of(cols, strip.col);

    // For a maximum, the padding may as well repeat the nearest element. Taps are numbered from the
    // top of the strip, since a row serves several windows.
    const auto reduce_row = [&](int row) {
      const int nearest_row = rows.nearest_input(row);
      Partial partial{};
#pragma unroll
      for (int k = 0; k < W::taps; ++k) {
        const int col = k == 0 ? taken.first : min(taken.first + k, taken.end - 1);
        const Partial next(x.load(nearest_row, col),
                           (nearest_row - strip_top) * W::taps + col - left);
        if (is_max || col == taken.first + k) partial = k == 0 ? next : partial.followed_by(next);
      }
      return is_max || row == nearest_row ? partial : Partial{};
    };

    // What the rows so far have given to this window, and to the next.
    Partial current{};
    Partial next{};
    if constexpr (W::overlap >= 1) current = reduce_row(strip_top);
    if constexpr (W::overlap == 2) {
      next = reduce_row(strip_top + 1);
      current = current.followed_by(next);
    }

    int top = strip_top;
#pragma unroll 1
    for (int window = strip.rows.first; window < strip.rows.end; ++window, top += W::stride) {
      Partial newest{};
#pragma unroll
      for (int k = W::overlap; k < W::taps; ++k) {
        newest = reduce_row(top + k);
        current = k == 0 ? newest : current.followed_by(newest);
      }
      if constexpr (is_max) {
        y.store(window, strip.col, current.values());
        if (winners.exists)
          winners.store(window, strip.col, current.taps_counted_from((top - strip_top) * W::taps));
      } else {
        y.store(window, strip.col, current.times(W::weight_of(rows, window) * col_weight));
      }
      current = W::overlap == 2 ? next.followed_by(newest) : newest;
      next = newest;
    }
  }
};

}  // namespace warpbook::pool
