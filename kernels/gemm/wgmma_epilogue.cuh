// How sums leave the wgmma loop: through the boxes of wgmma_boxes.cuh, and from there by TMA where
// the output allows it. Each warp then sends its own 16 rows, and so waits for no other.
#pragma once

#include "kernels/gemm/tensor_map.hpp"
#include "kernels/gemm/wgmma_boxes.cuh"
#include "kernels/gemm/wgmma_residual.cuh"

namespace warpbook::wgmma {

inline constexpr int run_rows = 4;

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
        by_tma(!is_smooth(output.activation) && output.vector_width >= chunk_elements<T> &&
               is_chunk_aligned(output.residual)),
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
  __device__ bool has_boxed_residual() const { return output.residual && by_tma; }
};

/// Belongs to one warpgroup, which brings its own two boxes.
template <class T>
class Epilogue {
 public:
  __device__ Epilogue(const Destination<T>& destination, OutputBox<T>* boxes, int consumer)
      : destination_(destination), boxes_(boxes), barrier_(first_epilogue_barrier + consumer) {}

  /// The warpgroup is about to multiply this part of the output.
  template <int Rows, int Columns>
  __device__ __forceinline__ void expect(const TileCorner& corner) const {
    if (destination_.has_boxed_residual())
      prefetch_residual<Rows, Columns>(destination_.output, corner);
  }

  template <int Fragments>
  __device__ __forceinline__ void store_slab(float (&sums)[Fragments][4], const TileCorner& slab) {
    const Output<T>& output = destination_.output;
    if (output.bias) add_bias(sums, output, slab);
    if (!output.is_plain() && !destination_.by_tma) return store_by_threads(sums, slab);
#pragma unroll
    for (int next = 0; next < Fragments; next += box_fragments<T>) {
      // If boxes do not divide the width, the last one overlaps the one before.
      const int first = min(next, Fragments - box_fragments<T>);
      const TileCorner corner{slab.batch, slab.row, slab.column + first * fragment_columns};
      OutputBox<T>& box = boxes_.take();
      if (output.residual)
        add_residual(&sums[first], next - first, output, corner, box, boxes_.warp_row());
      if (output.activation != Activation::none) {  // doing it twice in an overlap does no harm
#pragma unroll
        for (int j = 0; j < box_fragments<T>; ++j) rectify<4>(sums[first + j], output.activation);
      }
      if (destination_.in_runs) {
        store_transposed(box, &sums[first], corner);
      } else {
        boxes_.fill(box, &sums[first]);
        send(box, corner);
      }
    }
  }

  __device__ void finish() const {
    boxes_.finish();
  }

 private:
  __device__ static unsigned thread() {
    return threadIdx.x % warpgroup_threads;
  }
  __device__ static unsigned lane() {
    return threadIdx.x % warp_threads;
  }

  /// For GELU, which is too long to unroll for every sum, and a residual that is not in whole
  /// chunks. The sums cross the box as floats, and threads finish and store them four at a time.
  template <int Fragments>
  __device__ __forceinline__ void store_by_threads(float (&sums)[Fragments][4],
                                                   const TileCorner& slab) {
    const Output<T>& output = destination_.output;
#pragma unroll 1
    for (int first = 0; first < Fragments; first += box_fragments<float>) {
      OutputBox<float>& box = boxes_.take_for_floats(sums, first);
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

  __device__ __forceinline__ void send(OutputBox<T>& box, const TileCorner& corner) const {
    if (!destination_.by_tma) {
      ptx::named_barrier_wait(barrier_, warpgroup_threads);
      return destination_.output.row_stride > 1 ? copy_rows(box, corner) : scatter(box, corner);
    }
    boxes_.send(box, destination_.map, corner);
  }

  /// Here a row of the box is a column of the output, and so a stretch of one plane.
  __device__ __forceinline__ void store_transposed(OutputBox<T>& box, const float (*sums)[4],
                                                   const TileCorner& corner) const {
    if constexpr (!std::is_same_v<T, float>) {
#pragma unroll
      for (int j = 0; j < box_fragments<T>; j += 2) {
        ptx::store_matrices_transposed(&box.chunk((j + lane() / 16) * fragment_columns + lane() % 8,
                                                  boxes_.warp_row() / 8 + lane() / 8 % 2),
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
  Boxes<T> boxes_;
  int barrier_;
};

}  // namespace warpbook::wgmma
