// How the gradients' windows read a strip of a tensor: row by row, with zeros outside the image.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/conv/depthwise/thread_grid.cuh"
#include "kernels/ptx/prefetch.cuh"

namespace warpbook::depthwise {

/// Steps along one axis of an image.
class Walk {
 public:
  /// A step so long that it must be capped leads out of the image, padding and all.
  Walk(int size, std::int64_t step) : size_(size), step_(std::min(step, largest_extent)) {}

  int step() const { return step_.value(); }

  struct Span {
    int first, count;
  };
  /// Which of `length` places, from `start` on, lie inside the image.
  __device__ __forceinline__ Span inside(int start, int length) const {
    const int first = min(length, places_before(0, start));
    return {first, min(length, places_before(size_, start)) - first};
  }

 private:
  __device__ __forceinline__ int places_before(int limit, int start) const {
    return start < limit ? step_.divide(limit - 1 - start).quotient + 1 : 0;
  }

  int size_;
  Divisor step_;
};

/// The pixels of a tensor that one thread may visit, which need not be neighbours.
struct Lattice {
  Strides strides;
  Walk rows, cols;
  std::uint64_t row_bytes, col_bytes;  // of a step

  Lattice(const ConvProblem& problem, const ImageShape& tensor, std::int64_t row_step = 1,
          std::int64_t col_step = 1)
      : strides(Strides::of(problem.layout, tensor.channels, tensor.height, tensor.width)),
        rows(tensor.height, row_step),
        cols(tensor.width, col_step),
        row_bytes(std::uint64_t{1} * rows.step() * strides.row * element_bytes(problem.type)),
        col_bytes(std::uint64_t{1} * cols.step() * strides.col * element_bytes(problem.type)) {}
};

/// Where a strip starts, which may be in the padding, and how many rows it has.
struct Strip {
  int image, channel, row, col, rows;
};

/// A row has `Cols` pixels of `Channels` each, and `Rows` rows are on their way to registers. L2 is
/// asked for the row that is `Lead` beyond each, unless that is 0.
template <class T, int Channels, int Cols, int Lead, int Rows = 1>
class RowReader {
 public:
  /// Every thread of a warp must come here.
  __device__ __forceinline__ RowReader(const T* tensor, const Lattice& lattice, const Strip& strip)
      : image_bytes_(lattice.strides.image * sizeof(T)),
        row_bytes_(lattice.row_bytes),
        col_bytes_(lattice.col_bytes),
        start_(reinterpret_cast<const char*>(
            tensor + lattice.strides.offset(strip.image, strip.channel, strip.row, strip.col))) {
    const Walk::Span rows = lattice.rows.inside(strip.row, strip.rows);
    const Walk::Span cols = lattice.cols.inside(strip.col, Cols);
    first_row_ = -rows.first;
    rows_ = kept_in_a_register(cols.count == 0 ? 0 : rows.count);
    present_cols_ = kept_in_a_register(((1 << cols.count) - 1) << cols.first);
    // Threads that share a sector each prefetch it in another column.
    if (Lead > 0)
      prefetched_col_ = kept_in_a_register(cols.first + threadIdx.x % max(cols.count, 1));
  }

  /// Starts to load the strip's first rows, in its own image or so many further on.
  __device__ __forceinline__ void start(int images_on = 0) {
    next_ = start_ + images_on * image_bytes_;
    row_ = first_row_;
#pragma unroll
    for (int rows_ahead = Rows; rows_ahead < Lead; ++rows_ahead) prefetch(rows_ahead);
#pragma unroll
    for (int slot = 0; slot < Rows; ++slot) load(slot);
  }

  /// Gives the next row, and loads a later one while the caller multiplies. `slot` must count the
  /// rows, modulo `Rows`. Returns false if the row is all padding.
  __device__ __forceinline__ bool take(float (&pixels)[Cols][Channels], int slot = 0) {
#pragma unroll
    for (int i = 0; i < Cols * Channels; ++i) {
      pixels[i / Channels][i % Channels] = arriving_[slot][i / Channels][i % Channels];
    }
    const bool has_pixels = is_inside(row_ - Rows, rows_);
    load(slot);
    return has_pixels;
  }

 private:
  using Pixel = Packed<T, Channels>;

  __device__ __forceinline__ void load(int slot) {
    const int present = is_inside(row_, rows_) ? present_cols_ : 0;
    const char* address = next_;
#pragma unroll
    for (int i = 0; i < Cols; ++i, address += col_bytes_) {
      arriving_[slot][i] =
          Pixel::load(reinterpret_cast<const T*>(address), (present & 1 << i) != 0);
    }
    if (Lead > 0) prefetch(Lead);
    ++row_;
    next_ += row_bytes_;
  }

  __device__ __forceinline__ void prefetch(int rows_ahead) const {
    const char* pixel = next_ + col_bytes_ * prefetched_col_;
    if (is_inside(row_ + rows_ahead, rows_)) ptx::prefetch(pixel + rows_ahead * row_bytes_);
  }

  std::uint64_t image_bytes_, row_bytes_, col_bytes_;
  const char *start_, *next_ = nullptr;
  int first_row_, row_ = 0, rows_;  // counted from the first that is not padding
  int present_cols_;                // a bit for each that is not padding
  unsigned prefetched_col_ = 0;
  Pixel arriving_[Rows][Cols];
};

/// Makes room for a new row at the front.
template <int Rows, int Cols, int Channels>
__device__ __forceinline__ void grow_older(float (&rows)[Rows][Cols][Channels]) {
#pragma unroll
  for (int age = Rows - 1; age > 0; --age) {
#pragma unroll
    for (int i = 0; i < Cols * Channels; ++i) {
      rows[age][i / Channels][i % Channels] = rows[age - 1][i / Channels][i % Channels];
    }
  }
}

}  // namespace warpbook::depthwise
