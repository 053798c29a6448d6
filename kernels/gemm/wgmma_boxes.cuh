// A lane of the wgmma loop holds two sums here and two there, which would waste most of each memory
// transaction. So a warpgroup lays out a box of 64 rows × 128 bytes in shared memory, and fills a
// second one while the first is being stored.
#pragma once

#include "kernels/gemm/stage.cuh"
#include "kernels/gemm/wgmma_ring.cuh"
#include "kernels/ptx/tma.cuh"

namespace warpbook::wgmma {

inline constexpr int slab_rows = 64;  // what one wgmma instruction covers

template <class T>
using OutputBox = SwizzledRows<T, slab_rows>;
template <class T>
inline constexpr int box_fragments = stage_depth<T> / fragment_columns;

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

template <class T, int Fragments>
__device__ __forceinline__ void add_bias(float (&sums)[Fragments][4], const Output<T>& output,
                                         const TileCorner& slab) {
#pragma unroll
  for (int j = 0; j < Fragments; ++j) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const float bias =
          output.bias_at(slab.batch, slab.column + j * fragment_columns + column_in_fragment() + i);
      sums[j][i] += bias;
      sums[j][i + 2] += bias;
    }
  }
}

/// A warpgroup's two boxes. Each warp fills its own 16 rows.
template <class T>
class Boxes {
 public:
  __device__ explicit Boxes(OutputBox<T>* boxes)
      : boxes_(boxes), warp_row_(uniform_warp() % warpgroup_warps * fragment_rows) {}

  __device__ unsigned warp_row() const { return warp_row_; }

  __device__ __forceinline__ OutputBox<T>& take() {
    if (ptx::is_elected()) ptx::tma_store_wait<1>();  // the store before last has read its box
    __syncwarp();
    current_ ^= 1;
    return boxes_[current_];
  }

  __device__ __forceinline__ void fill(OutputBox<T>& box, const float (*sums)[4]) const {
    if constexpr (std::is_same_v<T, float>) {
#pragma unroll
      for (int j = 0; j < box_fragments<T>; ++j) put_fragment(box, j, sums[j]);
    } else {
      const unsigned lane = threadIdx.x % warp_threads;
#pragma unroll
      for (int j = 0; j < box_fragments<T>; j += 2) {  // a fragment is one chunk wide
        ptx::store_matrices(&box.chunk(warp_row_ + lane % 16, j + lane / 16),
                            round_fragments<T>(&sums[j]).values);
      }
    }
  }

  /// A box that holds the fragments from `first` on, unrounded.
  template <int Fragments>
  __device__ __forceinline__ OutputBox<float>& take_for_floats(const float (&sums)[Fragments][4],
                                                               int first) {
    auto& box = reinterpret_cast<OutputBox<float>&>(take());
#pragma unroll
    for (int j = 0; j < Fragments; ++j) {  // registers can only be named by constants
      if (j / box_fragments<float> * box_fragments<float> == first)
        put_fragment(box, j % box_fragments<float>, sums[j]);
    }
    return box;
  }

  /// Has TMA store the warp's rows.
  __device__ __forceinline__ void send(OutputBox<T>& box, const CUtensorMap& map,
                                       const TileCorner& corner) const {
    ptx::fence_for_async_units();
    __syncwarp();
    if (ptx::is_elected()) {
      ptx::tma_store(map, box.chunks[warp_row_], corner.column, corner.row + warp_row_,
                     corner.batch);
      ptx::tma_store_commit();
    }
  }

  /// Shared memory must outlive the stores that read it.
  __device__ void finish() const {
    if (ptx::is_elected()) ptx::tma_store_wait<0>();
  }

 private:
  __device__ __forceinline__ void put_fragment(OutputBox<float>& box, int fragment,
                                               const float (&sums)[4]) const {
    const unsigned column = fragment * fragment_columns + column_in_fragment();
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      auto& chunk =
          box.chunk(warp_row_ + row_in_fragment() + 8 * lower, column / chunk_elements<float>);
      reinterpret_cast<Vector<float, 2>&>(chunk.values[column % chunk_elements<float>]) =
          round_to<float, 2>(&sums[2 * lower]);
    }
  }

  OutputBox<T>* boxes_;
  unsigned warp_row_;
  int current_ = 0;
};

}  // namespace warpbook::wgmma
