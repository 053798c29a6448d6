// What every main loop is given: two operands and an output.
//
// An operand is a batch of matrices, rows × depth, that need not exist in memory. It splits the
// address of an element into a part for the row and a part for the depth, since a thread keeps the
// same rows for a whole tile and uses each depth for all of them:
//
//   Row row(batch, index)     Depth at_depth(index)     has(row, depth)     address(row, depth)
//
// Dense, below, is the plain one; convolution's is in conv/implicit_gemm/im2col.cuh.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "kernels/device.hpp"
#include "kernels/gemm/output.cuh"
#include "kernels/gemm/tiles.hpp"
#include "kernels/vectors.cuh"

namespace warpbook {

template <class T>
struct Dense {
  using Element = T;
  using Row = std::int64_t;
  using Depth = int;

  const T* data;
  int rows, depth;

  /// Rows past the end repeat the last one: their results are never stored, and this saves a test.
  __device__ Row row(int batch, int index) const {
    return (std::int64_t{batch} * rows + min(index, rows - 1)) * depth;
  }
  __device__ Depth at_depth(int index) const { return index; }
  __device__ bool has(Row /*row*/, Depth along) const { return along < depth; }
  __device__ const T* address(Row row, Depth along) const { return data + row + along; }

  /// Whether neighbours in memory are neighbours along the depth, rather than in the next row.
  __device__ bool is_depth_major() const { return true; }
  /// Whether every 16 bytes of a row are aligned, contiguous, and all present or all absent.
  bool has_whole_chunks() const { return is_chunk_aligned(data) && depth % chunk_elements<T> == 0; }
  double elements_in_memory(int batch) const { return 1.0 * batch * rows * depth; }
};

template <class Operand>
__device__ __forceinline__ typename Operand::Element element_or_zero(
    const Operand& operand, const typename Operand::Row& row,
    const typename Operand::Depth& depth) {
  return operand.has(row, depth) ? *operand.address(row, depth) : typename Operand::Element{};
}

/// output = A · Bᵀ
template <class A>
struct Product {
  using Element = typename A::Element;

  GemmSize size;
  A a;
  Dense<Element> b;
  Output<Element> output;
  bool has_one_b = false;  // for the whole batch; only TmaLoader knows of this

  // For the simt loop, which can also sum a very deep product, or a stretch of one for each batch.
  static constexpr bool is_deep = false;
  __device__ int first_depth(int /*batch*/) const { return 0; }
};

template <class A>
struct ProductKernel {
  std::string name;
  MainLoop main_loop;
  double predicted_microseconds;
  std::function<void(const Product<A>&, const Device&, cudaStream_t)> run;
  /// B must be in halves, as an OperandStore leaves it, and both operands must be aligned.
  bool takes_b_in_halves = false;
};

}  // namespace warpbook
