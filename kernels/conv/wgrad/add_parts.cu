// Adds up the parts' sums, and on the way undoes whatever was done to suit a main loop: it skips
// the padding, picks the diagonal out of merged groups, and turns NHWC back into NCHW.
//
// The sums are still in L2, so all that matters is to have every load in flight at once. Where
// there are many parts, several lanes share a weight, each taking every so-manyth part.
#include <algorithm>
#include <bit>

#include "kernels/conv/wgrad/summation.hpp"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/launch.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::wgrad {
namespace {

constexpr int threads = 256;
constexpr int loads_in_flight = 8;
constexpr int most_sharers = 16;
constexpr int widest_run = chunk_elements<float>;

/// A run is a few neighbouring channels of one tap of one filter. Runs are numbered as in dw.
struct Runs {
  int count;
  bool are_taps_inner;
  Divisor inner, outer;  // the taps and a tap's runs, in one order or the other
  Divisor filter_width, group_filters, merged_filters;
  int group_channels, padded_filters;
  Strides in_sums, in_dw;

  struct Place {
    std::int64_t in_sums, in_dw;
    int channels_left;
  };
  __device__ Place place_of(int run, int width) const {
    const auto [rest, inner_index] = inner.divide(run);
    const auto [filter, outer_index] = outer.divide(rest);
    const int channel = (are_taps_inner ? outer_index : inner_index) * width;
    const auto [row, col] = filter_width.divide(are_taps_inner ? inner_index : outer_index);
    const auto [merged_group, in_merged] = merged_filters.divide(filter);
    const int diagonal = group_filters.divide(in_merged).quotient * group_channels;
    return {in_sums.offset(merged_group * padded_filters + in_merged, diagonal + channel, row, col),
            in_dw.offset(filter, channel, row, col), group_channels - channel};
  }
};

struct Addition {
  Runs runs;
  const float* sums;
  int parts;
  std::int64_t part_floats;
  Divisor warp_runs;  // a power of two: lanes this far apart share a run
  int sharers;
  bool stores_vectors;
};

/// Without a number of blocks, the compiler saves registers by waiting for every second load.
template <class T, int Width>
__global__ void __launch_bounds__(threads, 4)
    kernel(const __grid_constant__ Addition addition, T* dw) {
  using Floats = Vector<float, Width>;
  const int warp_runs = addition.warp_runs.value();
  const unsigned warp = blockIdx.x * (threads / warp_threads) + threadIdx.x / warp_threads;
  const auto [sharer, run_in_warp] = addition.warp_runs.divide(threadIdx.x % warp_threads);
  const unsigned run = warp * warp_runs + run_in_warp;
  const unsigned last_run = addition.runs.count - 1;
  const Runs::Place place = addition.runs.place_of(min(run, last_run), Width);
  // The shuffle and the barrier only keep the compiler from leaving the divisions until later.
  const float* const first_part =
      addition.sums + __shfl_sync(~0U, place.in_sums, threadIdx.x % warp_threads);
  __syncthreads();
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  float totals[Width]{};
#pragma unroll 1
  for (int first = sharer; first < addition.parts; first += loads_in_flight * addition.sharers) {
    Floats loaded[loads_in_flight]{};
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
      const int part = first + i * addition.sharers;
      if (part < addition.parts)
        loaded[i] = *reinterpret_cast<const Floats*>(first_part + part * addition.part_floats);
    }
#pragma unroll
    for (int i = 0; i < loads_in_flight * Width; ++i)
      totals[i % Width] += loaded[i / Width].values[i % Width];
  }
  for (int distance = warp_runs; distance < warp_threads; distance *= 2) {
#pragma unroll
    for (float& total : totals) total += __shfl_xor_sync(~0U, total, distance);
  }

  if (sharer > 0 || run > last_run) return;
  T* const target = dw + place.in_dw;
  if constexpr (Width > 1) {
    if (addition.stores_vectors) {
      *reinterpret_cast<Vector<T, Width>*>(target) = round_to<T, Width>(totals);
      return;
    }
  }
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    if (i < place.channels_left)
      target[i * addition.runs.in_dw.channel] = static_cast<T>(totals[i]);
  }
}

/// Runs must be aligned in the sums. The last of a tap may go on into the padding.
int run_width(const SumsLayout& layout, const ConvShape& shape) {
  const Strides& strides = layout.strides;
  const int diagonal_step = layout.groups == shape.groups ? 0 : shape.channels_per_group();
  const std::int64_t all_offsets = strides.image | strides.row | strides.col | diagonal_step;
  return strides.channel == 1 && all_offsets % widest_run == 0 ? widest_run : 1;
}

Runs runs_of(int width, const SumsLayout& layout, const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const int tap_runs = ceil_div(shape.channels_per_group(), width);
  const bool are_taps_inner = problem.layout == Layout::nchw;
  return {.count = shape.filters * shape.taps() * tap_runs,
          .are_taps_inner = are_taps_inner,
          .inner = Divisor(are_taps_inner ? shape.taps() : tap_runs),
          .outer = Divisor(are_taps_inner ? tap_runs : shape.taps()),
          .filter_width = Divisor(shape.filter_width),
          .group_filters = Divisor(shape.filters_per_group()),
          .merged_filters = Divisor(shape.filters / layout.groups),
          .group_channels = shape.channels_per_group(),
          .padded_filters = layout.group_filters,
          .in_sums = layout.strides,
          .in_dw = weight_strides(shape, problem.layout)};
}

}  // namespace

void add_parts(const float* sums, const SumsLayout& layout, const ConvProblem& problem, void* dw,
               const Device& device, cudaStream_t stream) {
  const int width = run_width(layout, problem.shape);
  const Runs runs = runs_of(width, layout, problem);
  const int sharers =
      std::min<int>(most_sharers, std::bit_ceil<unsigned>(ceil_div(layout.parts, loads_in_flight)));
  const Addition addition{.runs = runs,
                          .sums = sums,
                          .parts = layout.parts,
                          .part_floats = layout.part_floats(),
                          .warp_runs = Divisor(warp_threads / sharers),
                          .sharers = sharers,
                          .stores_vectors = runs.in_dw.channel == 1 &&
                                            runs.group_channels % width == 0 &&
                                            is_chunk_aligned(dw)};
  const LaunchShape shape{dim3(ceil_div(runs.count, threads / sharers)), threads, 0,
                          /*starts_early=*/true};
  with_element_type(problem.type, [&]<class T>(T) {
    launch(width == 1 ? kernel<T, 1> : kernel<T, widest_run>, shape, device, stream, addition,
           static_cast<T*>(dw));
  });
}

double predict_adding(const SumsLayout& layout, const ConvProblem& problem, const Device& device) {
  constexpr double start_microseconds = 1.5;
  constexpr double bytes_per_cycle = 25;  // of a multiprocessor
  const double bytes = (layout.parts + 0.5) * problem.shape.weight_size() * sizeof(float);
  return start_microseconds +
         bytes / bytes_per_cycle / device.multiprocessors / cycles_per_microsecond;
}

}  // namespace warpbook::wgrad
