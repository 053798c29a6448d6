// Any filter, stride and dilation. A thread takes a run of outputs in one row, and slides along
// each filter row, so that every input that it loads serves the whole run:
//
//   inputs   a b c d e f g h i j k
//   tap 0    0 1 2 3 4 5 6 7           the outputs that each input is added to
//   tap 1      0 1 2 3 4 5 6 7
//   tap 2        0 1 2 3 4 5 6 7
//
// At stride 2 the even taps make one such pattern and the odd taps another: those are the phases.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/conv/depthwise/depthwise.hpp"
#include "kernels/conv/depthwise/epilogue.cuh"
#include "kernels/conv/depthwise/thread_grid.cuh"
#include "kernels/gemm/tiles.hpp"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::depthwise {
namespace {

constexpr int run_length = 8;
constexpr int taps_per_step = 4;
constexpr int most_lanes = 32;
constexpr std::size_t most_staged_bytes = 32 << 10;

struct Phases {
  int count;
  int taps, longer;  // the first `longer` phases have one tap more than `taps`
  int col_step;      // between the inputs of one phase. If it is capped, only the first is needed.
  std::int64_t byte_step;
};

Phases phases_of(const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const int tap_step = shape.stride.w / std::gcd(shape.stride.w, shape.dilation.w);
  const int count = std::min(tap_step, shape.filter_width);
  const int col_step = std::min(std::int64_t{tap_step} * shape.dilation.w, largest_extent - 1);
  return {count, shape.filter_width / count, shape.filter_width % count, col_step,
          col_step * input_strides(shape, problem.layout).col * element_bytes(problem.type)};
}

/// The sums of one run. Like LongSum, it stays accurate however many terms they have.
struct RunSums {
  float total[run_length][1];
  float partial[run_length] = {};
  int terms = 0;

  __device__ __forceinline__ void carry() {
#pragma unroll
    for (int i = 0; i < run_length; ++i) {
      total[i][0] += partial[i];
      partial[i] = 0;
    }
    terms = 0;
  }
};

/// Adds one phase of one filter row. Its first input, which may be padding, is in column `col`.
template <class T>
__device__ __forceinline__ void slide(RunSums& sums, const T* input, int col, int width,
                                      const T* weight, int taps, const Phases& phases) {
  const char* address = reinterpret_cast<const char*>(input);
  const auto next_input = [&] {
    const auto value =
        Packed<T, 1>::load(reinterpret_cast<const T*>(address), is_inside(col, width));
    col = min(col + phases.col_step, width);  // so that it cannot overflow
    address += phases.byte_step;
    return value[0];
  };
  constexpr int kept = run_length - 1;
  float inputs[kept + taps_per_step];
#pragma unroll
  for (int i = 0; i < kept; ++i) inputs[i] = next_input();

#pragma unroll 1
  for (; taps > 0; taps -= taps_per_step) {
    float weights[taps_per_step];
#pragma unroll
    for (int t = 0; t < taps_per_step; ++t, weight += phases.count) {
      weights[t] = Packed<T, 1>::load(weight, t < taps)[0];
      inputs[kept + t] = next_input();
    }
#pragma unroll
    for (int t = 0; t < taps_per_step; ++t) {
      if (t >= taps) break;  // a weight of zero would turn an Inf into NaN
#pragma unroll
      for (int i = 0; i < run_length; ++i) sums.partial[i] += weights[t] * inputs[t + i];
    }
#pragma unroll
    for (int i = 0; i < kept; ++i) inputs[i] = inputs[i + taps_per_step];
    sums.terms += taps_per_step;
    if (sums.terms >= terms_per_partial_sum) sums.carry();
  }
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
    grid.stage_weights<1>(dynamic_shared_memory<T>(), weights, tile);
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
            phases.taps + (phase < phases.longer ? 1 : 0), phases);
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
  constexpr int fewest_lanes = 8;
  const int lanes = std::clamp<int>(most_staged_bytes / filter_bytes, fewest_lanes, most_lanes);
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
