// A small window's backward pass. A thread adds up all that its inputs are owed, so no two threads
// write the same element. For 3×3 at stride 2, with the taps numbered:
//
//    the window to the left    this window
//                  0 1[2]      [0 1]2       ┐ the cell, which is complete after this row of windows
//                  3 4[5]      [3 4]5       ┘
//                  6 7[8]      [6 7]8         carried down, to be the top of the next cell
#pragma once

#include "common/arithmetic.hpp"
#include "kernels/primitives/pooling/small_window.cuh"
#include "kernels/ptx/pair_compare.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::pool {

template <class Element, Pooling Kind>
struct Backward {
  using T = Element;
  static constexpr bool is_forward = false;
  static constexpr bool is_max = Kind == Pooling::max;

  /// Cell i starts where window i does, or would.
  static Span cells(const Axis& axis) {
    return {axis.padding / axis.stride.value(),
            ceil_div(axis.length + axis.padding, axis.stride.value())};
  }
  __device__ static Span source_of(const Axis& axis, Span cells) {
    return {axis.nearest_window(cells.first - (axis.taps - axis.stride.value())),
            min(cells.end, axis.windows)};
  }
  __device__ static Span target_of(const Axis& axis, Span cells) {
    return {max(axis.start_of(cells.first), 0), min(axis.start_of(cells.end), axis.length)};
  }

  template <class W, class View, class Winners>
  __device__ __forceinline__ static void slide(const Geometry& geometry, const Strip& strip,
                                               const View& dy, const View& dx,
                                               const Winners& winners) {
    constexpr int lanes = View::lanes;
    const Axis& rows = geometry.rows;
    const Axis& cols = geometry.cols;
    const int left = cols.start_of(strip.col);
    float col_weights[W::overlap + 1];
#pragma unroll
    for (int k = 0; k <= W::overlap; ++k) col_weights[k] = W::weight_of(cols, strip.col - k);

    float sums[W::taps][W::stride][lanes] = {};
#pragma unroll 1
    for (int cell = max(strip.rows.first - W::overlap, 0); cell < strip.rows.end; ++cell) {
      const int row = min(cell, rows.windows - 1);
      float shares[W::stride][lanes] = {};
#pragma unroll
      for (int k = 0; k <= W::overlap; ++k) {  // the window k places to the left
        const int col = cols.nearest_window(strip.col - k);
        const bool exists = row == cell && col == strip.col - k;
        const auto loaded = dy.load(row, col);
        float gradients[lanes];
        for_each<1, 1, lanes>(
            [&](int /*r*/, int /*c*/, int lane) { gradients[lane] = loaded.values[lane]; });
        if constexpr (is_max) {
          const auto taps = winners.load_pairs(row, col);
          for_each<W::taps, W::stride, lanes / 2>([&](int r, int c, int pair) {
            const int tap_col = k * W::stride + c;
            if (tap_col >= W::taps) return;
            ptx::add_where_equal(exists ? taps.values[pair] : no_taps,
                                 (r * W::taps + tap_col) * in_both_halves, &gradients[2 * pair],
                                 &sums[r][c][2 * pair]);
          });
        } else {
          for_each<1, W::stride, lanes>([&](int /*r*/, int c, int lane) {
            const float share = gradients[lane] * col_weights[k];
            if (k == 0) {
              shares[c][lane] = exists ? share : 0;
            } else if (k * W::stride + c < W::taps && exists) {
              shares[c][lane] += share;
            }
          });
        }
      }
      if constexpr (!is_max) {
        const float weight = W::weight_of(rows, row);
        for_each<W::taps, W::stride, lanes>([&](int r, int c, int lane) {
          const float share = shares[c][lane] * weight;
          sums[r][c][lane] = r < W::overlap ? sums[r][c][lane] + share : share;
        });
      }

      const int top = cell * W::stride - rows.padding;
      for_each<W::stride, W::stride, 1>([&](int r, int c, int /*lane*/) {
        if (cell >= strip.rows.first && rows.has_input(top + r) && cols.has_input(left + c)) {
          dx.store(top + r, left + c, round_to<T, lanes>(sums[r][c]));
        }
      });
      for_each<W::taps, W::stride, lanes>([&](int r, int c, int lane) {
        sums[r][c][lane] = r < W::overlap ? sums[(r + W::stride) % W::taps][c][lane] : 0;
      });
    }
  }

 private:
  static constexpr unsigned no_taps = ~0U;
  static constexpr unsigned in_both_halves = 0x10001;

  template <int Rows, int Cols, int Lanes, class Visit>
  __device__ __forceinline__ static void for_each(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < Rows * Cols * Lanes; ++i)
      visit(i / Lanes / Cols, i / Lanes % Cols, i % Lanes);
  }
};

}  // namespace warpbook::pool
