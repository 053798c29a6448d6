// The inner loop of the kernels that take any filter. A thread has a run of outputs in one row, and
// slides along a filter row, so that every input that it loads serves the whole run:
//
//   inputs   a b c d e f g h i j k
//   tap 0    0 1 2 3 4 5 6 7           the outputs that each input is added to
//   tap 1      0 1 2 3 4 5 6 7
//   tap 2        0 1 2 3 4 5 6 7
//
// At stride 2 the even taps make one such pattern and the odd taps another: those are the phases.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/conv/depthwise/packed.cuh"
#include "kernels/conv/strides.hpp"
#include "kernels/gemm/tiles.hpp"

namespace warpbook::depthwise {

inline constexpr int run_length = 8;
inline constexpr int taps_per_step = 4;
inline constexpr std::size_t most_staged_bytes = 32 << 10;

/// The most threads to lay side by side, if each has so many bytes of weights to stage.
inline int most_staging_lanes(std::size_t bytes) {
  return std::clamp<int>(most_staged_bytes / bytes, 8, 32);
}

/// Within one phase.
struct SlideSteps {
  int tap;
  int col;  // between inputs. If it is capped, only the first is needed.
  std::int64_t bytes;
};

/// The sums of one run. Like LongSum, it stays accurate however many terms they have.
struct RunSums {
  float total[run_length][1];
  float partial[run_length] = {};
  int terms = 0;

  __device__ __forceinline__ void carry() {
#pragma unroll
    for (int i = 0; i < run_length; ++i) {
      total[i][0] += partial[i];
      partial[i] = 0;
    }
    terms = 0;
  }
};

/// Adds one phase of one filter row. Its first input, which may be padding, is in column `col`.
template <class T>
__device__ __forceinline__ void slide(RunSums& sums, const T* input, int col, int width,
                                      const T* weight, int taps, const SlideSteps& steps) {
  const char* address = reinterpret_cast<const char*>(input);
  const auto next_input = [&] {
    const auto value =
        Packed<T, 1>::load(reinterpret_cast<const T*>(address), is_inside(col, width));
    col = min(col + steps.col, width);  // so that it cannot overflow
    address += steps.bytes;
    return value[0];
  };
  constexpr int kept = run_length - 1;
  float inputs[kept + taps_per_step];
#pragma unroll
  for (int i = 0; i < kept; ++i) inputs[i] = next_input();

#pragma unroll 1
  for (; taps > 0; taps -= taps_per_step) {
    float weights[taps_per_step];
#pragma unroll
    for (int t = 0; t < taps_per_step; ++t, weight += steps.tap) {
      weights[t] = Packed<T, 1>::load(weight, t < taps)[0];
      inputs[kept + t] = next_input();
    }
#pragma unroll
    for (int t = 0; t < taps_per_step; ++t) {
      if (t >= taps) break;  // a weight of zero would turn an Inf into NaN
#pragma unroll
      for (int i = 0; i < run_length; ++i) sums.partial[i] += weights[t] * inputs[t + i];
    }
#pragma unroll
    for (int i = 0; i < kept; ++i) inputs[i] = inputs[i + taps_per_step];
    sums.terms += taps_per_step;
    if (sums.terms >= terms_per_partial_sum) sums.carry();
  }
}

}  // namespace warpbook::depthwise
