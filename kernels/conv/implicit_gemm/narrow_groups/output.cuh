// The epilogue of the kernel for narrow groups.
//
// mma leaves a lane two columns of each of a strip's four fragments. To store 16 bytes it needs
// eight neighbouring slots, so the four lanes of a row transpose their pairs:
//
//   lane 0:  0 1   8  9  16 17  24 25          0  1   2  3   4  5   6  7
//   lane 1:  2 3  10 11  18 19  26 27    ⇒     8  9  10 11  12 13  14 15
//   …
//
// That takes two exchanges, each of which swaps a bit of the lane's number with a bit of the
// fragment's. Among fragments of one bundle the same swap is free: slot_in_row reorders the
// weights.
#pragma once

#include "kernels/activation.cuh"
#include "kernels/conv/implicit_gemm/narrow_groups/geometry.cuh"
#include "kernels/conv/plain_sum.cuh"

namespace warpbook::narrow_groups {

inline constexpr int lane_slots = 2 * strip_fragments;
using Totals = Vector<float, lane_slots>;

/// The exchanges that slot_in_row leaves to be done, on one word of each fragment.
template <int Sharing, class Word>
__device__ __forceinline__ void exchange(Word (&words)[strip_fragments]) {
#pragma unroll
  for (int bit = Sharing; bit < strip_fragments; bit *= 2) {
    const bool is_upper = (threadIdx.x & bit) != 0;
#pragma unroll
    for (int i = 0; i < strip_fragments; ++i) {
      if ((i & bit) != 0) continue;
      const Word received = __shfl_xor_sync(whole_warp, is_upper ? words[i] : words[i + bit], bit);
      words[i] = is_upper ? received : words[i];
      words[i + bit] = is_upper ? words[i + bit] : received;
    }
  }
}

/// Also true of some sums with an Inf, which does no harm.
__device__ __forceinline__ bool has_nan(const Sums& sums) {
  float all = 0;
#pragma unroll
  for (int i = 0; i < 2 * strip_fragments; ++i) {
    const float* const fragment = sums[i % 2][i / 2];
    all += (fragment[0] + fragment[1]) + (fragment[2] + fragment[3]);
  }
  return isnan(all);
}

/// A pixel is an index through the whole batch, or negative if it has no output. Each lane brings
/// one of the warp's 32, and stores its filters for four of them.
template <class T>
struct Epilogue {
  using Rounded = Vector<T, lane_slots>;
  static constexpr int pixels_at_once = 8;

  T* output;
  const T* bias;
  const T* residual;
  Activation activation;
  Strides strides;
  Divisor plane, width;
  bool has_vectors;  // each lane's slots are an aligned vector, in output and residual alike
  bool is_simple;    // that, with neither a residual nor a smooth activation
  PlainSum<T> plain_sum;

  template <int Sharing>
  __device__ __forceinline__ void store(Sums& sums, int my_pixel, const Filters& filters) const {
    if constexpr (sizeof(T) == 2) {
      if (is_simple) return store_simply<Sharing>(sums, my_pixel, filters);
    }
#pragma unroll 1
    for (int first = 0; first < warp_threads; first += pixels_at_once) {
      Totals totals;
#pragma unroll
      for (int column = 0; column < 2; ++column) {
        float words[strip_fragments];
#pragma unroll
        for (int i = 0; i < strip_fragments; ++i) {
          // The other pixels move up, since a loop that is not unrolled cannot index registers.
          words[i] = sums[0][i][column];
          sums[0][i][column] = sums[0][i][column + 2];
          sums[0][i][column + 2] = sums[1][i][column];
          sums[1][i][column] = sums[1][i][column + 2];
        }
        exchange<Sharing>(words);
#pragma unroll
        for (int i = 0; i < strip_fragments; ++i) totals.values[2 * i + column] = words[i];
      }
      const int pixel = __shfl_sync(whole_warp, my_pixel, first + row_in_fragment());
      if (pixel >= 0 && filters.count > 0) store_in_general(totals, pixel, filters);
    }
  }

  /// Rounding first halves the words to exchange.
  template <int Sharing>
  __device__ __forceinline__ void store_simply(Sums& sums, int my_pixel,
                                               const Filters& filters) const {
    if (activation != Activation::none) {
#pragma unroll
      for (int i = 0; i < 2 * strip_fragments; ++i) rectify<4>(sums[i % 2][i / 2], activation);
    }
    T* const first_pixel = output + filters.first;
#pragma unroll
    for (int part = 0; part < warp_threads / pixels_at_once; ++part) {
      Vector<std::uint32_t, strip_fragments> pairs;
#pragma unroll
      for (int i = 0; i < strip_fragments; ++i) {
        const Vector<T, 2> pair = round_to<T, 2>(sums[part / 2][i] + part % 2 * 2);
        pairs.values[i] = reinterpret_cast<const std::uint32_t&>(pair);
      }
      exchange<Sharing>(pairs.values);
      const int pixel =
          __shfl_sync(whole_warp, my_pixel, part * pixels_at_once + row_in_fragment());
      T* const target = first_pixel + std::int64_t{pixel} * plain_sum.shape.filters;
      if (pixel >= 0 && filters.count > 0) *reinterpret_cast<decltype(pairs)*>(target) = pairs;
    }
  }

  /// Sums again whatever store() left as NaN: a zero weight may have met another group's Inf.
  __device__ __forceinline__ void mend(int my_pixel, const Filters& filters) const {
#pragma unroll 1
    for (int i = 0; i < warp_threads / pixels_at_once * lane_slots; ++i) {
      const int pixel =
          __shfl_sync(whole_warp, my_pixel, i / lane_slots * pixels_at_once + row_in_fragment());
      if (pixel < 0 || i % lane_slots >= filters.count) continue;
      const int filter = filters.first + i % lane_slots;
      const auto [image, in_plane] = plane.divide(pixel);
      const auto [row, col] = width.divide(in_plane);
      const std::int64_t index = strides.offset(image, filter, row, col);
      if (!isnan(static_cast<float>(output[index]))) continue;
      float total = plain_sum.at({image, filter, row, col});
      if (bias) total += static_cast<float>(bias[filter]);
      if (residual) total += static_cast<float>(residual[index]);
      activate<1>(&total, activation);
      output[index] = static_cast<T>(total);
    }
  }

  __device__ static Rounded gather(const T* element, std::int64_t stride, int count) {
    Rounded vector{};
#pragma unroll
    for (int i = 0; i < lane_slots; ++i, element += stride) {
      if (i < count) vector.values[i] = *element;
    }
    return vector;
  }

  __device__ __forceinline__ void store_in_general(Totals totals, int pixel,
                                                   const Filters& filters) const {
    const auto [image, in_plane] = plane.divide(pixel);
    const std::int64_t first = strides.offset(image, filters.first, 0, in_plane);
    if (residual) {
      const Rounded added = has_vectors ? reinterpret_cast<const Rounded&>(residual[first])
                                        : gather(residual + first, strides.channel, filters.count);
#pragma unroll
      for (int i = 0; i < lane_slots; ++i) totals.values[i] += static_cast<float>(added.values[i]);
    }
    activate<lane_slots>(totals.values, activation);
    const Rounded rounded = round_to<T, lane_slots>(totals.values);
    if (has_vectors) {
      reinterpret_cast<Rounded&>(output[first]) = rounded;
    } else {
      T* element = output + first;
#pragma unroll
      for (int i = 0; i < lane_slots; ++i, element += strides.channel) {
        if (i < filters.count) *element = rounded.values[i];
      }
    }
  }
};

}  // namespace warpbook::narrow_groups
