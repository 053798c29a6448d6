// Any filter, stride and dilation. A thread slides along each phase of each filter row in turn.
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

struct Phases {
  int count;
  int taps, longer;  // the first `longer` phases have one tap more than `taps`
  SlideSteps steps;
};

Phases phases_of(const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const int tap_step = shape.stride.w / std::gcd(shape.stride.w, shape.dilation.w);
  const int count = std::min(tap_step, shape.filter_width);
  const int col_step = std::min(std::int64_t{tap_step} * shape.dilation.w, largest_extent - 1);
  const std::int64_t byte_step =
      col_step * input_strides(shape, problem.layout).col * element_bytes(problem.type);
  return {
      count, shape.filter_width / count, shape.filter_width % count, {count, col_step, byte_step}};
}

template <class T>
__global__ void __launch_bounds__(sliding_threads)
    kernel(const ThreadGrid grid, const Phases phases, const bool stages_weights, const T* input,
           const T* weights, const Epilogue<T> epilogue) {
  const ConvShape& shape = grid.shape;
  const ThreadTile tile = grid.my_tile();
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  const T* filter = weights + std::int64_t{tile.filter} * shape.taps();
  if (stages_weights) {
    grid.stage_weights<1>(dynamic_shared_memory<T>(), weights, shape.taps(), tile);
    filter = dynamic_shared_memory<T>() + (tile.filter - tile.slab_start) * shape.taps();
  }
  if (!tile.exists) return;

  RunSums sums;
  const float bias = epilogue.bias(tile.filter);
#pragma unroll
  for (int i = 0; i < run_length; ++i) sums.total[i][0] = bias;
  const T* plane = input + grid.input.offset(tile.image, tile.channel, 0, 0);
  const int first_row = tile.rows.first * shape.stride.h - shape.padding.h;
  const int first_col = tile.cols.first * shape.stride.w - shape.padding.w;
  for (int filter_row = 0; filter_row < shape.filter_height; ++filter_row) {
    const int row = first_row + filter_row * shape.dilation.h;
    if (!is_inside(row, shape.height)) continue;
#pragma unroll 1
    for (int phase = 0; phase < phases.count; ++phase) {
      const int col = first_col + phase * shape.dilation.w;
      slide(sums, plane + grid.input.offset(0, 0, row, col), col, shape.width,
            filter + filter_row * shape.filter_width + phase,
            phases.taps + (phase < phases.longer ? 1 : 0), phases.steps);
    }
  }
  sums.carry();
  epilogue.store(sums.total,
                 grid.output.offset(tile.image, tile.filter, tile.rows.first, tile.cols.first),
                 grid.next_col, tile.cols.count);
}

double predict(const ConvProblem& problem, const ThreadGrid& grid, const Device& device) {
  const ConvShape& shape = problem.shape;
  const Phases phases = phases_of(problem);
  const double slides = 1.0 * std::min(shape.filter_height, shape.height) * phases.count;
  const double steps = slides * ceil_div(ceil_div(shape.filter_width, phases.count), taps_per_step);
  // In NCHW, a stride spreads a warp's loads over more cache lines.
  const double spread = problem.layout == Layout::nchw ? std::sqrt(shape.stride.w) : 1;
  const BlockCost cost{.busy_cycles = 300 + (110 * slides + 120 * steps) * spread,
                       .waiting_cycles = 1000 + 300 * (slides + steps),
                       .resident = 8};
  return predict_blocks(problem, grid.blocks(), cost, device);
}

}  // namespace

ConvKernel any_filter_kernel(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const std::size_t filter_bytes = std::size_t{1} * shape.taps() * element_bytes(problem.type);
  const int lanes = most_staging_lanes(filter_bytes);
  const ThreadGrid grid(problem, {.filters = 1, .rows = 1, .cols = run_length}, lanes);
  const std::size_t slab_bytes = grid.slab_filters() * filter_bytes;
  const bool stages_weights = slab_bytes <= most_staged_bytes;

  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    with_element_type(problem.type, [&](auto element) {
      using T = decltype(element);
      launch(kernel<T>, grid.launch_shape(stages_weights ? slab_bytes : 0), device, stream, grid,
             phases_of(problem), stages_weights, static_cast<const T*>(tensors.input),
             static_cast<const T*>(tensors.weights), Epilogue<T>(tensors));
    });
  };
  return {"any filter", MainLoop::simt, predict(problem, grid, device), 0, run};
}

}  // namespace warpbook::depthwise
