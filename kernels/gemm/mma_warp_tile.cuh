// One warp's part of a tile in the mma loop: the fragments that it loads, and the sums it keeps.
//
// Shared memory can barely keep the tensor cores fed, so the part should be large and square. For
// 64 × 64 sums, a slice takes 8 ldmatrix to 32 mma; for 32 × 32, 4 to 8.
#pragma once

#include "kernels/gemm/split.cuh"
#include "kernels/gemm/stage.cuh"

namespace warpbook::mma {

/// mma gives a lane just two neighbouring columns of each fragment. But the order of B's rows in a
/// stage is ours to choose, so we deal the columns out such that a lane's pairs make a whole chunk.
/// In 16 bits, a band is 32 columns:
///
///   lane % 4:       0        1        2        3
///   fragment 0:    0  1     8  9    16 17    24 25
///   fragment 1:    2  3    10 11    18 19    26 27
///   fragment 2:    4  5    12 13    20 21    28 29
///   fragment 3:    6  7    14 15    22 23    30 31
template <class T>
struct DealtColumns {
  static constexpr int lanes = fragment_columns / 2;
  static constexpr int band = lanes * chunk_elements<T>;

  __device__ static int tile_row(unsigned stage_row) {
    const unsigned fragment = stage_row % band / fragment_columns;
    const unsigned lane = stage_row % fragment_columns / 2;
    return stage_row / band * band + lane * chunk_elements<T> + 2 * fragment + stage_row % 2;
  }
};

/// Loads one slice of the `i`th 16 rows after `first_row`: a fragment of A, or two of B.
template <class T>
struct PlainFragments {
  using Words = std::uint32_t[4];
  // Fragments are whole periods of the swizzle apart, so one address serves for all of them.
  static constexpr int chunks_between_loads = fragment_rows * chunks_per_row;

  template <int Rows>
  __device__ __forceinline__ static void load_a(Words& words, SwizzledRows<T, Rows>& stage,
                                                unsigned first_row, int i, int slice) {
    const unsigned lane = threadIdx.x % warp_threads;
    const auto* const first =
        &stage.chunk(first_row + lane % 16, chunks_per_slice * slice + lane / 16);
    ptx::load_matrices(words, first + i * chunks_between_loads);
  }

  template <int Rows>
  __device__ __forceinline__ static void load_b(Words& words, SwizzledRows<T, Rows>& stage,
                                                unsigned first_row, int i, int slice) {
    const unsigned lane = threadIdx.x % warp_threads;
    const auto* const first =
        &stage.chunk(first_row + lane / 16 * 8 + lane % 8, chunks_per_slice * slice + lane / 8 % 2);
    ptx::load_matrices(words, first + i * chunks_between_loads);
  }
};

/// The warps of a block lie in two rows, each `Warps / 2` wide.
template <class T, int TileRows, int TileColumns, int Warps, bool Split,
          class Fragments = PlainFragments<T>>
class WarpTile {
  static constexpr int warps_across = Warps / 2;
  static constexpr int rows = TileRows / 2;
  static constexpr int columns = TileColumns / warps_across;
  static constexpr int down = rows / fragment_rows;
  static constexpr int across = columns / fragment_columns;
  static constexpr int band = DealtColumns<T>::band;

  using Stage = ProductStage<T, TileRows, TileColumns>;
  using Words = std::uint32_t[4];  // what one ldmatrix fetches: a fragment of A, or two of B

 public:
  __device__ __forceinline__ void load(Stage& stage, int slice) {
    load_b(b_, stage, slice);
#pragma unroll
    for (int i = 0; i < down; ++i) load_a(i, stage, slice);
  }

  /// Multiplies the slice that was loaded last.
  __device__ __forceinline__ void multiply() {
#pragma unroll
    for (int i = 0; i < down; ++i) multiply_row(i);
  }

