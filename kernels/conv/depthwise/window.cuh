// Small square filters. A thread holds its weights in registers and walks down a strip of the
// image, a few columns wide. It loads each input row once, and adds it to every output row that
// is still open. For 3×3 at stride 1:
//
//                      × filter row 2 ─▶ output row y − 2, which is now complete
//   input row y ───▶   × filter row 1 ─▶ output row y − 1
//                      × filter row 0 ─▶ output row y, which starts from the bias
//
// A step takes as many input rows as the stride, and completes one output row.
#pragma once

#include "kernels/conv/depthwise/epilogue.cuh"
#include "kernels/conv/depthwise/thread_grid.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/prefetch.cuh"

namespace warpbook::depthwise {

struct Window {
  int size, stride;   // of the filter, in both directions
  int filters, cols;  // of one thread
  int blocks;         // that its registers should leave room for on a multiprocessor
  int lead;           // how many rows ahead it prefetches, if any

  __host__ __device__ constexpr int open_rows() const { return ceil_div(size, stride); }
  __host__ __device__ constexpr int input_cols() const { return (cols - 1) * stride + size; }
};

/// Narrow strips suit NCHW, and wide ones NHWC. For each filter, those of single elements come
/// first.
// clang-format off
inline constexpr Window windows[] = {
  // size stride filters cols blocks lead
    {3,   1,     1,      2,   8,     2},
    {3,   1,     1,      7,   6,     2},
    {3,   1,     2,      7,   4,     2},
    {3,   1,     4,      4,   3,     2},
    {3,   2,     1,      2,   8,     0},
    {3,   2,     2,      4,   4,     0},
    {3,   2,     4,      4,   3,     0},
    {5,   1,     1,      2,   6,     0},
    {5,   1,     1,      7,   4,     0},
    {5,   2,     1,      2,   6,     0},
    {5,   2,     1,      4,   5,     0},
    {7,   1,     1,      4,   4,     0},
    {7,   1,     1,      7,   3,     0},
};
// clang-format on

/// From one tap's input to the next's.
struct TapBytes {
  std::int64_t row;
  unsigned col;
};

/// Hands out the rows of a thread's strip of input, with zeros for the padding.
template <class T, Window W>
class StripReader {
 public:
  using Row = Packed<T, W.filters>[W.input_cols()];

  __device__ __forceinline__ StripReader(const T* input, const ThreadGrid& grid,
                                         const ThreadTile& tile, const TapBytes& tap_bytes)
      : tap_bytes_(tap_bytes),
        dilation_(grid.shape.dilation.h),
        row_(tile.rows.first * W.stride - grid.shape.padding.h) {
    const ConvShape& shape = grid.shape;
    const int last_row = row_ + ((tile.rows.count - 1) * W.stride + W.size - 1) * dilation_;
    end_row_ = tile.exists ? max(0, min(last_row + 1, shape.height)) : 0;
    const int first_col = tile.cols.first * W.stride - shape.padding.w;
    next_ = reinterpret_cast<const char*>(
        input + grid.input.offset(tile.image, tile.channel, row_, first_col));
    int present = 0;
#pragma unroll
    for (int i = 0; i < W.input_cols(); ++i) {
      if (is_inside(first_col + i * shape.dilation.w, shape.width)) present |= 1 << i;
    }
    // Threads that share a sector each prefetch it in another column.
    const int col = W.size / 2 + threadIdx.x % (W.cols * W.stride);
    if (is_inside(first_col + col * shape.dilation.w, shape.width)) present |= prefetched_col;
    present_cols_ = kept_in_a_register(present);
    prefetched_ = next_ + std::int64_t{col} * tap_bytes.col;
  }

  /// The first rows can be on their way while the grid before is ending.
  __device__ __forceinline__ void prefetch_first_rows() {
    constexpr int rows = W.lead > W.stride ? W.lead : W.stride;
    prefetched_ -= tap_bytes_.row;
#pragma unroll
    for (int rows_ahead = 0; rows_ahead < rows; ++rows_ahead) prefetch(rows_ahead);
  }

  /// Registers hold too few rows to cover the latency of memory, so L2 is asked for later ones.
  __device__ __forceinline__ void prefetch(int rows_ahead) {
    prefetched_ += tap_bytes_.row;
    if ((present_cols_ & prefetched_col) != 0 && is_inside(row_ + rows_ahead * dilation_, end_row_))
      ptx::prefetch(prefetched_);
  }

