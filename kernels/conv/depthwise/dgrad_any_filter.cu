// dgrad for any filter, stride, dilation and number of filters for each channel. Under a stride,
// only some of the taps reach a pixel. Three taps at stride 2:
//
//   pixel of dx     0   1   2   3   4   5
//   its taps       0 2  1  0 2  1  0 2  1
//
// So a thread takes a run of pixels that have the same taps, and slides along dy with only those.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/conv/depthwise/depthwise.hpp"
#include "kernels/conv/depthwise/epilogue.cuh"
#include "kernels/conv/depthwise/slide.cuh"
#include "kernels/conv/depthwise/thread_grid.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::depthwise {
namespace {

/// The taps that reach one place of an axis, from the last to the first: in that order, they meet
/// dy from left to right.
struct Reaching {
  int count, last_tap, first_output;
};

struct Axis {
  int taps, padding, dilation;
  Divisor stride;
  Divisor tap_step;  // between the taps that reach one place
  int output_step;   // between the outputs that they come from

  Axis(int filter_taps, int stride_length, int padded_by, int dilated_by)
      : taps(filter_taps),
        padding(padded_by),
        dilation(dilated_by),
        stride(stride_length),
        tap_step(stride_length / std::gcd(stride_length, dilated_by)),
        output_step(dilated_by / std::gcd(stride_length, dilated_by)) {}

  __device__ __forceinline__ Reaching reaching(int place) const {
    for (int tap = 0; tap < min(taps, tap_step.value()); ++tap) {
      const int start = place + padding - tap * dilation;  // of the window with that tap here
      const auto [distance, misfit] = stride.divide(abs(start));
      if (misfit != 0) continue;
      const int output = start < 0 ? -distance : distance;
      const int later = tap_step.divide(taps - 1 - tap).quotient;
      return {later + 1, tap + later * tap_step.value(), output - later * output_step};
    }
    return {};
  }
};

struct Geometry {
  ThreadGrid grid;
  Axis rows, cols;
  SlideSteps steps;
  Strides dy;
  int out_height, out_width, multiplier;
  bool stages_weights;
};

template <class T>
__global__ void __launch_bounds__(sliding_threads)
    kernel(const Geometry geometry, const T* grad_output, const T* weights,
           const Epilogue<T> epilogue) {
  const auto& [grid, rows, cols, steps, dy, out_height, out_width, multiplier, stages_weights] =
      geometry;
  const ThreadTile tile = grid.my_tile();
  const Reaching down = rows.reaching(tile.rows.first);
  const Reaching across = cols.reaching(tile.cols.first);
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  const int taps = rows.taps * cols.taps;
  const T* filter = weights + std::int64_t{tile.channel} * multiplier * taps;
  if (stages_weights) {
    grid.stage_weights<1>(dynamic_shared_memory<T>(), weights, multiplier * taps, tile);
    filter = dynamic_shared_memory<T>() + (tile.channel - tile.slab_start) * multiplier * taps;
  }
  if (!tile.exists) return;

  RunSums sums;
  const float bias = epilogue.bias(tile.channel);
#pragma unroll
  for (int i = 0; i < run_length; ++i) sums.total[i][0] = bias;
  const T* plane =
      grad_output + dy.offset(tile.image, tile.channel * multiplier, 0, across.first_output);
  const int filters = across.count == 0 ? 0 : multiplier;
  for (int f = 0; f < filters; ++f, plane += dy.channel, filter += taps) {
#pragma unroll 1
    for (int i = 0; i < down.count; ++i) {
      const int out_row = down.first_output + i * rows.output_step;
      if (!is_inside(out_row, out_height)) continue;
      const int filter_row = down.last_tap - i * rows.tap_step.value();
      slide(sums, plane + out_row * dy.row, across.first_output, out_width,
            filter + filter_row * cols.taps + across.last_tap, across.count, steps);
    }
  }
  sums.carry();
  epilogue.store(sums.total,
                 grid.output.offset(tile.image, tile.channel, tile.rows.first, tile.cols.first),
                 grid.next_col, tile.cols.count);
}

double predict(const ConvProblem& problem, const Geometry& geometry, const Device& device) {
  const auto most_taps = [](const Axis& axis) {
    return ceil_div(axis.taps, axis.tap_step.value());
  };
  const double slides =
      1.0 * geometry.multiplier * std::min(most_taps(geometry.rows), geometry.out_height);
  const double steps = slides * ceil_div(most_taps(geometry.cols), taps_per_step);
  const BlockCost cost{.busy_cycles = 600 + 110 * slides + 120 * steps,
                       .waiting_cycles = 1000 + 300 * (slides + steps),
                       .resident = 8};
  return predict_blocks(problem, geometry.grid.blocks(), cost, device);
}

}  // namespace

ConvKernel dgrad_any_filter_kernel(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const std::size_t channel_bytes =
      shape.weight_size() / shape.channels * element_bytes(problem.type);
  const Axis rows(shape.filter_height, shape.stride.h, shape.padding.h, shape.dilation.h);
  const Axis cols(shape.filter_width, shape.stride.w, shape.padding.w, shape.dilation.w);
  const int col_spacing =
      std::min<std::int64_t>(std::int64_t{shape.stride.w} * cols.output_step, shape.width);
  const ThreadGrid grid =
      ThreadGrid::over_input(problem, {.filters = 1, .rows = 1, .cols = run_length},
                             most_staging_lanes(channel_bytes), col_spacing);
  const std::size_t slab_bytes = grid.slab_filters() * channel_bytes;
  const Strides dy = output_strides(shape, problem.layout);
  const int col_step = std::min<int>(cols.output_step, largest_extent - 1);
  const Geometry geometry{
      .grid = grid,
      .rows = rows,
      .cols = cols,
      .steps = {-cols.tap_step.value(), col_step, col_step * dy.col * element_bytes(problem.type)},
      .dy = dy,
      .out_height = shape.out_height(),
      .out_width = shape.out_width(),
      .multiplier = shape.filters_per_group(),
      .stages_weights = slab_bytes <= most_staged_bytes};

  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    with_element_type(problem.type, [&]<class T>(T) {
      launch(kernel<T>, grid.launch_shape(geometry.stages_weights ? slab_bytes : 0), device, stream,
             geometry, static_cast<const T*>(tensors.input), static_cast<const T*>(tensors.weights),
             Epilogue<T>(tensors));
    });
  };
  return {"any filter", MainLoop::simt, predict(problem, geometry, device), 0, run};
}

}  // namespace warpbook::depthwise
