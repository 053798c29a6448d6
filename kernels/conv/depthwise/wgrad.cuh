// wgrad is window.cuh turned round. A thread holds the sums for a window of taps, and the last few
// rows of dy. It loads each row of x once, and multiplies it by all of those. For 3×3 at stride 1:
//
//                     × dy row y − 2 ─▶ the sums of filter row 2
//   x row y  ───▶     × dy row y − 1 ─▶ the sums of filter row 1
//                     × dy row y     ─▶ the sums of filter row 0
//
// A larger filter is cut into several windows, and a block takes one. So is any stride or dilation:
// the taps of one phase, and the outputs of one run, see x as a lattice on which the stride is 1.
//
// Each block adds up its threads' sums, and stores them as one of the parts that add_parts adds.
#pragma once

#include <cmath>

#include "kernels/conv/depthwise/row_reader.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::depthwise {

struct WgradWindow {
  int height, width;  // in taps
  int stride;         // on the lattice, in both directions
  int filters, cols;  // of dy, for one thread
  int blocks;         // that its registers should leave room for on a multiprocessor
  int lead;           // how many rows ahead it prefetches, if any

  __host__ __device__ constexpr int taps() const { return height * width; }
  __host__ __device__ constexpr int sums() const { return filters * taps(); }
  __host__ __device__ constexpr int open_rows() const { return ceil_div(height, stride); }
  __host__ __device__ constexpr int input_cols() const { return (cols - 1) * stride + width; }
};

/// For each window of taps, one that loads single elements comes first.
// clang-format off
inline constexpr WgradWindow wgrad_windows[] = {
  // height width stride filters cols blocks lead
    {3,     3,    1,     1,      2,   8,     2},
    {3,     3,    1,     1,      7,   5,     2},
    {3,     3,    1,     2,      7,   3,     2},
    {3,     3,    1,     4,      4,   3,     2},
    {3,     3,    2,     1,      2,   7,     2},
    {3,     3,    2,     4,      2,   3,     0},
    {5,     5,    1,     1,      4,   5,     2},
    {5,     5,    1,     1,      7,   4,     2},
    {5,     5,    2,     1,      2,   5,     2},
    {5,     5,    2,     2,      2,   3,     2},
    {7,     7,    1,     1,      4,   4,     0},
    {7,     7,    1,     1,      7,   3,     0},
    {8,     8,    1,     1,      7,   2,     0},
    {1,     8,    1,     1,      8,   5,     0},
};
// clang-format on

struct WgradGeometry {
  ThreadGrid grid;  // in which one image stands for as many as a thread takes
  int batch, thread_images;
  Runs filter_rows, filter_cols;  // the taps of each window
  Divisor windows, windows_across;
  Lattice x, dy;

  __device__ __forceinline__ Runs::Run images_of(const ThreadTile& tile) const {
    const int first = tile.exists ? tile.image * thread_images : batch;
    return {first, min(thread_images, batch - first)};
  }
};

/// An odd pitch, so that a thread's sums lie in different banks.
inline constexpr int wgrad_sums_pitch = sliding_threads + 1;

template <WgradWindow W>
struct WgradStrip {
  float sums[W.filters][W.height][W.width] = {};
  float dy[W.open_rows()][W.cols][W.filters] = {};  // the newest row first

  __device__ __forceinline__ void multiply(const float (&x)[W.input_cols()][W.filters],
                                           int filter_row) {
#pragma unroll
    for (int col = 0; col < W.cols; ++col) {
#pragma unroll
      for (int i = 0; i < W.width * W.filters; ++i) {
        const int filter_col = i / W.filters, f = i % W.filters;
        sums[f][filter_row][filter_col] +=
            dy[filter_row / W.stride][col][f] * x[col * W.stride + filter_col][f];
      }
    }
  }
};

/// What a block computes: one window of taps, for the tiles of one block of the thread grid.
struct WgradBlock {
  int in_grid;
  Runs::Run filter_rows, filter_cols;

  /// Blocks that read the same pixels are neighbours, so that all but the first find them in L2.
  __device__ __forceinline__ explicit WgradBlock(const WgradGeometry& geometry) {
    const auto [block, window] = geometry.windows.divide(blockIdx.x);
    const auto [window_row, window_col] = geometry.windows_across.divide(window);
    in_grid = block;
    filter_rows = geometry.filter_rows[window_row];
    filter_cols = geometry.filter_cols[window_col];
  }

  struct Tap {
    bool exists;  // a window may overhang the filter
    int filter;   // among the thread's
    int row, col;
  };
  /// What a thread's sum number `index` is for.
  template <WgradWindow W>
  __device__ __forceinline__ Tap tap(const WgradGeometry& geometry, unsigned index) const {
    const int filter = index / W.taps(), row = index / W.width % W.height, col = index % W.width;
    if (row >= filter_rows.count || col >= filter_cols.count) return {};
    return {true, filter, filter_rows.first + row * geometry.filter_rows.spacing(),
            filter_cols.first + col * geometry.filter_cols.spacing()};
  }
};

/// One of a thread's sums, just as the definition reads.
template <class T>
__device__ float plain_sum(const WgradGeometry& geometry, const ThreadTile& tile,
                           const WgradBlock::Tap& tap, const T* input, const T* grad_output) {
  const ThreadGrid& grid = geometry.grid;
  const ConvShape& shape = grid.shape;
  const int channel = tile.channel + tap.filter, filter = tile.filter + tap.filter;
  const Runs::Run images = geometry.images_of(tile);
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < images.count * tile.rows.count; ++i) {
    const int image = images.first + i / tile.rows.count;
    const int out_row = tile.rows.first + i % tile.rows.count * grid.rows.spacing();
    const int row = out_row * shape.stride.h - shape.padding.h + tap.row * shape.dilation.h;
#pragma unroll 1
    for (int j = 0; j < tile.cols.count; ++j) {
      const int out_col = tile.cols.first + j * grid.cols.spacing();
      const int col = out_col * shape.stride.w - shape.padding.w + tap.col * shape.dilation.w;
      if (!is_inside(row, shape.height) || !is_inside(col, shape.width)) continue;
      sum += static_cast<float>(input[grid.input.offset(image, channel, row, col)]) *
             static_cast<float>(grad_output[grid.output.offset(image, filter, out_row, out_col)]);
    }
  }
  return sum;
}

