// Large filters on tensor cores. Sliding one filter row along one input row is a product with a
// banded Toeplitz matrix, and an output row is the sum of such products over the filter's rows:
//
//   | y0 |   | a b c . . . |   | x0 |
//   | y1 | = | . a b c . . | · | x1 |     A is 16 outputs × 16 inputs of the matrix.
//   | y2 |   | . . a b c . |   | :  |     B is those inputs, in one row of each of eight patches.
//   | y3 |   | . . . a b c |   | x5 |
//
// A serves all eight rows of the patches. B stays in registers too: what is one output row's input
// for this filter row is the input of the row above for the next. So eight mmas need one new B.
#pragma once

#include <cmath>

#include "kernels/conv/depthwise/toeplitz_staging.cuh"
#include "kernels/conv/depthwise/toeplitz_stores.cuh"
#include "kernels/conv/plain_sum.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/mma.cuh"

namespace warpbook::depthwise::toeplitz {

/// `word` is where this lane's even column meets its first two inputs. The odd column meets the
/// weights that lie a stride further left.
__device__ __forceinline__ void load_band(std::uint32_t (&a)[4], const std::uint32_t* word,
                                          int stride) {
  constexpr int half_step_words = step_cols / 4;
#pragma unroll
  for (int i = 0; i < 2; ++i, word += half_step_words) {
    a[2 * i] = word[0];
    a[2 * i + 1] = __funnelshift_r(word[-1], word[0], stride == 1 ? 16 : 0);
  }
}

template <class T>
__device__ __forceinline__ void multiply(LaneSums& sums, const Chunk* plane, const Chunk* filter,
                                         const Patch* patches, const Geometry& geometry) {
  const HeightWidth stride = geometry.shape.stride;
  const StagedInput& staged = geometry.staged_input;
  const int row_words = geometry.staged_filter.row_words;
  const int lane = threadIdx.x % warp_threads;

  // One ldmatrix brings the B of two rows: lanes 0 to 15 point at the first, the rest at the
  // second.
  const int first_chunk = max(patches[lane % 8 / 2 + lane % 2 * 4].input, 0);
  const Chunk* inputs = plane + first_chunk + lane / 8 % 2 * staged.half_row;
  const std::uint32_t* band = reinterpret_cast<const std::uint32_t*>(filter) +
                              geometry.staged_filter.zero_word + lane % 4 - lane / 4 * stride.w;

  // At stride 2, the even filter rows slide over the even input rows, and then the odd over the
  // odd.
  const int passes = min(stride.h, geometry.shape.filter_height) * geometry.steps;
  int pass = 0;
#pragma unroll 1
  do {
    const int phase = pass < geometry.steps ? 0 : 1;
    const int step = pass - phase * geometry.steps;
    constexpr int ring_pairs = patch_rows / 2 + 1;
    std::uint32_t ring[ring_pairs][4];
    int input_row = phase + lane / 16 * stride.h;
    const auto load_pair = [&](int slot) {
      ptx::load_matrices(ring[slot % ring_pairs], inputs + staged.row_start(input_row) + step);
      input_row += 2 * stride.h;
    };
#pragma unroll
    for (int slot = 0; slot < ring_pairs - 1; ++slot) load_pair(slot);

    const std::uint32_t* word = band + phase * row_words + step * step_cols / 2;
    int filter_row = phase;
#pragma unroll 1
    do {
#pragma unroll
      for (int turn = 0; turn < 2 * ring_pairs; ++turn) {  // once round the ring
        if (turn % 2 == 1) load_pair(turn / 2 + ring_pairs - 1);
        std::uint32_t a[4];
        load_band(a, word, stride.w);
#pragma unroll
        for (int row = 0; row < patch_rows; ++row) {
          const std::uint32_t* b = ring[(turn + row) / 2 % ring_pairs] + (turn + row) % 2 * 2;
          ptx::mma<T>(sums.rows[row], a, b[0], b[1]);
        }
        word += stride.h * row_words;
        filter_row += stride.h;
        if (filter_row >= geometry.shape.filter_height) break;
      }
    } while (filter_row < geometry.shape.filter_height);
  } while (++pass < passes);
}

/// The zeros around the band turn an Inf into NaN in outputs that never read it.
template <Layout L, class T>
__device__ __forceinline__ void sum_nans_again(LaneSums& sums, const PlainSum<T>& plain, float bias,
                                               int filter, const Patch* patches, int first_patch,
                                               const Geometry& geometry) {
  float all = 0;
#pragma unroll
  for (const auto& row : sums.rows) all += (row[0] + row[1]) + (row[2] + row[3]);
  if (!isnan(all)) return;

  volatile float in_memory[patch_rows][4];  // which a loop can index, unlike registers
#pragma unroll
  for (int i = 0; i < patch_rows * 4; ++i) in_memory[i / 4][i % 4] = sums.rows[i / 4][i % 4];
#pragma unroll 1
  for (int i = 0; i < patch_rows * 4; ++i) {
    const int patch = first_patch + LaneSums::patch(i % 2);
    const int row = i / 4;
    const int col = LaneSums::first_col() + i / 2 % 2;
    volatile float& sum = in_memory[row][i % 4];
    if (row >= patches[patch].rows || col >= patches[patch].cols || !isnan(float{sum})) continue;
    const Corner corner = geometry.patch_corner(geometry.tile_corner(L), patch);
    sum = plain.at({corner.image, filter, corner.row + row, corner.col + col}) + bias;
  }
#pragma unroll
  for (int i = 0; i < patch_rows * 4; ++i) sums.rows[i / 4][i % 4] = in_memory[i / 4][i % 4];
}

/// How many elements the tensors' addresses let one instruction move.
struct Widths {
  int load, store;
};

/// Shared memory holds the patches, then a plane of input for each filter, then the filters.
template <class T, Layout L>
__global__ void __launch_bounds__(block_warps(L) * warp_threads, resident_blocks(L))
    kernel(const Geometry geometry, const Widths widths, const PlainSum<T> plain,
           const Epilogue<T> epilogue) {
  if constexpr (ptx::has_mma) {
    const Corner corner = geometry.tile_corner(L);
    const int warp = threadIdx.x / warp_threads;
    const int filter_in_block = L == Layout::nhwc ? warp : 0;
    const int first_patch = L == Layout::nhwc ? 0 : warp * warp_patches;
    // Warps beyond the last filter repeat it, and store nothing.
    const int filter = min(corner.filter + filter_in_block, geometry.shape.filters - 1);

    Patch* const patches = dynamic_shared_memory<Patch>();
    Chunk* const planes = reinterpret_cast<Chunk*>(patches + block_patches(L));
    const int plane_chunks = geometry.staged_input.chunks;
    const int filter_chunks = geometry.staged_filter.chunks;
    Chunk* const staged_filter =
        planes + block_filters(L) * plane_chunks + filter_in_block * filter_chunks;
    if (threadIdx.x < block_patches(L)) patches[threadIdx.x] = geometry.patch(corner, threadIdx.x);
    fill_with_zeros<L>(planes, block_filters(L) * (plane_chunks + filter_chunks));
    __syncthreads();
    ptx::wait_for_previous_grid();
    ptx::let_next_grid_start();

    const float bias = epilogue.bias(filter);
    const auto* input = reinterpret_cast<const Bits*>(plain.input);
    switch (widths.load) {
      case 8:
        stage_input<L, 8>(planes, input, geometry, corner);
        break;
      case 4:
        stage_input<L, 4>(planes, input, geometry, corner);
        break;
      case 2:
        stage_input<L, 2>(planes, input, geometry, corner);
        break;
      default:
        stage_input<L, 1>(planes, input, geometry, corner);
    }
    const T* weights = plain.weights + filter * plain.weight_stride.image;
    stage_filter<L>(staged_filter, reinterpret_cast<const Bits*>(weights), geometry);
    __syncthreads();
    // Patches are numbered so that a warp whose first is past the last image has nothing to do.
    if (L == Layout::nchw && patches[first_patch].input == Patch::unused) return;

    LaneSums sums;
#pragma unroll
    for (auto& row : sums.rows) row[0] = row[1] = row[2] = row[3] = bias;
    multiply<T>(sums, planes + filter_in_block * plane_chunks, staged_filter, patches + first_patch,
                geometry);
    sum_nans_again<L>(sums, plain, bias, filter, patches, first_patch, geometry);

    if constexpr (L == Layout::nchw) {
      const Patch* mine = patches + first_patch;
      if (widths.store >= 2) return store_pairs(sums, epilogue, mine, geometry);
      Exchange& exchange = reinterpret_cast<Exchange*>(staged_filter + filter_chunks)[warp];
      exchange.put(sums);
      __syncwarp();
      if (geometry.out_width <= 8) return store_singly<8>(exchange, epilogue, mine, geometry);
      store_singly<patch_cols>(exchange, epilogue, mine, geometry);
    } else {
      Exchange* const exchange = reinterpret_cast<Exchange*>(planes);
      __syncthreads();  // they take the operands' place
      exchange[warp].put(sums);
      __syncthreads();
      const int filters = min(block_filters(L), geometry.shape.filters - corner.filter);
      if (widths.store == 8) return store_pixels<8>(exchange, epilogue, patches, filters, geometry);
      if (widths.store >= 2) return store_pixels<2>(exchange, epilogue, patches, filters, geometry);
      store_pixels<1>(exchange, epilogue, patches, filters, geometry);
    }
  }
}

}  // namespace warpbook::depthwise::toeplitz
