// Depthwise convolution, fp32 in NCHW: a thread slides a window of registers down a column.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/limits.hpp"
#include "common/program.hpp"
#include "common/reference/conv.hpp"
#include "common/timer.hpp"
#include "common/traffic.hpp"

using namespace warpbook;

constexpr int block = 128;

// The window's rows move up by one, and the plane's `row` enters at the bottom.
template <int size>
__device__ void slide(float (&window)[size][size], const ConvShape& shape, const float* pixels,
                      int row, int left) {
#pragma unroll
  for (int j = 0; j < size; ++j) {
#pragma unroll
    for (int i = 0; i + 1 < size; ++i) window[i][j] = window[i + 1][j];
    const int col = left + j;
    const bool inside = row >= 0 && row < shape.height && col >= 0 && col < shape.width;
    window[size - 1][j] = inside ? pixels[std::int64_t{row} * shape.width + col] : 0;
  }
}

// A thread computes a strip: `strip` outputs, one below the other. The output is as large as the
// input. Registers have no addresses, so the arrays stay in them only if every index is a constant:
// hence the template, and the unrolled loops.
template <int size>
__global__ void sliding_window(ConvShape shape, int strip, const float* input, const float* weights,
                               float* output) {
  // The column varies fastest, so that neighbouring threads touch neighbouring addresses.
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int strips = ceil_div(shape.height, strip);
  const int col = index % shape.width;
  const int first_row = index / shape.width % strips * strip;
  const std::int64_t plane = index / shape.width / strips;
  if (plane >= std::int64_t{shape.batch} * shape.channels) return;
  const int end_row = min(first_row + strip, shape.height);
  const float* pixels = input + plane * shape.height * shape.width;

  const float* filter = weights + plane % shape.channels * size * size;
  float taps[size * size];
#pragma unroll
  for (int tap = 0; tap < size * size; ++tap) taps[tap] = filter[tap];

  // All but the last row of the first output's window.
  constexpr int reach = size / 2;
  float window[size][size] = {};
#pragma unroll
  for (int i = -reach; i < reach; ++i) slide(window, shape, pixels, first_row + i, col - reach);

  for (int row = first_row; row < end_row; ++row) {
    slide(window, shape, pixels, row + reach, col - reach);
    float sum = 0;
#pragma unroll
    for (int tap = 0; tap < size * size; ++tap) sum += window[tap / size][tap % size] * taps[tap];
    output[(plane * shape.height + row) * shape.width + col] = sum;
  }
}

auto* kernel_for(int size) {
  if (size == 3) return sliding_window<3>;
  if (size == 5) return sliding_window<5>;
  if (size == 7) return sliding_window<7>;
  throw Unsupported("the window is compiled for sizes 3, 5 and 7; toeplitz takes any");
}

int main(int argc, char** argv) {
  ConvShape shape{.channels = 8, .height = 56, .width = 56};
  int size = 3;
  int strip = 8;
  const std::vector<Flag> flags = {{"n", &shape.batch, "images in the batch"},
                                   {"c", &shape.channels, "channels, each with its own filter"},
                                   {"h", &shape.height, "input height"},
                                   {"w", &shape.width, "input width"},
                                   {"size", &size, "the filter's height and width: 3, 5 or 7"},
                                   {"strip", &strip, "outputs for each thread"}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    auto* const kernel = kernel_for(size);
    shape.filters = shape.groups = shape.channels;
    shape.filter_height = shape.filter_width = size;
    shape.padding = {size / 2, size / 2};
    validate(shape);
    std::printf("%s\n", describe(shape).c_str());
    strip = std::min(strip, shape.height);
    const std::int64_t threads = shape.output_size() / shape.height * ceil_div(shape.height, strip);
    const int grid = checked_grid(ceil_div(threads, block));

    const std::vector<float> input = random_vector(shape.input_size(), seed);
    const std::vector<float> weights = random_vector(shape.weight_size(), seed + 1);
    const DeviceBuffer<float> device_input(input);
    const DeviceBuffer<float> device_weights(weights);
    const DeviceBuffer<float> output(shape.output_size());

    const double microseconds = median_microseconds([&] {
      kernel<<<grid, block>>>(shape, strip, device_input.data(), device_weights.data(),
                              output.data());
      CUDA_CHECK(cudaGetLastError());
    });

    const double loads = (strip + size - 1.0) * size + shape.taps();  // pixels, and the filter
    std::printf("intensity: %.1f MAC/byte\n", traffic_of(shape, sizeof(float)).intensity());
    std::printf("a strip of %d: %.1f loads for each output, where direct takes %d\n", strip,
                loads / strip, 2 * shape.taps());
    std::printf("time: %.0f us%s\n", microseconds, timing_caveat);
    const std::vector<Expected> expected = reference::conv(shape, input, weights);
    return report("sliding_window", verify(output.download(), expected, standard_bounds.fp32),
                  seed);
  });
}