/// Where all the threads have one filter, each warp first adds its own sums into its first
/// thread's.
template <int Sums>
__device__ __forceinline__ void add_within_warps(float* staged) {
  __syncwarp();
  const int lane = threadIdx.x % warp_threads;
#pragma unroll 1
  for (int index = lane; index < Sums; index += warp_threads) {
    float* const sums = staged + index * wgrad_sums_pitch + (threadIdx.x - lane);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < warp_threads; ++i) sum += sums[i];
    sums[0] = sum;
  }
}

/// Adds the sums of the block's threads that have the same filters, in a fixed order. Neighbouring
/// threads take neighbouring taps.
template <WgradWindow W>
__device__ __forceinline__ void store_part(float* staged, const WgradGeometry& geometry,
                                           const WgradBlock& block, float* parts) {
  const ThreadGrid& grid = geometry.grid;
  if (grid.lanes() == 1) add_within_warps<W.sums()>(staged);
  const int apart = grid.lanes() == 1 ? warp_threads : grid.lanes();
  __syncthreads();

  constexpr int teams = sliding_threads / W.sums();
  const int team = threadIdx.x / W.sums(), index = threadIdx.x % W.sums();
  const WgradBlock::Tap tap = block.tap<W>(geometry, index);
  if (team >= teams || !tap.exists) return;
  float* const part = parts +
                      grid.slabs().divide(block.in_grid).quotient * grid.shape.weight_size() +
                      (tap.row * grid.shape.filter_width + tap.col);
#pragma unroll 1
  for (int first_thread = team; first_thread < grid.lanes(); first_thread += teams) {
    float sum = 0;
#pragma unroll 1
    for (int thread = first_thread; thread < sliding_threads; thread += apart) {
      sum += staged[index * wgrad_sums_pitch + thread];
    }
    const int filter = grid.tile_of(block.in_grid, first_thread).filter + tap.filter;
    if (filter < grid.shape.filters) part[std::int64_t{filter} * grid.shape.taps()] = sum;
  }
}

template <class T, int Index>
__global__ void __launch_bounds__(sliding_threads, wgrad_windows[Index].blocks)
    wgrad_kernel(const WgradGeometry geometry, const T* input, const T* grad_output, float* parts) {
  constexpr WgradWindow W = wgrad_windows[Index];
  const ConvShape& shape = geometry.grid.shape;
  const WgradBlock block(geometry);
  const ThreadTile tile = geometry.grid.tile_of(block.in_grid, threadIdx.x);
  const Runs::Run images = geometry.images_of(tile);
  const int rows = kept_in_a_register(tile.rows.count);
  const int top = tile.rows.first * shape.stride.h + block.filter_rows.first * shape.dilation.h;
  const int left = tile.cols.first * shape.stride.w + block.filter_cols.first * shape.dilation.w;
  RowReader<T, W.filters, W.input_cols(), W.lead * W.stride, W.stride> x_reader(
      input, geometry.x,
      {images.first, tile.channel, top - shape.padding.h, left - shape.padding.w,
       (rows - 1) * W.stride + block.filter_rows.count});
  RowReader<T, W.filters, W.cols, W.lead> dy_reader(
      grad_output, geometry.dy,
      {images.first, tile.filter, tile.rows.first, tile.cols.first, rows});
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  // At a strip's ends, a tall window has many rows of zeros, which are worth a branch to skip.
  constexpr bool skips_zeros = W.open_rows() > 3;
  WgradStrip<W> strip;
#pragma unroll 1
  for (int image = 0; image < images.count; ++image) {
    x_reader.start(image);
    dy_reader.start(image);
#pragma unroll 1
    for (int step = 0; step < rows + W.open_rows() - 1; ++step) {
      grow_older(strip.dy);
      dy_reader.take(strip.dy[0]);
#pragma unroll
      for (int phase = 0; phase < W.stride; ++phase) {
        float x[W.input_cols()][W.filters];
        const bool has_pixels = x_reader.take(x, phase);
#pragma unroll
        for (int filter_row = phase; filter_row < W.height; filter_row += W.stride) {
          const bool has_products = has_pixels && is_inside(step - filter_row / W.stride, rows);
          if (has_products || !skips_zeros) strip.multiply(x, filter_row);
        }
      }
    }
  }

  float* const staged = dynamic_shared_memory<float>();
  float all = 0;
#pragma unroll
  for (int i = 0; i < W.sums(); ++i) {
    const float sum = strip.sums[i / W.taps()][i / W.width % W.height][i % W.width];
    staged[i * wgrad_sums_pitch + threadIdx.x] = sum;
    all += sum;
  }
  // The zeros around the strips turn an Inf into NaN, in taps that may never have read it.
#pragma unroll 1
  for (int i = 0; isnan(all) && i < W.sums(); ++i) {
    float& sum = staged[i * wgrad_sums_pitch + threadIdx.x];
    const WgradBlock::Tap tap = block.tap<W>(geometry, i);
    if (tap.exists && isnan(sum)) sum = plain_sum(geometry, tile, tap, input, grad_output);
  }
  store_part<W>(staged, geometry, block, parts);
}

}  // namespace warpbook::depthwise
