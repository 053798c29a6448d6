// A layout is only a choice of strides, so kernels that use these serve both.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "common/conv_problem.hpp"

namespace warpbook {

/// In elements. For weights, read "filter" for "image".
struct Strides {
  std::int64_t image, channel, row, col;

  static Strides of(Layout layout, std::int64_t channels, std::int64_t height, std::int64_t width) {
    if (layout == Layout::nchw) return {channels * height * width, height * width, width, 1};
    return {height * width * channels, 1, width * channels, channels};
  }

  __device__ std::int64_t offset(int image_index, int channel_index, int row_index,
                                 int col_index) const {
    return image_index * image + channel_index * channel + row_index * row + col_index * col;
  }
};

inline Strides input_strides(const ConvShape& shape, Layout layout) {
  return Strides::of(layout, shape.channels, shape.height, shape.width);
}

inline Strides output_strides(const ConvShape& shape, Layout layout) {
  return Strides::of(layout, shape.filters, shape.out_height(), shape.out_width());
}

inline Strides weight_strides(const ConvShape& shape, Layout layout) {
  return Strides::of(layout, shape.channels_per_group(), shape.filter_height, shape.filter_width);
}

/// One comparison covers both ends: a negative index is a huge unsigned one.
__device__ inline bool is_inside(int index, int size) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(size);
}

}  // namespace warpbook
