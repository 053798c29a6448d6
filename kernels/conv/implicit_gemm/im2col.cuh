// The operand that makes a product a convolution. Its rows are output pixels, and its depth is
// in the order of a filter's weights: (tap, channel) in NHWC, (channel, tap) in NCHW.
#pragma once

#include <algorithm>

#include "kernels/conv/strides.hpp"
#include "kernels/divisor.cuh"
#include "kernels/gemm/mma_copier.cuh"
#include "kernels/gemm/product.cuh"
#include "kernels/gemm/wgmma_loaders.cuh"

namespace warpbook {

/// The input pixel under a filter's first tap, which may lie in the padding.
struct Window {
  int image, top, left;
};

/// A shape, plus the quotients that kernels would otherwise recompute.
struct WindowGeometry {
  ConvShape shape;
  Divisor out_height, out_width;
  unsigned group_channels;

  explicit WindowGeometry(const ConvShape& shape)
      : shape(shape),
        out_height(shape.out_height()),
        out_width(shape.out_width()),
        group_channels(shape.channels_per_group()) {}

  __device__ Window window_of(unsigned pixel) const {
    const auto [line, out_col] = out_width.divide(pixel);
    const auto [image, out_row] = out_height.divide(line);
    return {image, out_row * shape.stride.h - shape.padding.h,
            out_col * shape.stride.w - shape.padding.w};
  }
};

template <class T>
struct Im2col : WindowGeometry {
  using Element = T;
  struct Row {
    std::int64_t offset;
    int top, left;
  };
  struct Depth {
    std::int64_t offset;
    int down, right;
    bool exists;
  };

  const T* data;
  Layout layout;
  Strides strides;
  int pixels;
  unsigned total_depth;
  Divisor inner_extent;  // of the depth: the channels in NHWC, the taps in NCHW
  Divisor filter_width;
  const Depth* table = nullptr;  // precomp_gemm's: every answer of at_depth, worked out beforehand

  Im2col(const T* data, const ConvShape& shape, Layout layout)
      : WindowGeometry(shape),
        data(data),
        layout(layout),
        strides(input_strides(shape, layout)),
        pixels(shape.out_pixels()),
        total_depth(shape.depth()),
        inner_extent(layout == Layout::nhwc ? group_channels : shape.taps()),
        filter_width(shape.filter_width) {}

  __device__ Row row(int group, int pixel) const {
    const auto [image, top, left] = window_of(min(pixel, pixels - 1));
    return {strides.offset(image, group * group_channels, top, left), top, left};
  }

  __device__ Depth at_depth(unsigned index) const {
    if (index >= total_depth) return {};
    if (table) return table[index];
    const auto [outer, inner] = inner_extent.divide(index);
    const int tap = layout == Layout::nhwc ? outer : inner;
    const int channel = layout == Layout::nhwc ? inner : outer;
    const auto [filter_row, filter_col] = filter_width.divide(tap);
    const int down = filter_row * shape.dilation.h;
    const int right = filter_col * shape.dilation.w;
    return {strides.offset(0, channel, down, right), down, right, true};
  }

  __device__ bool has(const Row& row, const Depth& depth) const {
    return depth.exists && is_inside(row.top + depth.down, shape.height) &&
           is_inside(row.left + depth.right, shape.width);
  }
  __device__ const T* address(const Row& row, const Depth& depth) const {
    return data + (row.offset + depth.offset);
  }

  __device__ bool is_depth_major() const { return layout == Layout::nhwc; }
  bool has_whole_chunks() const {
    return layout == Layout::nhwc && is_chunk_aligned(data) &&
           group_channels % chunk_elements<T> == 0;
  }
  double elements_in_memory(int /*groups*/) const {
    return std::min<double>(shape.input_size(), 1.0 * pixels * shape.taps() * shape.channels);
  }
};

/// Whole chunks mean NHWC. This runs between the mmas, where a branch would stall them, so a depth
/// is worked out even if it does not exist, or the table has it.
template <class T>
struct mma::InChunks<Im2col<T>> {
  struct Row {
    unsigned offset;
    int top, left;
  };
  struct Depth {
    unsigned offset, down, right;
    bool exists;
  };

  const Im2col<T>& operand;
  unsigned group;

  static bool can_read(const Im2col<T>& operand, int /*groups*/) {
    return operand.has_whole_chunks() &&
           operand.shape.input_size() / chunk_elements<T> <= most_chunks;
  }

