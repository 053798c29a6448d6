// How sums leave the wgmma loop. A lane holds two elements here and two there, which would waste
// most of each memory transaction. So a warpgroup lays out a box of 64 rows × 128 bytes in shared
// memory, and TMA stores that while the warpgroup fills a second one. Each warp sends its own 16
// rows, and so waits for no other.
#pragma once

#include "kernels/gemm/stage.cuh"
#include "kernels/gemm/tensor_map.hpp"
#include "kernels/gemm/wgmma_ring.cuh"
#include "kernels/ptx/tma.cuh"

namespace warpbook::wgmma {

inline constexpr int slab_rows = 64;  // what one wgmma instruction covers
inline constexpr int run_rows = 4;

template <class T>
using OutputBox = SwizzledRows<T, slab_rows>;

/// Two fragments of sums in 16 bits, as the four matrices of a stmatrix.
template <class T>
__device__ __forceinline__ Vector<std::uint32_t, 4> round_fragments(const float (*sums)[4]) {
  Vector<std::uint32_t, 4> words;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    reinterpret_cast<Vector<T, 2>&>(words.values[i]) = round_to<T, 2>(&sums[i / 2][i % 2 * 2]);
  }
  return words;
}

template <class T>
class Epilogue;

template <class T>
struct Destination {
  using Writer = Epilogue<T>;

  CUtensorMap map{};
  Output<T> output;
  bool by_tma;
  /// NCHW in 16 bits, where the planes are made of whole, aligned runs of pixels.
  bool in_runs;

  Destination(const Output<T>& output, int batch)
      : output(output),
        by_tma(output.is_plain() && output.vector_width >= chunk_elements<T>),
        in_runs(sizeof(T) == 2 && output.row_stride == 1 && output.column_stride > 1 &&
                (reinterpret_cast<std::uintptr_t>(output.data) / sizeof(T) | output.column_stride |
                 output.first_row | output.rows) %
                        run_rows ==
                    0) {
    if (by_tma) {
      map = matrix_map({output.data, result_type<T>, output.rows, output.columns, batch,
                        output.row_stride, output.batch_stride},
                       fragment_rows);
    }
  }

  __device__ void prefetch() const {
    if (by_tma) ptx::prefetch_tensor_map(map);
  }
};

/// Belongs to one warpgroup, which brings its own two boxes.
template <class T>
class Epilogue {
 public:
  __device__ Epilogue(const Destination<T>& destination, OutputBox<T>* boxes, int consumer)
      : destination_(destination),
        boxes_(boxes),
        barrier_(first_epilogue_barrier + consumer),
        warp_row_(uniform_warp() % warpgroup_warps * fragment_rows) {}

  template <int Fragments>
  __device__ __forceinline__ void store_slab(float (&sums)[Fragments][4], const TileCorner& slab) {
    const Output<T>& output = destination_.output;
    if (output.bias) add_bias(sums, slab);
    if (!output.is_plain()) return store_by_threads(sums, slab);
#pragma unroll
    for (int next = 0; next < Fragments; next += box_fragments) {
      // If boxes do not divide the width, the last one overlaps the one before.
      const int first = min(next, Fragments - box_fragments);
      const TileCorner corner{slab.batch, slab.row, slab.column + first * fragment_columns};
      if (output.activation != Activation::none) {  // doing it twice in an overlap does no harm
#pragma unroll
        for (int j = 0; j < box_fragments; ++j) rectify<4>(sums[first + j], output.activation);
      }
      OutputBox<T>& box = take_box();
      if (destination_.in_runs) {
        store_transposed(box, &sums[first], corner);
      } else {
        fill(box, &sums[first]);
        send(box, corner);
      }
    }
  }

  /// Shared memory must outlive the stores that read it.
  __device__ void finish() const {
    if (ptx::is_elected()) ptx::tma_store_wait<0>();
  }

 private:
  static constexpr int box_fragments = stage_depth<T> / fragment_columns;

  __device__ static unsigned thread() {
    return threadIdx.x % warpgroup_threads;
  }
  __device__ static unsigned lane() {
    return threadIdx.x % warp_threads;
  }

