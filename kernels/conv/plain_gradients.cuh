// One element of a gradient, summed by one thread just as the definition reads. See plain_sum.cuh.
#pragma once

#include "kernels/conv/plain_sum.cuh"

namespace warpbook {

/// dx at one pixel of one channel: the sum of dy · w over the outputs that read it.
template <class T>
struct PlainDgrad {
  ConvShape shape;
  Strides output_stride, weight_stride;
  const T* grad_output;
  const T* weights;

  PlainDgrad(const ConvProblem& problem, const ConvTensors& tensors)
      : shape(problem.shape),
        output_stride(output_strides(shape, problem.layout)),
        weight_stride(weight_strides(shape, problem.layout)),
        grad_output(static_cast<const T*>(tensors.input)),
        weights(static_cast<const T*>(tensors.weights)) {}

  /// The output whose window starts at `start` of the padded input; negative if none does.
  __device__ static int output_starting_at(int start, int stride, int outputs) {
    return start % stride == 0 && start / stride < outputs ? start / stride : -1;
  }

  __device__ float at(const OutputPosition& in_dx) const {
    const auto [image, channel, row, col] = in_dx;
    const int filters = shape.filters_per_group();
    const int first_filter = channel / shape.channels_per_group() * filters;
    const int in_group = channel % shape.channels_per_group();
    LongSum sum;
    for (int filter_row = 0; filter_row < shape.filter_height; ++filter_row) {
      const int top = row + shape.padding.h - filter_row * shape.dilation.h;
      const int out_row = output_starting_at(top, shape.stride.h, shape.out_height());
      if (out_row < 0) continue;
      for (int filter_col = 0; filter_col < shape.filter_width; ++filter_col) {
        const int left = col + shape.padding.w - filter_col * shape.dilation.w;
        const int out_col = output_starting_at(left, shape.stride.w, shape.out_width());
        if (out_col < 0) continue;
        const T* pixel = grad_output + output_stride.offset(image, first_filter, out_row, out_col);
        const T* tap =
            weights + weight_stride.offset(first_filter, in_group, filter_row, filter_col);
        for (int filter = 0; filter < filters; ++filter) {
          sum.add(pixel[filter * output_stride.channel], tap[filter * weight_stride.image]);
        }
      }
    }
    return sum.value();
  }
};

/// dw at one tap of one filter: the sum of x · dy over every output pixel of the batch.
template <class T>
struct PlainWgrad {
  ConvShape shape;
  Strides input_stride, output_stride;
  const T* input;
  const T* grad_output;

  PlainWgrad(const ConvProblem& problem, const ConvTensors& tensors)
      : shape(problem.shape),
        input_stride(input_strides(shape, problem.layout)),
        output_stride(output_strides(shape, problem.layout)),
        input(static_cast<const T*>(tensors.input)),
        grad_output(static_cast<const T*>(tensors.weights)) {}

  __device__ float at(const OutputPosition& in_dw) const {
    const auto [filter, in_group, filter_row, filter_col] = in_dw;
    const int channel = filter / shape.filters_per_group() * shape.channels_per_group() + in_group;
    LongSum all_rows;  // there may be millions of terms, so each row is summed apart
    for (int image = 0; image < shape.batch; ++image) {
      for (int out_row = 0; out_row < shape.out_height(); ++out_row) {
        const int row = out_row * shape.stride.h - shape.padding.h + filter_row * shape.dilation.h;
        if (!is_inside(row, shape.height)) continue;
        LongSum sum;
        for (int out_col = 0; out_col < shape.out_width(); ++out_col) {
          const int col =
              out_col * shape.stride.w - shape.padding.w + filter_col * shape.dilation.w;
          if (!is_inside(col, shape.width)) continue;
          sum.add(input[input_stride.offset(image, channel, row, col)],
                  grad_output[output_stride.offset(image, filter, out_row, out_col)]);
        }
        all_rows.add(sum.value(), 1);
      }
    }
    return all_rows.value();
  }
};

}  // namespace warpbook
