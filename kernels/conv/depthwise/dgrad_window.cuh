// dgrad of small square filters at stride 2. A thread holds its weights in registers, and the few
// rows of dy that reach one row of dx. It walks down a strip of dx, and needs a new row of dy for
// every second step. For 3×3, with rows counted from the top of the padding:
//
//   dx row 2p       =   dy row p × filter row 0   +   dy row p − 1 × filter row 2
//   dx row 2p + 1   =   dy row p × filter row 1
//
// Columns go likewise, so no product is with a zero between the pixels of dy.
#pragma once

#include "kernels/conv/depthwise/epilogue.cuh"
#include "kernels/conv/depthwise/row_reader.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::depthwise {

struct DgradWindow {
  int size;            // of the filter, in both directions
  int channels, cols;  // of dx, for one thread
  int stored;          // elements at a time: its channels in NHWC, and some columns in NCHW
  int blocks;          // that its registers should leave room for on a multiprocessor

  /// How many rows of dy can reach one of dx.
  __host__ __device__ constexpr int reach() const { return ceil_div(size, 2); }
  __host__ __device__ constexpr int dy_cols() const { return cols / 2 + reach() - 1; }
};

/// For each filter, the one that stores single elements comes first.
// clang-format off
inline constexpr DgradWindow dgrad_windows[] = {
  // size channels cols stored blocks
    {3,   1,       4,   1,     8},
    {3,   1,       2,   2,     8},
    {3,   1,       4,   4,     8},
    {3,   4,       4,   4,     4},
    {5,   1,       4,   1,     5},
    {5,   1,       4,   2,     5},
    {5,   2,       4,   2,     4},
};
// clang-format on

/// A thread's registers. Its first column is even, so the padding alone says which taps reach it.
template <DgradWindow W>
struct DgradStrip {
  float weights[W.channels][W.size * W.size];
  float dy[W.reach()][W.dy_cols()][W.channels] = {};  // the newest row first
  float sums[W.cols * W.channels / W.stored][W.stored];

  template <int RowPhase, int ColPhase>
  __device__ __forceinline__ void multiply(const float (&bias)[W.channels]) {
#pragma unroll
    for (int i = 0; i < W.cols * W.channels; ++i) {
      const int col = i / W.channels, channel = i % W.channels;
      float sum = bias[channel];
#pragma unroll
      for (int filter_row = RowPhase; filter_row < W.size; filter_row += 2) {
#pragma unroll
        for (int filter_col = (col + ColPhase) % 2; filter_col < W.size; filter_col += 2) {
          const int dy_col = (col - ColPhase - filter_col) / 2 + W.reach() - 1;
          sum += weights[channel][filter_row * W.size + filter_col] *
                 dy[filter_row / 2][dy_col][channel];
        }
      }
      sums[i / W.stored][i % W.stored] = sum;
    }
  }
};

template <class T, int Index>
__global__ void __launch_bounds__(sliding_threads, dgrad_windows[Index].blocks)
    dgrad_window_kernel(const ThreadGrid grid, const Lattice dy_lattice, const HeightWidth padding,
                        const T* grad_output, const T* weights, const Epilogue<T> epilogue) {
  constexpr DgradWindow W = dgrad_windows[Index];
  constexpr int taps = W.size * W.size;
  constexpr int stored_cols = W.stored / W.channels;
  const ThreadTile tile = grid.my_tile();
  const int first_row = kept_in_a_register(tile.rows.first + padding.h);
  const int end_row = kept_in_a_register(first_row + tile.rows.count);
  const int first_dy_row = first_row / 2 - (W.reach() - 1);
  const int first_dy_col = (tile.cols.first + padding.w + 1) / 2 - (W.reach() - 1);
  const int dy_rows = tile.exists ? (end_row + 1) / 2 - first_dy_row : 0;
  RowReader<T, W.channels, W.dy_cols(), 2> reader(
      grad_output, dy_lattice, {tile.image, tile.channel, first_dy_row, first_dy_col, dy_rows});
  const int stores = kept_in_a_register(tile.cols.count / stored_cols);
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  reader.start();
  float bias[W.channels];
#pragma unroll
  for (int c = 0; c < W.channels; ++c) bias[c] = tile.exists ? epilogue.bias(tile.channel + c) : 0;
  T* staged = dynamic_shared_memory<T>();
  grid.stage_weights<W.channels>(staged, weights, taps, tile);
  if (!tile.exists) return;
  DgradStrip<W> strip;
  unpack_weights(strip.weights, staged + (tile.channel - tile.slab_start) * taps);

  const bool has_odd_padding = padding.w % 2 != 0;
  std::int64_t offset =
      grid.output.offset(tile.image, tile.channel, tile.rows.first, tile.cols.first);
#pragma unroll 1
  for (int row = 2 * first_dy_row; row < end_row; ++row) {
    if (row % 2 == 0) {
      grow_older(strip.dy);
      reader.take(strip.dy[0]);
    }
    if (row < first_row) continue;  // it only fills the window
    if (row % 2 == 0) {
      has_odd_padding ? strip.template multiply<0, 1>(bias) : strip.template multiply<0, 0>(bias);
    } else {
      has_odd_padding ? strip.template multiply<1, 1>(bias) : strip.template multiply<1, 0>(bias);
    }
    epilogue.store(strip.sums, offset, stored_cols * grid.next_col, stores);
    offset += grid.next_row;
  }
}

}  // namespace warpbook::depthwise