  template <int Fragments>
  __device__ __forceinline__ void add_bias(float (&sums)[Fragments][4],
                                           const TileCorner& slab) const {
#pragma unroll
    for (int j = 0; j < Fragments; ++j) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const float bias = destination_.output.bias_at(
            slab.batch, slab.column + j * fragment_columns + column_in_fragment() + i);
        sums[j][i] += bias;
        sums[j][i + 2] += bias;
      }
    }
  }

  /// A residual wants to be read in whole rows, and GELU is too long to unroll for every sum. So
  /// the sums cross the box as floats, and threads finish and store them four at a time.
  template <int Fragments>
  __device__ __forceinline__ void store_by_threads(float (&sums)[Fragments][4],
                                                   const TileCorner& slab) {
    constexpr int float_fragments = stage_depth<float> / fragment_columns;
    const Output<T>& output = destination_.output;
#pragma unroll 1
    for (int first = 0; first < Fragments; first += float_fragments) {
      auto& box = reinterpret_cast<OutputBox<float>&>(take_box());
#pragma unroll
      for (int j = 0; j < Fragments; ++j) {  // registers can only be named by constants
        if (j / float_fragments * float_fragments == first)
          put_fragment(box, j % float_fragments, sums[j]);
      }
      ptx::named_barrier_wait(barrier_, warpgroup_threads);

      const int index = thread() % chunks_per_row;
      const int column = slab.column + first * fragment_columns + index * chunk_elements<float>;
      const int end = min(output.columns, slab.column + Fragments * fragment_columns);
      const int rows = column < end ? min(slab_rows, output.rows - slab.row) : 0;
#pragma unroll 2
      for (int row = thread() / chunks_per_row; row < rows;
           row += warpgroup_threads / chunks_per_row) {
        auto totals = box.chunk(row, index);
        output.store_biased(output.row_start(slab.batch, slab.row + row), column, totals.values);
      }
    }
  }

  __device__ __forceinline__ OutputBox<T>& take_box() {
    if (ptx::is_elected()) ptx::tma_store_wait<1>();  // the store before last has read its box
    __syncwarp();
    current_ ^= 1;
    return boxes_[current_];
  }

  template <class Element>
  __device__ __forceinline__ void put_fragment(OutputBox<Element>& box, int fragment,
                                               const float (&sums)[4]) const {
    const unsigned column = fragment * fragment_columns + column_in_fragment();
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      auto& chunk =
          box.chunk(warp_row_ + row_in_fragment() + 8 * lower, column / chunk_elements<Element>);
      reinterpret_cast<Vector<Element, 2>&>(chunk.values[column % chunk_elements<Element>]) =
          round_to<Element, 2>(&sums[2 * lower]);
    }
  }

  __device__ __forceinline__ void fill(OutputBox<T>& box, const float (*sums)[4]) const {
    if constexpr (std::is_same_v<T, float>) {
#pragma unroll
      for (int j = 0; j < box_fragments; ++j) put_fragment(box, j, sums[j]);
    } else {
#pragma unroll
      for (int j = 0; j < box_fragments; j += 2) {  // a fragment is one chunk wide
        ptx::store_matrices(&box.chunk(warp_row_ + lane() % 16, j + lane() / 16),
                            round_fragments<T>(&sums[j]).values);
      }
    }
  }

  __device__ __forceinline__ void send(OutputBox<T>& box, const TileCorner& corner) const {
    if (!destination_.by_tma) {
      ptx::named_barrier_wait(barrier_, warpgroup_threads);
      return destination_.output.row_stride > 1 ? copy_rows(box, corner) : scatter(box, corner);
    }
    ptx::fence_for_async_units();
    __syncwarp();
    if (ptx::is_elected()) {
      ptx::tma_store(destination_.map, box.chunks[warp_row_], corner.column, corner.row + warp_row_,
                     corner.batch);
      ptx::tma_store_commit();
    }
  }

  /// Here a row of the box is a column of the output, and so a stretch of one plane.
  __device__ __forceinline__ void store_transposed(OutputBox<T>& box, const float (*sums)[4],
                                                   const TileCorner& corner) const {
    if constexpr (!std::is_same_v<T, float>) {
#pragma unroll
      for (int j = 0; j < box_fragments; j += 2) {
        ptx::store_matrices_transposed(&box.chunk((j + lane() / 16) * fragment_columns + lane() % 8,
                                                  warp_row_ / 8 + lane() / 8 % 2),
                                       round_fragments<T>(&sums[j]).values);
      }
      ptx::named_barrier_wait(barrier_, warpgroup_threads);

      using Run = Vector<T, run_rows>;
      constexpr int runs = slab_rows / run_rows;
      constexpr int columns_at_once = warpgroup_threads / runs;
      const Output<T>& output = destination_.output;
      const int row = thread() % runs * run_rows;
      const int first_column = thread() / runs;
      if (corner.row + row >= output.rows) return;
      T* target = output.row_start(corner.batch, corner.row + row) +
                  (corner.column + first_column) * output.column_stride;
#pragma unroll
      for (int i = 0; i < stage_depth<T>;
           i += columns_at_once, target += columns_at_once * output.column_stride) {
        const Run run =
            reinterpret_cast<const Run&>(box.chunk(first_column + i, row / 8).values[row % 8]);
        if (corner.column + first_column + i < output.columns)
          reinterpret_cast<Run&>(*target) = run;
      }
    }
  }

  /// For rows that are not aligned, as with 255 filters. Neighbouring threads take neighbouring
  /// columns.
  __device__ void copy_rows(OutputBox<T>& box, const TileCorner& corner) const {
    constexpr int rows_at_once = warpgroup_threads / stage_depth<T>;
    const Output<T>& output = destination_.output;
    const unsigned column = thread() % stage_depth<T>;
    const int rows = corner.column + static_cast<int>(column) < output.columns
                         ? min(slab_rows, output.rows - corner.row)
                         : 0;
    T* const top = output.data + (corner.batch * output.batch_stride +
                                  corner.row * output.row_stride + corner.column + column);
#pragma unroll 4
    for (int row = thread() / stage_depth<T>; row < rows; row += rows_at_once) {
      top[row * output.row_stride] =
          box.chunk(row, column / chunk_elements<T>).values[column % chunk_elements<T>];
    }
  }

  /// Neighbouring threads take neighbouring rows, which in NCHW are neighbours in memory.
  __device__ void scatter(OutputBox<T>& box, const TileCorner& corner) const {
    const Output<T>& output = destination_.output;
    const int row = thread() % slab_rows;
    if (corner.row + row >= output.rows) return;
    T* const start = output.row_start(corner.batch, corner.row + row);
#pragma unroll 1
    for (int index = thread() / slab_rows; index < chunks_per_row;
         index += warpgroup_threads / slab_rows) {
      const auto chunk = box.chunk(row, index);
      output.scatter(start, corner.column + index * chunk_elements<T>, chunk);
    }
  }

  const Destination<T>& destination_;
  OutputBox<T>* boxes_;
  int barrier_;
  unsigned warp_row_;
  int current_ = 0;
};

}  // namespace warpbook::wgmma
