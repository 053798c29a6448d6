// One output of a convolution, summed by one thread just as the definition reads.
//
// That is the whole of `direct`. It also mends the kernels that pad a product with zero weights:
// 0 · Inf is NaN, which would reach outputs that never read the Inf. They sum any NaN again here.
#pragma once

#include "kernels/conv/strides.hpp"
#include "kernels/gemm/tiles.hpp"

namespace warpbook {

/// A sum that stays accurate however many terms it has.
class LongSum {
 public:
  __device__ void add(float a, float b) {
    partial_ += a * b;
    if (++terms_ % terms_per_partial_sum != 0) return;
    total_ += partial_;
    partial_ = 0;
  }
  __device__ float value() const { return total_ + partial_; }

 private:
  float total_ = 0;
  float partial_ = 0;
  unsigned terms_ = 0;
};

struct OutputPosition {
  int image, filter, row, col;
};

template <class T>
struct PlainSum {
  ConvShape shape;
  Strides input_stride, weight_stride;
  const T* input;
  const T* weights;

  PlainSum(const ConvProblem& problem, const ConvTensors& tensors)
      : shape(problem.shape),
        input_stride(input_strides(shape, problem.layout)),
        weight_stride(weight_strides(shape, problem.layout)),
        input(static_cast<const T*>(tensors.input)),
        weights(static_cast<const T*>(tensors.weights)) {}

  /// Without the bias.
  __device__ float at(const OutputPosition& out) const {
    const int channels = shape.channels_per_group();
    const int first_channel = out.filter / shape.filters_per_group() * channels;
    LongSum sum;
    for (int filter_row = 0; filter_row < shape.filter_height; ++filter_row) {
      const int row = out.row * shape.stride.h - shape.padding.h + filter_row * shape.dilation.h;
      if (!is_inside(row, shape.height)) continue;
      for (int filter_col = 0; filter_col < shape.filter_width; ++filter_col) {
        const int col = out.col * shape.stride.w - shape.padding.w + filter_col * shape.dilation.w;
        if (!is_inside(col, shape.width)) continue;
        const T* pixel = input + input_stride.offset(out.image, first_channel, row, col);
        const T* tap = weights + weight_stride.offset(out.filter, 0, filter_row, filter_col);
        for (int channel = 0; channel < channels; ++channel) {
          sum.add(pixel[channel * input_stride.channel], tap[channel * weight_stride.channel]);
        }
      }
    }
    return sum.value();
  }
};

}  // namespace warpbook
