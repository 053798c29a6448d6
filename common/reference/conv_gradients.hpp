// A convolution's gradients in float64, in PyTorch's order. Each product x · w of the forward pass
// goes into one y, so it gives dy · w to that x's gradient, and dy · x to that w's.
#pragma once

#include <cstdint>
#include <vector>

#include "common/conv_shape.hpp"
#include "common/verify.hpp"

namespace warpbook::reference {

/// The gradient of the input at flat position `index`.
template <class GradOutput, class Weights>
Expected dgrad_output(const ConvShape& shape, const GradOutput& grad_output, const Weights& weights,
                      std::int64_t index) {
  const std::int64_t col = index % shape.width;
  index /= shape.width;
  const std::int64_t row = index % shape.height;
  index /= shape.height;
  const std::int64_t channel = index % shape.channels;
  const std::int64_t image = index / shape.channels;

  const std::int64_t group_size = shape.channels_per_group();
  const std::int64_t filters = shape.filters_per_group();
  const std::int64_t first_filter = channel / group_size * filters;
  const std::int64_t out_height = shape.out_height();
  const std::int64_t out_width = shape.out_width();
  Expected sum;
  for (std::int64_t r = 0; r < shape.filter_height; ++r) {
    const std::int64_t top = row + shape.padding.h - r * shape.dilation.h;
    if (top < 0 || top % shape.stride.h != 0 || top / shape.stride.h >= out_height) continue;
    for (std::int64_t s = 0; s < shape.filter_width; ++s) {
      const std::int64_t left = col + shape.padding.w - s * shape.dilation.w;
      if (left < 0 || left % shape.stride.w != 0 || left / shape.stride.w >= out_width) continue;
      const std::int64_t pixel = top / shape.stride.h * out_width + left / shape.stride.w;
      const std::int64_t tap = channel % group_size * shape.taps() + r * shape.filter_width + s;
      for (std::int64_t filter = first_filter; filter < first_filter + filters; ++filter) {
        const std::int64_t plane = image * shape.filters + filter;
        sum.add(static_cast<double>(grad_output[plane * out_height * out_width + pixel]) *
                static_cast<double>(weights[filter * shape.depth() + tap]));
      }
    }
  }
  return sum;
}

/// The gradient of the weight at flat position `index`.
template <class Input, class GradOutput>
Expected wgrad_output(const ConvShape& shape, const Input& input, const GradOutput& grad_output,
                      std::int64_t index) {
  const std::int64_t s = index % shape.filter_width;
  index /= shape.filter_width;
  const std::int64_t r = index % shape.filter_height;
  index /= shape.filter_height;
  const std::int64_t group_size = shape.channels_per_group();
  const std::int64_t filter = index / group_size;
  const std::int64_t channel = filter / shape.filters_per_group() * group_size + index % group_size;

  const std::int64_t out_height = shape.out_height();
  const std::int64_t out_width = shape.out_width();
  Expected sum;
  for (std::int64_t image = 0; image < shape.batch; ++image) {
    const std::int64_t plane = image * shape.channels + channel;
    std::int64_t next_output = (image * shape.filters + filter) * out_height * out_width;
    for (std::int64_t out_row = 0; out_row < out_height; ++out_row) {
      const std::int64_t row = out_row * shape.stride.h + r * shape.dilation.h - shape.padding.h;
      for (std::int64_t out_col = 0; out_col < out_width; ++out_col, ++next_output) {
        const std::int64_t col = out_col * shape.stride.w + s * shape.dilation.w - shape.padding.w;
        if (row < 0 || row >= shape.height || col < 0 || col >= shape.width) continue;
        sum.add(static_cast<double>(input[(plane * shape.height + row) * shape.width + col]) *
                static_cast<double>(grad_output[next_output]));
      }
    }
  }
  return sum;
}

template <class GradOutput, class Weights>
std::vector<Expected> dgrad(const ConvShape& shape, const GradOutput& grad_output,
                            const Weights& weights) {
  std::vector<Expected> gradient(shape.input_size());
  for (std::int64_t index = 0; index < shape.input_size(); ++index) {
    gradient[index] = dgrad_output(shape, grad_output, weights, index);
  }
  return gradient;
}

template <class Input, class GradOutput>
std::vector<Expected> wgrad(const ConvShape& shape, const Input& input,
                            const GradOutput& grad_output) {
  std::vector<Expected> gradient(shape.weight_size());
  for (std::int64_t index = 0; index < shape.weight_size(); ++index) {
    gradient[index] = wgrad_output(shape, input, grad_output, index);
  }
  return gradient;
}

}  // namespace warpbook::reference