  __device__ __forceinline__ void load(Row& row) {
    const int present = is_inside(row_, end_row_) ? present_cols_ : 0;
#pragma unroll
    for (int i = 0; i < W.input_cols(); ++i) {
      const char* address = next_ + std::uint64_t{tap_bytes_.col} * i;
      row[i] = row[i].load(reinterpret_cast<const T*>(address), (present & 1 << i) != 0);
    }
    if (W.lead > 0) prefetch(W.lead);
    row_ += dilation_;
    next_ += tap_bytes_.row;
  }

 private:
  static constexpr int prefetched_col = 1 << W.input_cols();

  TapBytes tap_bytes_;
  int dilation_, row_, end_row_;
  const char *next_, *prefetched_;
  int present_cols_;  // a bit for each that is not padding
};

/// nvcc cannot launch a kernel with a struct for a template argument, so it takes a table's index.
template <class T, int Index>
__global__ void __launch_bounds__(sliding_threads, windows[Index].blocks)
    window_kernel(const ThreadGrid grid, const TapBytes tap_bytes, const T* input,
                  const T* all_weights, const Epilogue<T> epilogue) {
  constexpr Window W = windows[Index];
  constexpr int taps = W.size * W.size;
  constexpr int oldest = W.open_rows() - 1;
  const ThreadTile tile = grid.my_tile();
  StripReader<T, W> reader(input, grid, tile, tap_bytes);
  const int cols = kept_in_a_register(tile.cols.count);
  reader.prefetch_first_rows();
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  typename StripReader<T, W>::Row arriving[W.stride];
#pragma unroll
  for (auto& row : arriving) reader.load(row);

  float bias[W.filters];
#pragma unroll
  for (int f = 0; f < W.filters; ++f) bias[f] = tile.exists ? epilogue.bias(tile.filter + f) : 0;
  T* staged = dynamic_shared_memory<T>();
  grid.stage_weights<W.filters>(staged, all_weights, grid.shape.taps(), tile);
  if (!tile.exists) return;
  float weights[W.filters][taps];
  unpack_weights(weights, staged + (tile.filter - tile.slab_start) * taps);

  // sums[age] is the output row that started so many steps ago.
  float sums[W.open_rows()][W.cols][W.filters] = {};
  std::int64_t offset =
      grid.output.offset(tile.image, tile.filter, tile.rows.first, tile.cols.first);
#pragma unroll 1
  for (int out_row = -oldest; out_row < tile.rows.count; ++out_row) {
    // The rows grow a step older. That moves nothing: the first product that is added to a sum
    // can as well put its result in another register.
#pragma unroll
    for (int age = oldest; age >= 0; --age) {
#pragma unroll
      for (int i = 0; i < W.cols * W.filters; ++i) {
        const int col = i / W.filters, f = i % W.filters;
        sums[age][col][f] = age == 0 ? bias[f] : sums[age - 1][col][f];
      }
    }

#pragma unroll
    for (int phase = 0; phase < W.stride; ++phase) {
      float pixels[W.input_cols()][W.filters];
#pragma unroll
      for (int i = 0; i < W.input_cols() * W.filters; ++i) {
        pixels[i / W.filters][i % W.filters] = arriving[phase][i / W.filters][i % W.filters];
      }
      reader.load(arriving[phase]);  // for the next step, while this one multiplies

#pragma unroll
      for (int age = oldest; age >= 0; --age) {
        const int filter_row = age * W.stride + phase;
        if (filter_row >= W.size) continue;
#pragma unroll
        for (int filter_col = 0; filter_col < W.size; ++filter_col) {
#pragma unroll
          for (int i = 0; i < W.cols * W.filters; ++i) {
            const int col = i / W.filters, f = i % W.filters;
            sums[age][col][f] += weights[f][filter_row * W.size + filter_col] *
                                 pixels[col * W.stride + filter_col][f];
          }
        }
      }
    }

    if (out_row < 0) continue;
    epilogue.store(sums[oldest], offset, grid.next_col, cols);
    offset += grid.next_row;
  }
}

}  // namespace warpbook::depthwise
