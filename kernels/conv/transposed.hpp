// Transposed convolution, as PyTorch's conv_transpose2d defines it. It is the data gradient of the
// convolution that leads from its output back to its input:
//
//   const ConvPlan plan(transposed_conv(shape, DataType::fp16, Layout::nhwc));
//   plan.run({input, weights, bias, output}, workspace, stream);
#pragma once

#include <cstdint>
#include <string>

#include "common/conv_problem.hpp"

namespace warpbook {

/// The weights are in_channels × out_channels/groups × R × S, as in PyTorch. In NHWC their second
/// axis is innermost. The bias has one element for each output channel.
struct TransposedConvShape {
  int batch = 1;
  int in_channels = 1;
  int height = 1;  // of the input
  int width = 1;
  int out_channels = 1;
  int filter_height = 1;
  int filter_width = 1;
  HeightWidth stride{1, 1};
  HeightWidth padding{0, 0};         // cut from both ends of the output
  HeightWidth output_padding{0, 0};  // added to its far end
  HeightWidth dilation{1, 1};
  int groups = 1;
};

/// The output's height or width. Throws BadInput, naming the cause, if there is none.
inline int transposed_extent(const std::string& axis, int size, int taps, int stride, int padding,
                             int output_padding, int dilation) {
  require_between("the input's " + axis, size, 1);
  require_between("the filter's " + axis, taps, 1);
  require_between("the stride in " + axis, stride, 1);
  require_between("the padding in " + axis, padding, 0);
  require_between("the output padding in " + axis, output_padding, 0);
  require_between("the dilation in " + axis, dilation, 1);
  if (output_padding >= stride) {
    throw BadInput("the output padding in " + axis + " is " + std::to_string(output_padding) +
                   "; it must be less than the stride, " + std::to_string(stride) +
                   (output_padding < dilation ? " (PyTorch also takes one that is only less than "
                                                "the dilation, but that is no gradient)"
                                              : ""));
  }
  const std::int64_t extent = std::int64_t{size - 1} * stride + std::int64_t{taps - 1} * dilation +
                              1 + output_padding - std::int64_t{2} * padding;
  require_between("the output's " + axis, extent, 1);
  return static_cast<int>(extent);
}

/// The problem's result() is the output's shape. Throws BadInput, naming the cause.
inline ConvProblem transposed_conv(const TransposedConvShape& shape, DataType type = DataType::fp32,
                                   Layout layout = Layout::nchw) {
  require_between("the number of input channels", shape.in_channels, 1);
  require_between("the number of output channels", shape.out_channels, 1);
  require_between("the number of groups", shape.groups, 1);
  if (shape.in_channels % shape.groups != 0 || shape.out_channels % shape.groups != 0) {
    throw BadInput(std::to_string(shape.groups) + " groups must divide both the " +
                   std::to_string(shape.in_channels) + " input channels and the " +
                   std::to_string(shape.out_channels) + " output channels");
  }
  const ConvShape back{
      .batch = shape.batch,
      .channels = shape.out_channels,
      .height = transposed_extent("height", shape.height, shape.filter_height, shape.stride.h,
                                  shape.padding.h, shape.output_padding.h, shape.dilation.h),
      .width = transposed_extent("width", shape.width, shape.filter_width, shape.stride.w,
                                 shape.padding.w, shape.output_padding.w, shape.dilation.w),
      .filters = shape.in_channels,
      .filter_height = shape.filter_height,
      .filter_width = shape.filter_width,
      .stride = shape.stride,
      .padding = shape.padding,
      .dilation = shape.dilation,
      .groups = shape.groups};
  validate(back);
  return {back, type, layout, Pass::dgrad};
}

}  // namespace warpbook
