// A warp's 16 rows of scores or of results, spread over its lanes as tensor cores leave them.
// Four neighbouring lanes, a quad, share an upper row and the lower row 8 below it:
//
//                    fragment 0        fragment 1
//   upper row    │ 0 0 1 1 2 2 3 3 │ 0 0 1 1 2 2 3 3 │ ...     which lane of the quad holds it
//   lower row    │ 0 0 1 1 2 2 3 3 │ 0 0 1 1 2 2 3 3 │
#pragma once

#include <cstdint>

#include "kernels/attention/heads.cuh"
#include "kernels/gemm/stage.cuh"

namespace warpbook::attention {

template <int Columns>
using Fragments = float[Columns / fragment_columns][4];

inline constexpr int quad_lanes = 4;
inline constexpr int lane_rows = 2;
inline constexpr int between_lane_rows = 8;
inline constexpr int slice_columns = 16;  // the depth of one instruction, in 16 bits

/// Which of the warp's rows is this lane's row 0 or 1.
__device__ __forceinline__ int row_in_warp(int lane_row) {
  return row_in_fragment() + lane_row * between_lane_rows;
}

/// Calls `visit(first_value, second_value, lane_row, column)` for each place that this lane holds.
template <int Count, class Visit>
__device__ __forceinline__ void for_each_pair(float (&first)[Count][4], float (&second)[Count][4],
                                              const Visit& visit) {
#pragma unroll
  for (int j = 0; j < Count; ++j) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int column = j * fragment_columns + column_in_fragment() + i % 2;
      visit(first[j][i], second[j][i], i / 2, column);
    }
  }
}

template <int Count, class Visit>
__device__ __forceinline__ void for_each_value(float (&fragments)[Count][4], const Visit& visit) {
  for_each_pair(fragments, fragments,
                [&](float& value, float&, int row, int column) { visit(value, row, column); });
}

__device__ __forceinline__ float quad_sum(float value) {
  value += __shfl_xor_sync(~0U, value, 1);
  return value + __shfl_xor_sync(~0U, value, 2);
}

__device__ __forceinline__ float quad_max(float value) {
  value = fmaxf(value, __shfl_xor_sync(~0U, value, 1));
  return fmaxf(value, __shfl_xor_sync(~0U, value, 2));
}

/// Two fragments of sums lie in the very lanes where a tensor core wants a slice of A. So one
/// product's result feeds the next without leaving its registers.
template <class T, int Count>
__device__ __forceinline__ void round_to_operand(std::uint32_t (&a)[4],
                                                 const float (&fragments)[Count][4], int slice) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const Vector<T, 2> pair = round_to<T, 2>(&fragments[2 * slice + i / 2][i % 2 * 2]);
    a[i] = reinterpret_cast<const std::uint32_t&>(pair);
  }
}

/// Stores the rows from `first_token` on, each times its factor, as far as the matrix goes.
template <bool InPairs, class T, int Count>
__device__ __forceinline__ void store_rows(const Tokens<T>& matrix, int first_token,
                                           const float (&fragments)[Count][4],
                                           const float (&factors)[lane_rows]) {
#pragma unroll
  for (int row = 0; row < lane_rows; ++row) {
    if (first_token + row_in_warp(row) >= matrix.count) continue;
    T* const token = matrix[first_token + row_in_warp(row)];
#pragma unroll
    for (int j = 0; j < Count; ++j) {
      const int column = j * fragment_columns + column_in_fragment();
      const float values[] = {fragments[j][2 * row] * factors[row],
                              fragments[j][2 * row + 1] * factors[row]};
      const Vector<T, 2> pair = round_to<T, 2>(values);
      if constexpr (InPairs) {
        if (column < matrix.size) store_pair(token + column, pair);
      } else {
        if (column < matrix.size) token[column] = pair.values[0];
        if (column + 1 < matrix.size) token[column + 1] = pair.values[1];
      }
    }
  }
}

}  // namespace warpbook::attention