  /// The same, while it loads the next. A fragment of A is replaced as soon as it has been used,
  /// so only B needs a second set of registers.
  __device__ __forceinline__ void multiply_and_load(Stage& stage, int next_slice) {
    Words next_b[across / 2];
    load_b(next_b, stage, next_slice);
#pragma unroll
    for (int i = 0; i < down; ++i) {
      multiply_row(i);
      load_a(i, stage, next_slice);
    }
#pragma unroll
    for (int i = 0; i < 2 * across; ++i) b_[i / 4][i % 4] = next_b[i / 4][i % 4];
  }

  /// Where this lane's first chunk of sums is, in the tile.
  __device__ static int lane_row() {
    return first_row() + row_in_fragment();
  }
  __device__ static int lane_column() {
    return first_column() + column_in_fragment() / 2 * chunk_elements<T>;
  }

  /// Calls `visit(down, right, sums)` for each of this lane's chunks, with its distance from the
  /// first, which the compiler knows. It may change the sums.
  template <class Visit>
  __device__ __forceinline__ void for_each_chunk(const Visit& visit) {
    constexpr int width = chunk_elements<T>;
#pragma unroll
    for (int line = 0; line < 2 * down; ++line) {  // a fragment's upper row, then its lower
#pragma unroll
      for (int column = 0; column < columns; column += band) {
        auto* const fragments = &sums_[line / 2][column / fragment_columns];
        float chunk[width];
#pragma unroll
        for (int i = 0; i < width; ++i) chunk[i] = fragments[i / 2][line % 2 * 2 + i % 2];
        visit(line * fragment_rows / 2, column, chunk);
#pragma unroll
        for (int i = 0; i < width; ++i) fragments[i / 2][line % 2 * 2 + i % 2] = chunk[i];
      }
    }
  }

  /// If the columns were not dealt out: calls `visit(row, column, sums)` for each of this lane's
  /// pairs, with its place in the tile.
  template <class Visit>
  __device__ __forceinline__ void for_each_pair(const Visit& visit) const {
#pragma unroll
    for (int line = 0; line < 2 * down; ++line) {
#pragma unroll
      for (int j = 0; j < across; ++j) {
        visit(lane_row() + line * fragment_rows / 2,
              first_column() + j * fragment_columns + column_in_fragment(),
              &sums_[line / 2][j][line % 2 * 2]);
      }
    }
  }

 private:
  __device__ static unsigned first_row() {
    return threadIdx.x / warp_threads / warps_across * rows;
  }
  __device__ static unsigned first_column() {
    return threadIdx.x / warp_threads % warps_across * columns;
  }

  __device__ __forceinline__ void load_a(int i, Stage& stage, int slice) {
    Fragments::load_a(a_[i], stage.a, first_row(), i, slice);
  }

  __device__ __forceinline__ static void load_b(Words* pairs, Stage& stage, int slice) {
#pragma unroll
    for (int i = 0; i < across / 2; ++i)
      Fragments::load_b(pairs[i], stage.b, first_column(), i, slice);
  }

  /// In an unrolled loop the compiler rounds each register just once.
  __device__ __forceinline__ static std::uint32_t rounded(std::uint32_t word) {
    if constexpr (std::is_same_v<T, float> && !Split) {
      word = __float_as_uint(ptx::round_to_tf32(__uint_as_float(word)));
    }
    return word;
  }

  __device__ __forceinline__ void multiply_row(int i) {
    const Words a{rounded(a_[i][0]), rounded(a_[i][1]), rounded(a_[i][2]), rounded(a_[i][3])};
#pragma unroll
    for (int j = 0; j < across; ++j) {
      const std::uint32_t* const b = &b_[j / 2][j % 2 * 2];
      multiply_fragments<T, Split>(sums_[i][j], a, {rounded(b[0]), rounded(b[1])});
    }
  }

  Words a_[down]{}, b_[across / 2]{};
  float sums_[down][across][4]{};
};

}  // namespace warpbook::mma