  /// The window of a row past the end lies below the image.
  __device__ Row row(int pixel) const {
    const auto [image, top, left] = operand.window_of(pixel);
    const unsigned line = static_cast<unsigned>(image) * operand.shape.height + top;
    return {offset(line, left, group * operand.group_channels),
            pixel < operand.pixels ? top : operand.shape.height, left};
  }

  __device__ Depth at_depth(unsigned index) const {
    const auto [tap, channel] = operand.inner_extent.divide(index);
    const auto [filter_row, filter_col] = operand.filter_width.divide(tap);
    const unsigned down = static_cast<unsigned>(filter_row) * operand.shape.dilation.h;
    const unsigned right = static_cast<unsigned>(filter_col) * operand.shape.dilation.w;
    Depth depth{offset(down, right, channel), down, right, index < operand.total_depth};
    if (operand.table && depth.exists) {
      const auto& entry = operand.table[index];
      depth.offset = static_cast<std::uint64_t>(entry.offset) / chunk_elements<T>;
      depth.down = entry.down;
      depth.right = entry.right;
    }
    return depth;
  }

  __device__ bool has(const Row& row, const Depth& depth) const {
    return depth.exists && is_inside(row.top + depth.down, operand.shape.height) &&
           is_inside(row.left + depth.right, operand.shape.width);
  }

  __device__ unsigned offset(unsigned line, unsigned col, unsigned channel) const {
    const unsigned pixel_chunks = static_cast<unsigned>(operand.shape.channels) / chunk_elements<T>;
    return (line * operand.shape.width + col) * pixel_chunks + channel / chunk_elements<T>;
  }
};

/// A step is up to 128 bytes of one tap's channels. Where the channels run out TMA gives zeros,
/// so it does not matter that the weights run on into the next tap's.
template <class T>
struct wgmma::TmaOperand<Im2col<T>> {
  static constexpr bool is_transposed = false;
  CUtensorMap map;
  WindowGeometry geometry;
  Divisor steps_per_tap, filter_width;

  static bool can_read(const Im2col<T>& operand) {
    const bool stays_in_group =
        operand.shape.groups == 1 || operand.group_channels % stage_depth<T> == 0;
    return !operand.table && operand.has_whole_chunks() && stays_in_group &&
           window_fits_tma(operand.shape) &&
           operand.strides.image < tma_stride_limit / static_cast<int>(sizeof(T));
  }
  static int steps(const Im2col<T>& operand) {
    return operand.shape.taps() * ceil_div(operand.group_channels, stage_depth<T>);
  }

  TmaOperand(const Im2col<T>& operand, DataType type, int /*groups*/, int box_rows)
      : map(im2col_map(operand.data, type, operand.shape, box_rows)),
        geometry(operand),
        steps_per_tap(ceil_div(operand.group_channels, stage_depth<T>)),
        filter_width(operand.shape.filter_width) {}

  struct Cursor {
    Window window;
    int first_channel;
    int filter_row, filter_col, channel;
    int depth;
  };

  __device__ Cursor start(int group, int pixel, int step) const {
    const int channels = geometry.group_channels;
    const auto [tap, step_in_tap] = steps_per_tap.divide(step);
    const auto [filter_row, filter_col] = filter_width.divide(tap);
    const int channel = step_in_tap * stage_depth<T>;
    return {geometry.window_of(pixel), group * channels, filter_row, filter_col, channel,
            tap * channels + channel};
  }

  __device__ void advance(Cursor& cursor) const {
    const int channels_left = geometry.group_channels - cursor.channel;
    cursor.depth += min(channels_left, stage_depth<T>);
    cursor.channel += stage_depth<T>;
    if (channels_left > stage_depth<T>) return;
    cursor.channel = 0;
    if (++cursor.filter_col < geometry.shape.filter_width) return;
    cursor.filter_col = 0;
    ++cursor.filter_row;
  }

  __device__ void load(void* stage, std::uint64_t* barrier, const Cursor& cursor) const {
    ptx::tma_load_im2col(stage, map, barrier, cursor.first_channel + cursor.channel,
                         cursor.window.left, cursor.window.top, cursor.window.image,
                         cursor.filter_col * geometry.shape.dilation.w,
                         cursor.filter_row * geometry.shape.dilation.h);
  }

  __device__ void prefetch(const Cursor& cursor) const {
    ptx::tma_prefetch_im2col(map, cursor.first_channel + cursor.channel, cursor.window.left,
                             cursor.window.top, cursor.window.image,
                             cursor.filter_col * geometry.shape.dilation.w,
                             cursor.filter_row * geometry.shape.dilation.h);
  }
};

}  // namespace warpbook
