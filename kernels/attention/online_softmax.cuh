// A softmax over scores that come a tile at a time, and are then forgotten.
//
// Each row's weights are relative to its largest score so far. When a tile brings a larger one, all
// that was summed before shrinks by one factor. The division by the sum waits until the end.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/attention/fragments.cuh"
#include "kernels/ptx/exp2.cuh"

namespace warpbook::attention {

template <class T>
class OnlineSoftmax {
 public:
  /// For a warp's 16 queries.
  __device__ OnlineSoftmax(const Forward<T>& task, int first_query)
      : task_(task), first_query_(first_query) {}

  /// Turns the scores of the keys from `first_key` on into weights.
  template <int Count>
  __device__ __forceinline__ void weigh(float (&scores)[Count][4], int first_key) {
    if (first_key + Count * fragment_columns > task_.mask.end_for(first_query_))
      hide_masked(scores, first_key);

    float largest[lane_rows] = {-INFINITY, -INFINITY};
    for_each_value(scores,
                   [&](float score, int row, int) { largest[row] = fmaxf(largest[row], score); });
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const float peak = fmaxf(peaks_[row], quad_max(largest[row]) * task_.exponent_scale);
      shrinkage_[row] = ptx::exp2(peaks_[row] - peak);
      sums_[row] *= shrinkage_[row];
      peaks_[row] = peak;
    }
    for_each_value(scores, [&](float& score, int row, int) {
      score = ptx::exp2(fmaf(score, task_.exponent_scale, -peaks_[row]));
      sums_[row] += score;
    });
  }

  /// Makes what was summed with earlier weights agree with the latest.
  template <int Count>
  __device__ __forceinline__ void shrink(float (&output)[Count][4]) const {
    for_each_value(output, [&](float& sum, int row, int) { sum *= shrinkage_[row]; });
  }

  template <bool InPairs, int Count>
  __device__ __forceinline__ void divide_and_store(const float (&output)[Count][4],
                                                   int head) const {
    float factors[lane_rows];
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const float sum = quad_sum(sums_[row]);
      factors[row] = __fdividef(1, sum);
      const int query = first_query_ + row_in_warp(row);
      if (task_.log_sums && query < task_.queries.tokens && column_in_fragment() == 0)
        task_.log_sums[task_.row_of(head, query)] = peaks_[row] + log2f(sum);
    }
    store_rows<InPairs>(task_.output[head], first_query_, output, factors);
  }

 private:
  template <int Count>
  __device__ __forceinline__ void hide_masked(float (&scores)[Count][4], int first_key) const {
    const int ends[lane_rows] = {task_.mask.end_for(first_query_ + row_in_warp(0)) - first_key,
                                 task_.mask.end_for(first_query_ + row_in_warp(1)) - first_key};
    for_each_value(scores, [&](float& score, int row, int key) {
      if (key >= ends[row]) score = -INFINITY;
    });
  }

  const Forward<T>& task_;
  int first_query_;
  /// The largest exponent so far. It starts finite, since -Inf less -Inf would be NaN.
  float peaks_[lane_rows] = {-FLT_MAX, -FLT_MAX};
  float sums_[lane_rows] = {};  // of this lane's columns alone, until the end
  float shrinkage_[lane_rows] = {};
};

}  // namespace warpbook::attention
