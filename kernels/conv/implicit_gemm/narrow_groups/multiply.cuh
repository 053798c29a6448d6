// The main loop of the kernel for narrow groups.
//
// ldmatrix takes one address for each row, so it can read an im2col matrix straight out of the
// halo: a lane points at its pixel's window, and each step, one chunk of depth, adds an offset to
// that.
//
// So few filters share each pixel that reading shared memory is then the limit. Under a filter of
// three rows, a lane can take two pixels, one above the other, and read four rows in place of six:
//
//   halo row      0  1  2  3
//   upper pixel   ●  ●  ●
//   lower pixel      ●  ●  ●
#pragma once

#include "kernels/conv/implicit_gemm/narrow_groups/geometry.cuh"
#include "kernels/ptx/short_mma.cuh"

namespace warpbook::narrow_groups {

template <class T>
__device__ __forceinline__ void load_operand(std::uint32_t (&words)[4], const Chunk<T>* row) {
  ptx::load_matrices(words, row);
  if constexpr (std::is_same_v<T, float>) {
#pragma unroll
    for (auto& word : words) word = __float_as_uint(ptx::round_to_tf32(__uint_as_float(word)));
  }
}

/// The rows of the filter that one step takes.
template <int LanePixels>
inline constexpr int step_rows = LanePixels == 1 ? 1 : paired_filter_rows;

/// One strip's operands in shared memory.
template <class T>
struct Strip {
  const Chunk<T>* halo;  // at the strip's first channel
  const Chunk<T>* weights;
};

/// Two steps at a time fill an mma's depth. Of each ldmatrix, half the lanes point at the second.
template <int Sharing, int LanePixels, class T>
__device__ __forceinline__ void multiply_pairs(Sums (&sums)[LanePixels], const Geometry& geometry,
                                               const Strip<T>& strip, int window) {
  constexpr int rows = step_rows<LanePixels>;
  const int lane = threadIdx.x % warp_threads;
  const Chunk<T>* const weights =
      strip.weights + (lane / 16 * 8 + lane % 8) * geometry.weight_pitch + lane / 8 % 2;
  const Chunk<T>* const windows[]{strip.halo + __shfl_sync(whole_warp, window, lane % 16),
                                  strip.halo + __shfl_sync(whole_warp, window, lane % 16 + 16)};
#pragma unroll(LanePixels == 1 ? 2 : 1)
  for (int step = 0; step + 1 < geometry.steps; step += 2) {
    const int even_offset = geometry.depth_offsets[step];
    const int odd_offset = geometry.depth_offsets[step + 1];
    const int offset = lane < 16 ? even_offset : odd_offset;
    std::uint32_t b[rows][strip_fragments / 2][4];
#pragma unroll
    for (int first = 0; first < strip_fragments; first += Sharing) {
#pragma unroll
      for (int i = first; i < first + Sharing; ++i) {
        if (i % 2 != 0) continue;  // it came with its neighbour
#pragma unroll
        for (int row = 0; row < rows; ++row) {
          load_operand(b[row][i / 2], weights + i * fragment_columns * geometry.weight_pitch +
                                          row * geometry.steps + step);
        }
      }
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const Chunk<T>* source = windows[half] + offset + first / Sharing * geometry.bundles.chunks;
#pragma unroll
        for (int halo_row = 0; halo_row < rows + LanePixels - 1; ++halo_row) {
          std::uint32_t a[4];
          load_operand(a, source + halo_row * geometry.filter_row_pitch);
#pragma unroll
          for (int j = 0; j < LanePixels * Sharing; ++j) {
            const int row = halo_row - j / Sharing;
            const int i = first + j % Sharing;
            if (row < 0 || row >= rows) continue;
            ptx::mma<T>(sums[j / Sharing][half][i], a, b[row][i / 2][i % 2 * 2],
                        b[row][i / 2][i % 2 * 2 + 1]);
          }
        }
      }
    }
  }
}

/// An odd step that is left over. Each lane points at its own pixel, and its own row of weights.
template <int Sharing, int LanePixels, class T>
__device__ __forceinline__ void multiply_last(Sums (&sums)[LanePixels], const Geometry& geometry,
                                              const Strip<T>& strip, int window) {
  constexpr int rows = step_rows<LanePixels>;
  const int step = geometry.steps - 1;
  const Chunk<T>* const weights =
      strip.weights + threadIdx.x % warp_threads * geometry.weight_pitch;
  std::uint32_t b[rows][strip_fragments];
#pragma unroll
  for (int row = 0; row < rows; ++row) load_operand(b[row], weights + row * geometry.steps + step);

  const Chunk<T>* source = strip.halo + window + geometry.depth_offsets[step];
#pragma unroll
  for (int first = 0; first < strip_fragments;
       first += Sharing, source += geometry.bundles.chunks) {
#pragma unroll
    for (int halo_row = 0; halo_row < rows + LanePixels - 1; ++halo_row) {
      std::uint32_t a[4];
      load_operand(a, source + halo_row * geometry.filter_row_pitch);
#pragma unroll
      for (int j = 0; j < LanePixels * Sharing; ++j) {
        const int row = halo_row - j / Sharing;
        const int i = first + j % Sharing;
        if (row < 0 || row >= rows) continue;
        ptx::short_mma<T>(sums[j / Sharing][0][i], a[0], a[1], b[row][i]);
        ptx::short_mma<T>(sums[j / Sharing][1][i], a[2], a[3], b[row][i]);
      }
    }
  }
}

}  // namespace warpbook::narrow_groups
