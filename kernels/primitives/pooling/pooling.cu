// Pooling's entry points, and the plain kernels that take any window: a thread gathers what
// its elements need, and shares nothing. Read these before small_window.cuh.
#include "kernels/primitives/pooling.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/item_grid.cuh"
#include "kernels/primitives/pooling/geometry.cuh"
#include "kernels/primitives/pooling/partials.cuh"
#include "kernels/primitives/require.hpp"

namespace warpbook {
namespace pool {
namespace {

/// A thread takes one pixel in this many channels, which share the work of finding its window.
constexpr int lanes = 4;

/// Offsets between neighbours, in elements.
struct Pitches {
  std::int64_t image, channel, row, col;
};

Pitches pitches_of(const ImageShape& shape, Layout layout) {
  const std::int64_t image = shape.size() / shape.batch;
  if (layout == Layout::nchw) return {image, shape.height * shape.width, shape.width, 1};
  return {image, 1, shape.width * shape.channels, shape.channels};
}

struct Job {
  Geometry geometry;
  Pitches source, target;
  ItemGrid<4> grid;
  bool is_nhwc, is_max, has_wide_winners;
  int channels, channel_threads;  // a thread's channels are this far apart
  void* winners;

  __device__ int winner(std::int64_t output) const {
    return has_wide_winners ? static_cast<int*>(winners)[output]
                            : static_cast<std::uint8_t*>(winners)[output];
  }
  __device__ void record_winner(std::int64_t output, int tap) const {
    if (has_wide_winners) {
      static_cast<int*>(winners)[output] = tap;
    } else {
      static_cast<std::uint8_t*>(winners)[output] = tap;
    }
  }
};

/// A thread's pixel of the target. Lanes past the last channel read that one again.
struct Pixel {
  int row, col;
  std::int64_t source_planes[lanes], targets[lanes];
  bool exists[lanes];
};

template <class Visit>
__device__ __forceinline__ void for_each_lane(const Visit& visit) {
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) visit(lane);
}

template <class Visit>
__device__ __forceinline__ void for_each_pixel(const Job& job, const Visit& visit) {
  job.grid.for_each([&](int image, int second, int third, int fourth) {
    Pixel pixel{job.is_nhwc ? second : third, job.is_nhwc ? third : fourth, {}, {}, {}};
    for_each_lane([&](int lane) {
      const int wanted = (job.is_nhwc ? fourth : second) + lane * job.channel_threads;
      const int channel = min(wanted, job.channels - 1);
      pixel.exists[lane] = channel == wanted;
      pixel.source_planes[lane] = image * job.source.image + channel * job.source.channel;
      pixel.targets[lane] = image * job.target.image + channel * job.target.channel +
                            pixel.row * job.target.row + pixel.col * job.target.col;
    });
    visit(pixel);
  });
}

/// The window's taps that fall on the image.
__device__ Span taps_inside(const Axis& axis, int window) {
  const int start = axis.start_of(window);
  if (axis.dilation == 1) return {max(-start, 0), min(axis.taps, axis.length - start)};
  return {ceil_div(max(-start, 0), axis.dilation),
          min(axis.taps, ceil_div(axis.length - start, axis.dilation))};
}

/// The window's tap that falls on the input, or -1 if dilation steps over it.
__device__ int tap_on(const Axis& axis, int window, int input) {
  const int distance = input - axis.start_of(window);
  if (axis.dilation == 1) return distance;
  return distance % axis.dilation == 0 ? distance / axis.dilation : -1;
}

template <class T>
__global__ void any_window_forward(Job job, const T* x, T* y) {
  const Axis& rows = job.geometry.rows;
  const Axis& cols = job.geometry.cols;
  for_each_pixel(job, [&](const Pixel& pixel) {
    const Span down = taps_inside(rows, pixel.row);
    const Span across = taps_inside(cols, pixel.col);
    const int left = cols.start_of(pixel.col) + across.first * cols.dilation;
    // If dilation steps over the whole image, tap 0 wins: it is padding, and gets no gradient.
    const bool has_taps = down.size() > 0 && across.size() > 0;
    float results[lanes];
    int winners[lanes];
    for_each_lane([&](int lane) {
      results[lane] = job.is_max ? -INFINITY : 0;
      winners[lane] = has_taps ? down.first * cols.taps + across.first : 0;
    });
#pragma unroll 1
    for (int r = down.first; r < down.end; ++r) {
      std::int64_t offset =
          (rows.start_of(pixel.row) + r * rows.dilation) * job.source.row + left * job.source.col;
#pragma unroll 1
      for (int c = across.first; c < across.end; ++c, offset += cols.dilation * job.source.col) {
        float values[lanes];
        for_each_lane([&](int lane) { values[lane] = (x + pixel.source_planes[lane])[offset]; });
        if (job.is_max) {
          for_each_lane([&](int lane) {
            if (!displaces(values[lane], results[lane])) return;
            results[lane] = values[lane];
            winners[lane] = r * cols.taps + c;
          });
        } else {
          for_each_lane([&](int lane) { results[lane] += values[lane]; });
        }
      }
    }
    const float weight = job.is_max ? 1 : rows.weight_of(pixel.row) * cols.weight_of(pixel.col);
    for_each_lane([&](int lane) {
      if (!pixel.exists[lane]) return;
      y[pixel.targets[lane]] = T(results[lane] * weight);
      if (job.winners) job.record_winner(pixel.targets[lane], winners[lane]);
    });
  });
}

template <class T>
__global__ void any_window_backward(Job job, const T* dy, T* dx) {
  const Axis& rows = job.geometry.rows;
  const Axis& cols = job.geometry.cols;
  for_each_pixel(job, [&](const Pixel& pixel) {
    const Span down = rows.windows_over({pixel.row, pixel.row + 1});
    const Span across = cols.windows_over({pixel.col, pixel.col + 1});
    float sums[lanes] = {};
#pragma unroll 1
    for (int p = down.first; p < down.end; ++p) {
      const int r = tap_on(rows, p, pixel.row);
      if (r < 0) continue;
      std::int64_t offset = p * job.source.row + across.first * job.source.col;
#pragma unroll 1
      for (int q = across.first; q < across.end; ++q, offset += job.source.col) {
        float gradients[lanes];
        for_each_lane(
            [&](int lane) { gradients[lane] = (dy + pixel.source_planes[lane])[offset]; });
        if (job.is_max) {
          const int c = tap_on(cols, q, pixel.col);
          if (c < 0) continue;
          for_each_lane([&](int lane) {
            if (job.winner(pixel.source_planes[lane] + offset) == r * cols.taps + c)
              sums[lane] += gradients[lane];
          });
        } else {
          const float weight = rows.weight_of(p) * cols.weight_of(q);
          for_each_lane([&](int lane) { sums[lane] += gradients[lane] * weight; });
        }
      }
    }
    for_each_lane([&](int lane) {
      if (pixel.exists[lane]) dx[pixel.targets[lane]] = T(sums[lane]);
    });
  });
}

void run(const Call& call) {
  const PoolProblem& problem = call.problem;
  if (problem.input.size() == 0) return;
  require_array(call.source, call.is_forward ? "x" : "dy");
  require_array(call.target, call.is_forward ? "y" : "dx");
  if (try_small_window(call)) return;

  ImageShape threads = call.target_shape();
  threads.channels = ceil_div(threads.channels, lanes);
  std::array<int, 4> extents{};
  std::ranges::copy(threads.as_stored(problem.layout), extents.begin());
  const Job job{.geometry = geometry_of(problem),
                .source = pitches_of(call.source_shape(), problem.layout),
                .target = pitches_of(call.target_shape(), problem.layout),
                .grid = ItemGrid<4>(extents),
                .is_nhwc = problem.layout == Layout::nhwc,
                .is_max = problem.pooling == Pooling::max,
                .has_wide_winners = problem.taps() > most_taps_in_a_byte,
                .channels = static_cast<int>(problem.input.channels),
                .channel_threads = static_cast<int>(threads.channels),
                .winners = call.winners};
  with_element_type(problem.type, [&]<class T>(T) {
    launch(call.is_forward ? any_window_forward<T> : any_window_backward<T>,
           job.grid.launch_shape(), Device::current(), call.stream, job,
           static_cast<const T*>(call.source), static_cast<T*>(call.target));
  });
}

}  // namespace
}  // namespace pool

std::size_t pool_winners_bytes(const PoolProblem& problem) {
  validate(problem);
  if (problem.pooling == Pooling::average) return 0;
  return problem.output().size() * (problem.taps() > pool::most_taps_in_a_byte ? sizeof(int) : 1);
}

void pool_forward(const PoolProblem& problem, const void* x, void* y, void* winners,
                  cudaStream_t stream) {
  const bool has_winners = pool_winners_bytes(problem) > 0;
  pool::run({problem, /*is_forward=*/true, x, y, has_winners ? winners : nullptr, stream});
}

void pool_backward(const PoolProblem& problem, const void* dy, const void* winners, void* dx,
                   cudaStream_t stream) {
  const bool has_winners = pool_winners_bytes(problem) > 0;
  if (has_winners) require_array(winners, "the record of winners");
  pool::run({problem, /*is_forward=*/false, dy, dx,
             has_winners ? const_cast<void*>(winners) : nullptr, stream});
}

}  // namespace warpbook
