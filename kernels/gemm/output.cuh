// The epilogue: adds the bias and the residual, applies the activation, rounds once, and puts a
// product's elements where they belong.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/activation.cuh"
#include "kernels/vectors.cuh"

namespace warpbook {

/// Strides cover a plain matrix, NHWC and NCHW alike. In a convolution a row is a pixel, a column
/// is a filter and the batch is the group.
template <class T>
struct Output {
  T* data;
  const T* bias;  // batch × columns, or null
  int rows, columns;
  int rows_per_image;
  std::int64_t image_stride;  // 0 if all rows are evenly spaced
  std::int64_t row_stride, column_stride, batch_stride;

  /// Rows are evenly spaced, and made of whole, aligned vectors of this many elements; else 1.
  int vector_width = 1;
  int first_row = 0;
  const T* residual = nullptr;  // laid out like the data
  Activation activation = Activation::none;
  bool has_one_bias = false;  // for the whole batch

  static Output row_major(T* data, const T* bias, int rows, int columns, std::int64_t row_stride,
                          std::int64_t batch_stride) {
    const std::uint64_t first_element = reinterpret_cast<std::uintptr_t>(data) / sizeof(T);
    const std::uint64_t all_offsets = first_element | columns | row_stride | batch_stride;
    constexpr int widest_vector = 8;
    const int width = 1 << std::countr_zero(all_offsets | widest_vector);
    return {data, bias, rows, columns, rows, 0, row_stride, 1, batch_stride, width};
  }

  Output some_rows(int first, int count) const {
    Output part = *this;
    part.rows = count;
    if (image_stride != 0) {
      part.first_row += first;
    } else {
      part.data += first * row_stride;
      if (residual) part.residual += first * row_stride;
    }
    return part;
  }

  /// Whether all that follows the bias is cheap enough to unroll for every sum of a tile.
  __host__ __device__ bool is_plain() const { return !residual && !is_smooth(activation); }

  __device__ T* row_start(int batch, int row) const {
    T* const matrix = data + batch * batch_stride;
    if (image_stride == 0) return matrix + row * row_stride;  // spares a division
    row += first_row;
    return matrix + row / rows_per_image * image_stride + row % rows_per_image * row_stride;
  }

  __device__ float bias_at(int batch, int column) const {
    if (!bias || column >= columns) return 0;
    return static_cast<float>(bias[(has_one_bias ? 0 : batch * columns) + column]);
  }

  __device__ float residual_at(const T* row, int column) const {
    return column < columns ? static_cast<float>(residual[row - data + column * column_stride]) : 0;
  }

  /// Stores the sums of `Count` neighbouring columns, the first a multiple of Count, as far as the
  /// row goes. The row must exist.
  template <int Count>
  __device__ __forceinline__ void store(T* row, int batch, int first_column,
                                        const float* sums) const {
    if (first_column >= columns) return;
    float totals[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) totals[i] = sums[i];
    if (bias) {
#pragma unroll
      for (int i = 0; i < Count; ++i) totals[i] += bias_at(batch, first_column + i);
    }
    store_biased(row, first_column, totals);
  }

  /// The same for sums that have their bias.
  template <int Count>
  __device__ __forceinline__ void store_biased(T* row, int first_column,
                                               float (&totals)[Count]) const {
    if (residual) {
#pragma unroll
      for (int i = 0; i < Count; ++i) totals[i] += residual_at(row, first_column + i);
    }
    activate<Count>(totals, activation);
    const Vector<T, Count> vector = round_to<T, Count>(totals);
    if (vector_width >= Count) {
      *reinterpret_cast<Vector<T, Count>*>(row + first_column) = vector;
    } else {
      scatter(row, first_column, vector);
    }
  }

  template <int Count>
  __device__ __forceinline__ void scatter(T* row, int first_column,
                                          const Vector<T, Count>& vector) const {
    T* element = row + first_column * column_stride;
#pragma unroll
    for (int i = 0; i < Count; ++i, element += column_stride) {
      if (first_column + i < columns) *element = vector.values[i];
    }
  }
};

}  // namespace warpbook
