// The mma loop's copies and fragments for operands that lie transposed in memory, so that a chunk
// is several rows at one place in the depth. A stage is then a row of squares, each 128 bytes wide:
//
//                  rows 0 to 63    rows 64 to 127        (in 16 bits; with floats a square has 32)
//   depth 0        line 0          line 64
//   depth 1        line 1          line 65
//   …              …               …
#pragma once

#include "kernels/gemm/mma_copier.cuh"

namespace warpbook::mma {

/// Like a Copier, for the transpose of an operand. A thread looks after one chunk of several lines
/// of each square. It keeps what the operand calls its depths, and works out its rows at each step.
template <int Rows, int Threads, class Operand>
class TransposedCopier {
 public:
  using T = typename Operand::Element;

  __device__ TransposedCopier(const Operand& operand, unsigned batch, int tile_row, int first_depth)
      : source_{operand, batch},
        my_depth_(first_depth + first_line() + chunk() % my_lines * line_spacing) {
#pragma unroll
    for (int i = 0; i < squares; ++i)
      across_[i] = source_.at_depth(tile_row + i * side + chunk() * chunk_elements<T>);
  }

  /// Eight lanes have the same lines, so each works out just one of them, and they swap.
  __device__ __forceinline__ void aim(int step) {
    const auto mine = source_.row(my_depth_ + step * side);
    const int first_lane = threadIdx.x % warp_threads - chunk();
#pragma unroll
    for (int i = 0; i < my_lines; ++i) lines_[i] = from_lane(mine, first_lane + i);
  }

  __device__ __forceinline__ void start_share(SwizzledRows<T, Rows>& stage, int share) const {
    const auto* const chunks = reinterpret_cast<const Chunk*>(source_.operand.data);
    Chunk* const first = &stage.chunk(first_line(), chunk());
#pragma unroll
    for (int i = 0; i < my_lines; ++i) {
      if (i * shares / my_lines != share) continue;
#pragma unroll
      for (int square = 0; square < squares; ++square) {
        ptx::copy_async(first + (square * side + i * line_spacing) * chunks_per_row,
                        chunks + (lines_[i].offset + across_[square].offset),
                        source_.has(lines_[i], across_[square]));
      }
    }
  }

 private:
  using Chunk = typename SwizzledRows<T, Rows>::Chunk;
  static constexpr int side = stage_depth<T>;
  static constexpr int squares = Rows / side;
  static constexpr int line_spacing = Threads / chunks_per_row;
  static constexpr int my_lines = side / line_spacing;

  __device__ static unsigned first_line() {
    return threadIdx.x / chunks_per_row;
  }
  __device__ static unsigned chunk() {
    return threadIdx.x % chunks_per_row;
  }

  InChunks<Operand> source_;
  int my_depth_;
  typename InChunks<Operand>::Depth across_[squares];
  typename InChunks<Operand>::Row lines_[my_lines]{};
};

/// Shaped like PlainFragments. In 16 bits, ldmatrix turns the squares round. It cannot do that for
/// floats, so each lane loads its own.
template <class T>
struct TransposedFragments {
  using Words = std::uint32_t[4];

  template <int Rows>
  __device__ __forceinline__ static void load_a(Words& words, SwizzledRows<T, Rows>& stage,
                                                unsigned first_row, int i, int slice) {
    load</*IsA=*/true>(words, stage, first_row + i * fragment_rows, slice);
  }
  template <int Rows>
  __device__ __forceinline__ static void load_b(Words& words, SwizzledRows<T, Rows>& stage,
                                                unsigned first_row, int i, int slice) {
    load</*IsA=*/false>(words, stage, first_row + i * fragment_rows, slice);
  }

 private:
  static constexpr unsigned side = stage_depth<T>;
  static constexpr unsigned slice_depth = side / slices_per_step;

  template <int Rows>
  __device__ __forceinline__ static T& element(SwizzledRows<T, Rows>& stage, unsigned row,
                                               unsigned depth, int slice) {
    // Squares and slices are whole periods of the swizzle apart.
    auto* const in_first = &stage.chunk(depth, row % side / chunk_elements<T>);
    return in_first[(row / side * side + slice * slice_depth) * chunks_per_row]
        .values[row % chunk_elements<T>];
  }

  /// 16 rows of a slice, in four quarters. Those of A go down first, and those of B along the
  /// depth.
  template <bool IsA, int Rows>
  __device__ __forceinline__ static void load(Words& words, SwizzledRows<T, Rows>& stage,
                                              unsigned row, int slice) {
    const unsigned lane = threadIdx.x % warp_threads;
    const auto down = [](unsigned quarter) { return IsA ? quarter % 2 : quarter / 2; };
    const auto along = [](unsigned quarter) { return IsA ? quarter / 2 : quarter % 2; };
    if constexpr (std::is_same_v<T, float>) {
      // The depth may go in any order that both operands agree on. In this one no bank is hit
      // twice.
#pragma unroll
      for (unsigned quarter = 0; quarter < 4; ++quarter) {
        words[quarter] = __float_as_uint(element(stage, row + 8 * down(quarter) + lane / 4,
                                                 lane % 4 * 2 + along(quarter), slice));
      }
    } else {
      ptx::load_matrices_transposed(
          words, &element(stage, row + 8 * down(lane / 8), 8 * along(lane / 8) + lane % 8, slice));
    }
  }
};

}  // namespace warpbook::mma
