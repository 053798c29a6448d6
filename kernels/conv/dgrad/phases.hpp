// The data gradient sends each dy back to the pixels that it was made from:
//
//   dx[i · stride + tap · dilation − padding] += dy[i] · w[tap]
//
// With a stride, a pixel is reached by only some of the taps. The pixels that share the same ones
// form a phase, and each phase is a small convolution of dy at stride 1. For 3 taps at stride 2:
//
//   dy             a       b       c
//   dx             0   1   2   3   4   5   6
//   phase 0       a·w₀    b·w₀    c·w₀             taps 0 and 2
//                         a·w₂    b·w₂    c·w₂
//   phase 1           a·w₁    b·w₁    c·w₁         tap 1
//
// A phase is numbered by its first tap. With fewer taps than the stride, some pixels have no phase.
#pragma once

#include <algorithm>
#include <numeric>

#include "common/arithmetic.hpp"
#include "common/conv_shape.hpp"

namespace warpbook::dgrad {

/// Rounds down, where C++ would round towards zero.
inline int floor_div(int dividend, int divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

/// The height or the width of a convolution. The two split into phases independently.
struct Axis {
  int pixels, outputs;  // of dx and of dy
  int taps, stride, padding, dilation;

  static Axis down(const ConvShape& shape) {
    return {shape.height,   shape.out_height(), shape.filter_height,
            shape.stride.h, shape.padding.h,    shape.dilation.h};
  }
  static Axis across(const ConvShape& shape) {
    return {shape.width,    shape.out_width(), shape.filter_width,
            shape.stride.w, shape.padding.w,   shape.dilation.w};
  }

  /// From one tap of a phase to its next: how far on in the filter, and how far back in dy.
  int tap_step() const { return stride / std::gcd(stride, dilation); }
  int dy_step() const { return dilation / std::gcd(stride, dilation); }

  int phases() const { return std::min(tap_step(), taps); }
  int taps_of(int phase) const { return ceil_div(taps - phase, tap_step()); }
  /// Where the phase's first tap sends the first dy. That may lie outside dx.
  int first_pixel_of(int phase) const { return phase * dilation - padding; }
};

}  // namespace warpbook::dgrad
