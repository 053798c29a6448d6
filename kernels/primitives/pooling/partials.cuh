// What is known of a window after some of its taps, in each of a thread's lanes.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/ptx/pair_compare.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::pool {

/// PyTorch's rule: of equal values the first wins, but of NaNs the last.
__device__ __forceinline__ bool displaces(float later, float best) {
  const bool is_larger = later > best;
  const bool is_nan = std::isnan(later);
  return is_larger | is_nan;  // || would be a branch
}

/// The largest values, and their taps' numbers. In 16 bits two lanes share each register, and are
/// compared as they are: choosing involves no arithmetic, so it needs no conversion.
template <class T, int Lanes>
class Maxima {
 public:
  Maxima() = default;
  __device__ __forceinline__ Maxima(const Vector<T, Lanes>& values, unsigned tap) {
    memcpy(values_, &values, sizeof(values_));
#pragma unroll
    for (unsigned& word : taps_) word = tap * in_each_lane;
  }

  /// The first lane's tap is padding. Should its -Inf win, the next tap holds one too.
  __device__ __forceinline__ void pad_first_lane() {
    ++taps_[0];
  }

  __device__ __forceinline__ Maxima followed_by(const Maxima& later) const {
    Maxima both;
#pragma unroll
    for (int i = 0; i < words; ++i) {
      if constexpr (word_lanes == 1) {
        const bool wins = displaces(__uint_as_float(later.values_[i]), __uint_as_float(values_[i]));
        both.values_[i] = wins ? later.values_[i] : values_[i];
        both.taps_[i] = wins ? later.taps_[i] : taps_[i];
      } else {
        const unsigned wins = ptx::where_greater<T>(later.values_[i], values_[i]) |
                              ptx::where_nan<T>(later.values_[i]);
        both.values_[i] = (later.values_[i] & wins) | (values_[i] & ~wins);
        both.taps_[i] = (later.taps_[i] & wins) | (taps_[i] & ~wins);
      }
    }
    return both;
  }

  __device__ __forceinline__ Vector<T, Lanes> values() const {
    Vector<T, Lanes> values;
    memcpy(static_cast<void*>(&values), values_, sizeof(values_));
    return values;
  }

  __device__ __forceinline__ Vector<std::uint8_t, Lanes> taps_counted_from(unsigned first) const {
    Vector<std::uint8_t, Lanes> taps;
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      taps.values[lane] =
          (taps_[lane / word_lanes] - first * in_each_lane) >> lane % word_lanes * 16;
    }
    return taps;
  }

 private:
  static constexpr int word_lanes = sizeof(unsigned) / sizeof(T);
  static constexpr int words = Lanes / word_lanes;
  static constexpr unsigned in_each_lane = word_lanes == 1 ? 1 : 0x10001;
  unsigned values_[words], taps_[words];
};

template <class T, int Lanes>
class Sums {
 public:
  Sums() = default;
  __device__ __forceinline__ Sums(const Vector<T, Lanes>& values, unsigned /*tap*/) {
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) sums_[lane] = values.values[lane];
  }

  __device__ __forceinline__ Sums followed_by(Sums later) const {
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) later.sums_[lane] += sums_[lane];
    return later;
  }

  __device__ __forceinline__ Vector<T, Lanes> times(float weight) const {
    float products[Lanes];
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) products[lane] = sums_[lane] * weight;
    return round_to<T, Lanes>(products);
  }

 private:
  float sums_[Lanes];
};

}  // namespace warpbook::pool
