// Softmax along rows, in fp32: as it is written, made safe for large values, and with a read saved.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "chapters/14_primitives/reduce.cuh"
#include "common/buffer.hpp"
#include "common/extents.hpp"
#include "common/program.hpp"
#include "common/reference/softmax.hpp"
#include "common/timer.hpp"
#include "common/verify_values.hpp"

using namespace warpbook;

struct Sum {
  float value;
};
__device__ Sum merge(Sum a, Sum b) {
  return {a.value + b.value};
}

struct Largest {
  float value;
};
__device__ Largest merge(Largest a, Largest b) {
  return {fmaxf(a.value, b.value)};
}

// Both at once: `sum` is that of exp(x - largest).
struct Exponentials {
  float largest, sum;
};
__device__ Exponentials merge(Exponentials a, Exponentials b) {
  const float largest = fmaxf(a.largest, b.largest);
  return {largest, a.sum * expf(a.largest - largest) + b.sum * expf(b.largest - largest)};
}

// Each kernel gives a row to a block.

__global__ void naive(std::int64_t cols, const float* x, float* y) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  Sum sum{0};
  for (std::int64_t i = threadIdx.x; i < cols; i += block) sum.value += expf(x[i]);
  sum = block_reduce(sum);
  for (std::int64_t i = threadIdx.x; i < cols; i += block) y[i] = expf(x[i]) / sum.value;
}

__global__ void safe(std::int64_t cols, const float* x, float* y) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  Largest mine{-INFINITY};
  for (std::int64_t i = threadIdx.x; i < cols; i += block) mine = merge(mine, {x[i]});
  const float largest = block_reduce(mine).value;
  Sum sum{0};
  for (std::int64_t i = threadIdx.x; i < cols; i += block) sum.value += expf(x[i] - largest);
  sum = block_reduce(sum);
  for (std::int64_t i = threadIdx.x; i < cols; i += block) y[i] = expf(x[i] - largest) / sum.value;
}

__global__ void online(std::int64_t cols, const float* x, float* y) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  Exponentials mine{-FLT_MAX, 0};  // not -Inf, since -Inf minus -Inf is NaN
  for (std::int64_t i = threadIdx.x; i < cols; i += block) mine = merge(mine, {x[i], 1});
  const auto [largest, sum] = block_reduce(mine);
  for (std::int64_t i = threadIdx.x; i < cols; i += block) y[i] = expf(x[i] - largest) / sum;
}

int main(int argc, char** argv) {
  int rows = 8;
  int cols = 5000;
  int mean = 100;
  int masked = 0;
  const std::vector<Flag> flags = {{"rows", &rows, "a block for each"},
                                   {"cols", &cols, "the length of a row"},
                                   {"mean", &mean, "of the inputs, whose deviation is 1", 0},
                                   {"masked", &masked, "columns at the start that are -Inf", 0}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    if (masked >= cols) throw BadInput("--masked must leave at least one column");
    const Extents extents{rows, cols};
    std::vector<float> x = random_vector(element_count(extents), seed);
    for (std::int64_t i = 0; i < std::ssize(x); ++i) {
      x[i] = i % cols < masked ? -INFINITY : x[i] + static_cast<float>(mean);
    }
    const DeviceBuffer<float> device_x(x);
    std::printf("%d rows of %d, around %d\n", rows, cols, mean);

    const auto run = [&](const char* name, auto* kernel, int passes) {
      const DeviceBuffer<float> device_y(x.size());
      const double microseconds = median_microseconds([&] {
        kernel<<<rows, block>>>(cols, device_x.data(), device_y.data());
        CUDA_CHECK(cudaGetLastError());
      });
      std::vector<float> y = device_y.download();
      const auto spoilt = std::ranges::count_if(y, [](float value) { return std::isnan(value); });
      std::printf("%-6s %2zu bytes an element, %5td NaN, %.0f us%s\n", name, passes * sizeof(float),
                  spoilt, microseconds, timing_caveat);
      return y;
    };
    run("naive", naive, 3);  // only shown: it is meant to fail
    const std::vector<float> safe_y = run("safe", safe, 4);
    const std::vector<float> online_y = run("online", online, 3);

    const std::vector<Expected> expected = as_expected(
        reference::softmax(as_doubles(x), reference::groups_along(extents, 1), /*is_log=*/false));
    bool passed = report("safe", verify(safe_y, expected, standard_bounds.fp32), seed);
    passed &= report("online", verify(online_y, expected, standard_bounds.fp32), seed);
    return passed;
  });
}
