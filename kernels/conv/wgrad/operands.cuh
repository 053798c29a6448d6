// The weights' gradient as the loops whose threads load and store see it.
#pragma once

#include "kernels/conv/implicit_gemm/im2col.cuh"
#include "kernels/conv/wgrad/summation.hpp"

namespace warpbook::wgrad {

/// One matrix for each part of each group, with a row for each filter.
inline GemmSize size_of(const ConvShape& shape, const Parts& parts) {
  return {shape.filters_per_group(), shape.depth(), parts.pixels, parts.count * shape.groups};
}

template <class T>
Im2col<T> x_operand(const ConvProblem& problem, const ConvTensors& tensors) {
  return {static_cast<const T*>(tensors.input), problem.shape, problem.layout};
}

/// dy is its own im2col matrix for a filter of one tap.
template <class T>
Im2col<T> dy_operand(const ConvProblem& problem, const ConvTensors& tensors) {
  const ConvShape& shape = problem.shape;
  return {static_cast<const T*>(tensors.weights),
          {.batch = shape.batch,
           .channels = shape.filters,
           .height = shape.out_height(),
           .width = shape.out_width(),
           .groups = shape.groups},
          problem.layout};
}

/// Dense matrices, either of sums or of dw itself. It is shaped like Output. With `InVectors`, the
/// columns and the address must be multiples of whatever is stored at once.
template <class T, bool InVectors>
struct SumsOutput {
  static constexpr int column_stride = 1;
  float* sums;  // or null
  T* dw;
  int rows, columns;

  SumsOutput(const GemmSize& size, const ConvTensors& tensors, float* sums)
      : sums(sums), dw(static_cast<T*>(tensors.output)), rows(size.rows), columns(size.columns) {}

  __device__ std::int64_t row_start(int batch, int row) const {
    return (std::int64_t{batch} * rows + row) * columns;
  }

  template <int Count>
  __device__ __forceinline__ void store(std::int64_t row, int /*batch*/, int first_column,
                                        const float* totals) const {
    if (sums) {
      put(sums + row, first_column, round_to<float, Count>(totals));
    } else {
      put(dw + row, first_column, round_to<T, Count>(totals));
    }
  }

 private:
  template <class Element, int Count>
  __device__ __forceinline__ void put(Element* row, int first_column,
                                      const Vector<Element, Count>& vector) const {
    if constexpr (InVectors) {
      using Bits = std::conditional_t<sizeof vector == 4, unsigned,
                                      std::conditional_t<sizeof vector == 8, uint2, uint4>>;
      // An ordinary store, but one that the compiler cannot break into smaller ones.
      if (first_column < columns)
        __stwb(reinterpret_cast<Bits*>(row + first_column), reinterpret_cast<const Bits&>(vector));
    } else {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (first_column + i < columns) row[first_column + i] = vector.values[i];
      }
    }
  }
};

}  // namespace warpbook::wgrad
