// How the tensor-core loops keep an operand in shared memory, and how threads fill that in.
//
// A stage holds 128 bytes of depth for each row, as eight chunks. Tensor cores read the same chunk
// of eight rows at once, which would hit the same four banks eight times. So each row's chunks are
// shuffled by its number: the 128-byte swizzle, which TMA and wgmma know too.
//
//   row 0:  0 1 2 3 4 5 6 7
//   row 1:  1 0 3 2 5 4 7 6
//   row 2:  2 3 0 1 6 7 4 5   ...
//
//   chunk      16 bytes of a row: the unit of a copy
//   slice      32 bytes of depth: what one tensor-core instruction sums
//   step       128 bytes of depth: one trip round a main loop
//   stage      the shared memory that holds one step of A and B
//   fragment   16 × 8 sums, spread over the lanes of a warp
//   slab       the 64 rows of sums that one wgmma instruction covers
#pragma once

#include "kernels/gemm/product.cuh"
#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/mma.cuh"

namespace warpbook {

inline constexpr int chunks_per_row = stage_row_bytes / chunk_bytes;
inline constexpr int slice_bytes = 32;  // the depth of one mma or wgmma instruction
inline constexpr int chunks_per_slice = slice_bytes / chunk_bytes;
inline constexpr int slices_per_step = stage_row_bytes / slice_bytes;
inline constexpr int swizzle_rows = 8;  // after which the pattern repeats
inline constexpr int fragment_rows = 16;
inline constexpr int fragment_columns = 8;

// A lane's sums are at these and the next column, in this row and 8 below; see ptx/mma.cuh.
__device__ inline unsigned row_in_fragment() {
  return threadIdx.x % warp_threads / 4;
}
__device__ inline unsigned column_in_fragment() {
  return threadIdx.x % 4 * 2;
}

/// The elements of depth in a stage, and so in one step of a main loop.
template <class T>
inline constexpr int stage_depth = stage_row_bytes / sizeof(T);

template <class T, int Rows>
struct alignas(swizzle_rows* stage_row_bytes) SwizzledRows {
  using Chunk = Vector<T, chunk_elements<T>>;
  Chunk chunks[Rows][chunks_per_row];

  __device__ Chunk& chunk(int row, int index) { return chunks[row][index ^ (row % swizzle_rows)]; }
};

template <class T, int Rows, int Columns>
struct ProductStage {
  SwizzledRows<T, Rows> a;
  SwizzledRows<T, Columns> b;
};

/// A float on its way to a tensor core is a tf32.
template <class T>
__device__ __forceinline__ T for_tensor_cores(T value) {
  if constexpr (std::is_same_v<T, float>) value = ptx::round_to_tf32(value);
  return value;
}

/// Which of a tile's rows goes into a row of the stage.
struct InOrder {
  __device__ static int tile_row(int stage_row) { return stage_row; }
};

/// `Threads` threads fill a stage from any operand; each looks after one chunk of several rows.
template <int Rows, int Threads, class Operand, class Order = InOrder>
class Gatherer {
 public:
  using T = typename Operand::Element;

  __device__ Gatherer(const Operand& operand, int batch, int tile_row, int thread)
      : operand_(operand), first_row_(thread / chunks_per_row), chunk_(thread % chunks_per_row) {
#pragma unroll
    for (int i = 0; i < my_rows; ++i)
      rows_[i] = operand.row(batch, tile_row + Order::tile_row(row(i)));
  }

  __device__ void fill(SwizzledRows<T, Rows>& stage, int step, bool has_whole_chunks) const {
    if (has_whole_chunks) {
      start_chunks(stage, step);
    } else {
      copy_elements(stage, step);
    }
  }

  /// The fast way, for an operand that has whole chunks.
  __device__ void start_chunks(SwizzledRows<T, Rows>& stage, int step) const {
    const auto depth = operand_.at_depth(first_depth(step));
#pragma unroll
    for (int i = 0; i < my_rows; ++i) {
      const bool is_present = operand_.has(rows_[i], depth);
      ptx::copy_async(&stage.chunk(row(i), chunk_),
                      is_present ? operand_.address(rows_[i], depth) : operand_.data, is_present);
    }
  }

  /// The way that always works. It alone can round floats to tf32 on their way.
  template <bool Rounds = false>
  __device__ void copy_elements(SwizzledRows<T, Rows>& stage, int step) const {
#pragma unroll 2
    for (int element = 0; element < chunk_elements<T>; ++element) {
      const auto depth = operand_.at_depth(first_depth(step) + element);
      T values[my_rows];  // all loads start before the first store has to wait for one
#pragma unroll
      for (int i = 0; i < my_rows; ++i) values[i] = element_or_zero(operand_, rows_[i], depth);
#pragma unroll
      for (int i = 0; i < my_rows; ++i) {
        stage.chunk(row(i), chunk_).values[element] =
            Rounds ? for_tensor_cores(values[i]) : values[i];
      }
    }
  }

 private:
  static constexpr int row_spacing = Threads / chunks_per_row;
  static constexpr int my_rows = Rows / row_spacing;

  __device__ int row(int i) const {
    return first_row_ + i * row_spacing;
  }
  __device__ int first_depth(int step) const {
    return step * stage_depth<T> + chunk_ * chunk_elements<T>;
  }

  const Operand& operand_;
  int first_row_, chunk_;
  typename Operand::Row rows_[my_rows];
};

}  // namespace warpbook
