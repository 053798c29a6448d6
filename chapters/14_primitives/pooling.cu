// Max and average pooling, fp32 in NCHW, and their gradients without atomics.
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/choice.hpp"
#include "common/limits.hpp"
#include "common/pool_problem.hpp"
#include "common/program.hpp"
#include "common/reference/pooling.hpp"
#include "common/timer.hpp"
#include "common/verify_values.hpp"

using namespace warpbook;

constexpr int block = 256;
constexpr int largest_size = 16;  // so that a tap's number fits in a byte

struct Pool {
  bool is_max;
  int size, stride, pad;
  ImageShape in, out;
};

// A thread for each output. The padding never wins, and an average counts it as zeros.
__global__ void forward(Pool pool, const float* x, float* y, std::uint8_t* winners) {
  const std::int64_t index = std::int64_t{blockIdx.x} * block + threadIdx.x;
  if (index >= pool.out.size()) return;
  const int left = index % pool.out.width * pool.stride - pool.pad;
  const int top = index / pool.out.width % pool.out.height * pool.stride - pool.pad;
  const float* plane =
      x + index / pool.out.width / pool.out.height * pool.in.height * pool.in.width;

  float sum = 0;
  float largest = 0;
  int winner = -1;
  for (int tap = 0; tap < pool.size * pool.size; ++tap) {
    const int row = top + tap / pool.size;
    const int col = left + tap % pool.size;
    if (row < 0 || row >= pool.in.height || col < 0 || col >= pool.in.width) continue;
    const float value = plane[row * pool.in.width + col];
    sum += value;
    if (winner < 0 || value > largest || isnan(value)) {
      largest = value;
      winner = tap;
    }
  }
  y[index] = pool.is_max ? largest : sum / (pool.size * pool.size);
  if (pool.is_max) winners[index] = winner;
}

// A thread for each input. It lies under the window's tap (i, j) if a window starts i rows above it
// and j columns to its left, which only every stride-th tap can do.
__global__ void backward(Pool pool, const float* dy, const std::uint8_t* winners, float* dx) {
  const std::int64_t index = std::int64_t{blockIdx.x} * block + threadIdx.x;
  if (index >= pool.in.size()) return;
  const int col = index % pool.in.width + pool.pad;
  const int row = index / pool.in.width % pool.in.height + pool.pad;
  const std::int64_t plane = index / pool.in.width / pool.in.height;

  float sum = 0;
  for (int i = row % pool.stride; i < pool.size && i <= row; i += pool.stride) {
    for (int j = col % pool.stride; j < pool.size && j <= col; j += pool.stride) {
      const int out_row = (row - i) / pool.stride;
      const int out_col = (col - j) / pool.stride;
      if (out_row >= pool.out.height || out_col >= pool.out.width) continue;
      const std::int64_t window = (plane * pool.out.height + out_row) * pool.out.width + out_col;
      if (!pool.is_max || winners[window] == i * pool.size + j) sum += dy[window];
    }
  }
  dx[index] = pool.is_max ? sum : sum / (pool.size * pool.size);
}

int main(int argc, char** argv) {
  ImageShape shape{.batch = 1, .channels = 4, .height = 56, .width = 56};
  std::string kind = "max";
  int size = 3;
  int stride = 2;
  int pad = 1;
  const std::vector<Flag> flags = {
      {"n", &shape.batch, "images in the batch"}, {"c", &shape.channels, "channels"},
      {"h", &shape.height, "input height"},       {"w", &shape.width, "input width"},
      {"kind", &kind, "max or average"},          {"size", &size, "the window's height and width"},
      {"stride", &stride, "between windows"},     {"pad", &pad, "at most half the size", 0}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    const Pooling pooling =
        choice_named("--kind", kind, std::array{Pooling::max, Pooling::average});
    const PoolProblem problem{pooling, shape, {size, size}, {stride, stride}, {pad, pad}};
    validate(problem);
    if (size > largest_size) throw Unsupported("a byte can number the taps of 16 x 16 at most");
    const Pool pool{pooling == Pooling::max, size, stride, pad, shape, problem.output()};
    const int forward_grid = checked_grid(ceil_div(pool.out.size(), block));
    const int backward_grid = checked_grid(ceil_div(pool.in.size(), block));
    std::printf("%s pooling of %s -> %s\n", kind.c_str(),
                describe(pool.in.as_stored(Layout::nchw)).c_str(),
                describe(pool.out.as_stored(Layout::nchw)).c_str());

    const std::vector<float> x = random_vector(pool.in.size(), seed);
    const std::vector<float> dy = random_vector(pool.out.size(), seed + 1);
    const DeviceBuffer<float> device_x(x);
    const DeviceBuffer<float> device_dy(dy);
    const DeviceBuffer<float> y(dy.size());
    const DeviceBuffer<float> dx(x.size());
    const DeviceBuffer<std::uint8_t> winners(pool.is_max ? dy.size() : 0);

    const double forward_microseconds = median_microseconds([&] {
      forward<<<forward_grid, block>>>(pool, device_x.data(), y.data(), winners.data());
      CUDA_CHECK(cudaGetLastError());
    });
    const double backward_microseconds = median_microseconds([&] {
      backward<<<backward_grid, block>>>(pool, device_dy.data(), winners.data(), dx.data());
      CUDA_CHECK(cudaGetLastError());
    });
    const std::size_t bytes = dx.bytes() + y.bytes() + winners.bytes();
    std::printf("each pass moves %zu bytes, of which %zu are the winners\n", bytes,
                winners.bytes());
    std::printf("time: %.0f us forward, %.0f us backward%s\n", forward_microseconds,
                backward_microseconds, timing_caveat);

    const auto windows = reference::pool_windows(problem, as_doubles(x));
    const auto expected_y = as_expected(reference::pool_forward(windows, as_doubles(x)));
    const auto expected_dx =
        as_expected(reference::pool_backward(windows, as_doubles(dy), shape.size()));
    const double bound = standard_bounds.fp32;
    bool passed = report("forward", verify(y.download(), expected_y, bound), seed);
    passed &= report("backward", verify(dx.download(), expected_dx, bound), seed);
    return passed;
  });
}
