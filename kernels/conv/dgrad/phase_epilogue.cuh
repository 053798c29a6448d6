// How a phase's sums leave the wgmma loop. At stride 1 its rows are dx's, and TMA stores them.
// Otherwise they are spread out, and each warp copies its own 16 rows from the box, eight lanes to
// a row. It also writes the pixels of those cells that no tap reaches.
#pragma once

#include "kernels/conv/dgrad/cells.cuh"
#include "kernels/gemm/wgmma_boxes.cuh"

namespace warpbook::dgrad {

template <class T>
class PhaseEpilogue;

template <class T>
struct PhaseDestination {
  using Writer = PhaseEpilogue<T>;

  CUtensorMap map;
  Output<T> output;  // all of dx, in whole chunks
  Cells cells;
  bool by_tma;

  __device__ void prefetch() const {
    if (by_tma) ptx::prefetch_tensor_map(map);
  }
};

template <class T>
class PhaseEpilogue {
 public:
  __device__ PhaseEpilogue(const PhaseDestination<T>& destination, wgmma::OutputBox<T>* boxes,
                           int /*consumer*/)
      : destination_(destination), output_(destination.output), boxes_(boxes) {}

  template <int Fragments>
  __device__ __forceinline__ void store_slab(float (&sums)[Fragments][4], const TileCorner& tile) {
    const TileCorner slab{group_of(tile), tile.row, tile.column};
    const int phase = phase_of(tile);
    if (output_.bias) wgmma::add_bias(sums, output_, slab);
    if (output_.is_plain()) {
      store_rounded(sums, slab, phase);
    } else {
      store_from_floats(sums, slab, phase);
    }

    const Cells& cells = destination_.cells;
#pragma unroll 1
    for (int place = cells.phases + phase; place < cells.places_in_cell(); place += cells.phases)
      store_unreached(slab, place, Fragments * fragment_columns);
  }

  __device__ void finish() const {
    boxes_.finish();
  }

 private:
  using Chunk = Vector<T, chunk_elements<T>>;
  static constexpr int rows_at_once = warp_threads / chunks_per_row;
  static constexpr int lane_rows = fragment_rows / rows_at_once;
  static constexpr int quad = chunk_elements<float>;

  __device__ static int lane_chunk() {
    return threadIdx.x % chunks_per_row;
  }
  __device__ static int lane_row(int i) {
    return threadIdx.x % warp_threads / chunks_per_row + i * rows_at_once;
  }

  /// Each lane works out the pixel of one of the warp's rows, and row_start fetches it from there.
  __device__ int lane_pixel(const TileCorner& slab, int place) const {
    return destination_.cells.pixel_at(slab.row + boxes_.warp_row() + threadIdx.x % fragment_rows,
                                       place);
  }
  /// Null if the row is not in dx.
  __device__ T* row_start(const TileCorner& slab, int pixel_of_lane, int i) const {
    const int pixel = __shfl_sync(~0U, pixel_of_lane, lane_row(i));
    T* const start =
        output_.data + (slab.batch * output_.batch_stride + pixel * output_.row_stride);
    return pixel < 0 ? nullptr : start;
  }

  struct Rows {
    T* starts[lane_rows];
  };
  __device__ __forceinline__ Rows rows_of(const TileCorner& slab, int place) const {
    const int pixel = lane_pixel(slab, place);
    Rows rows;
#pragma unroll
    for (int i = 0; i < lane_rows; ++i) rows.starts[i] = row_start(slab, pixel, i);
    return rows;
  }

  __device__ __forceinline__ void put(T* row, int column, const Chunk& chunk) const {
    if (row && column < output_.columns)
      *reinterpret_cast<uint4*>(row + column) = reinterpret_cast<const uint4&>(chunk);
  }

  template <int Fragments>
  __device__ __forceinline__ void store_rounded(float (&sums)[Fragments][4], const TileCorner& slab,
                                                int phase) {
    if (output_.activation != Activation::none) {
#pragma unroll
      for (int j = 0; j < Fragments; ++j) rectify<4>(sums[j], output_.activation);
    }
    const Rows rows = destination_.by_tma ? Rows{} : rows_of(slab, phase);
#pragma unroll
    for (int first = 0; first < Fragments; first += wgmma::box_fragments<T>) {
      const int column = slab.column + first * fragment_columns;
      wgmma::OutputBox<T>& box = boxes_.take();
      boxes_.fill(box, &sums[first]);
      if (destination_.by_tma) {
        boxes_.send(box, destination_.map, {slab.batch, slab.row, column});
        continue;
      }
      __syncwarp();
      Chunk chunks[lane_rows];
#pragma unroll
      for (int i = 0; i < lane_rows; ++i)
        chunks[i] = box.chunk(boxes_.warp_row() + lane_row(i), lane_chunk());
#pragma unroll
      for (int i = 0; i < lane_rows; ++i)
        put(rows.starts[i], column + lane_chunk() * chunk_elements<T>, chunks[i]);
    }
  }

  /// For a residual or a smooth activation, as in wgmma_epilogue.cuh.
  template <int Fragments>
  __device__ __forceinline__ void store_from_floats(float (&sums)[Fragments][4],
                                                    const TileCorner& slab, int phase) {
    const int pixel = lane_pixel(slab, phase);
#pragma unroll 1
    for (int first = 0; first < Fragments; first += wgmma::box_fragments<float>) {
      wgmma::OutputBox<float>& box = boxes_.take_for_floats(sums, first);
      __syncwarp();
      const int column = slab.column + first * fragment_columns + lane_chunk() * quad;
#pragma unroll 1
      for (int i = 0; i < lane_rows; ++i) {
        T* const row = row_start(slab, pixel, i);
        if (!row || column >= output_.columns) continue;
        auto totals = box.chunk(boxes_.warp_row() + lane_row(i), lane_chunk());
        output_.store_biased(row, column, totals.values);
      }
    }
  }

  __device__ __forceinline__ void store_unreached(const TileCorner& slab, int place,
                                                  int width) const {
    if (!output_.bias && !output_.residual) {  // every activation leaves a zero as it is
      const Rows rows = rows_of(slab, place);
#pragma unroll 1
      for (int right = lane_chunk() * chunk_elements<T>; right < width; right += stage_depth<T>) {
#pragma unroll
        for (T* const row : rows.starts) put(row, slab.column + right, Chunk{});
      }
      return;
    }
    const int pixel = lane_pixel(slab, place);
    const float zeros[quad]{};
#pragma unroll 1
    for (int i = 0; i < lane_rows; ++i) {
      T* const row = row_start(slab, pixel, i);
#pragma unroll 1
      for (int right = lane_chunk() * quad; row && right < width; right += stage_depth<float>)
        output_.template store<quad>(row, slab.batch, slab.column + right, zeros);
    }
  }

  const PhaseDestination<T>& destination_;
  const Output<T>& output_;
  wgmma::Boxes<T> boxes_;
};

}  // namespace warpbook::dgrad
