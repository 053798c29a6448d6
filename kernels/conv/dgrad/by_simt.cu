// The data gradient on the simt loop, which takes any operand and any output. Each part reads the
// weights where they lie and stores straight into dx, so this needs no workspace and no alignment.
#include "kernels/conv/dgrad/dgrad.hpp"
#include "kernels/conv/dgrad/flipped_weights.cuh"
#include "kernels/conv/dgrad/interleave.hpp"
#include "kernels/conv/dgrad/store_element.cuh"
#include "kernels/conv/implicit_gemm/im2col.cuh"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/gemm/simt_loop.cuh"

namespace warpbook::dgrad {
namespace {

constexpr Tile tile{MainLoop::simt, 64, 64};

/// Shaped like Output. A row is a pixel of the part's result, and a column a channel of a phase.
template <class T>
struct PartOutput {
  ConvTensors tensors;
  ConvShape shape;
  Strides strides;
  int rows, columns;
  Divisor result_height, result_width, channels, phases_across;
  HeightWidth first_pixel;  // where the first result of the first phase goes

  PartOutput(const ConvTensors& tensors, const ConvProblem& problem, const Part& part)
      : tensors(tensors),
        shape(problem.shape),
        strides(input_strides(shape, problem.layout)),
        rows(part.forward.shape.out_pixels()),
        columns(part.forward.shape.filters_per_group()),
        result_height(part.forward.shape.out_height()),
        result_width(part.forward.shape.out_width()),
        channels(shape.channels_per_group()),
        phases_across(part.across.phases),
        first_pixel{first_pixel_of(Axis::down(shape), part.down),
                    first_pixel_of(Axis::across(shape), part.across)} {}

  static int first_pixel_of(const Axis& axis, const Band& band) {
    return axis.first_pixel_of(band.first_phase) + band.skipped * axis.stride;
  }

  __device__ Window row_start(int /*group*/, int row) const {
    const auto [line, across] = result_width.divide(row);
    const auto [image, down] = result_height.divide(line);
    return {image, first_pixel.h + down * shape.stride.h, first_pixel.w + across * shape.stride.w};
  }

  template <int Count>
  __device__ __forceinline__ void store(const Window& start, int group, int first_column,
                                        const float* sums) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (first_column + i < columns) store(start, group, first_column + i, sums[i]);
    }
  }

  __device__ __noinline__ void store(Window start, int group, int column, float sum) const {
    const auto [phase, in_group] = channels.divide(column);
    const auto [down, across] = phases_across.divide(phase);
    const int row = start.top + down * shape.dilation.h;
    const int col = start.left + across * shape.dilation.w;
    const int channel = group * channels.value() + in_group;
    if (is_inside(row, shape.height) && is_inside(col, shape.width))
      store_element<T>(tensors, strides.offset(start.image, channel, row, col), channel, sum);
  }
};

/// Shaped like Product.
template <class T>
struct PartProduct {
  GemmSize size;
  Im2col<T> a;
  FlippedWeights<T> b;
  PartOutput<T> output;

  static constexpr bool is_deep = false;
  __device__ int first_depth(int /*batch*/) const { return 0; }
};

GemmSize size_of(const Part& part) {
  const ConvShape& shape = part.forward.shape;
  return {static_cast<int>(shape.out_pixels()), shape.filters_per_group(), shape.depth(),
          shape.groups};
}

}  // namespace

ConvKernel simt_kernel(const ConvProblem& problem, const Device& device) {
  const std::vector<Part> parts = parts_of(problem, /*merged=*/false);
  const bool reaches_all = is_one_convolution(problem.shape);
  double microseconds = reaches_all ? 0 : predict_interleave(problem, parts, device);
  for (const Part& part : parts) {
    const GemmSize size = size_of(part);
    const ProductCost cost{size, element_bytes(problem.type), round_up(size.depth, simt_step_depth),
                           false, static_cast<double>(problem.shape.output_size())};
    microseconds += predict_product(tile, cost, device);
  }

  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    with_element_type(problem.type, [&]<class T>(T) {
      for (const Part& part : parts) {
        const PartProduct<T> product{
            size_of(part),
            {static_cast<const T*>(tensors.input), part.forward.shape, problem.layout},
            {tensors.weights, problem, part},
            {tensors, problem, part}};
        simt::run_product<tile.rows, tile.columns>(product, device, stream);
      }
    });
    if (!reaches_all) interleave(problem, parts, /*results=*/nullptr, tensors, device, stream);
  };
  return {name_of(tile), MainLoop::simt, microseconds, 0, run};
}

}  // namespace warpbook::dgrad
