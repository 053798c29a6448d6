// Depthwise convolution on tensor cores, fp16 in NCHW: each filter row becomes a banded matrix.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/limits.hpp"
#include "common/program.hpp"
#include "common/reference/conv.hpp"
#include "common/timer.hpp"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/mma.cuh"

using namespace warpbook;

// The shape of one instruction, m16n8k16. A block is one warp, and computes one tile of a plane.
constexpr int tile_rows = 16;
constexpr int tile_cols = 8;
constexpr int tile_terms = 16;
constexpr int warp_lanes = 32;
constexpr int lanes_per_row = 4;  // of a fragment; chapter 08 has the picture

// The input columns that a tile's outputs read between them. They are the product's terms.
__host__ __device__ int span(const ConvShape& shape) {
  return tile_cols + shape.filter_width - 1;
}

// A row of numbers that begins at term `start`, and has zeros on both sides. Both operands are
// such: a row of the image in its padding, and a row of the filter in its band.
struct ShiftedRow {
  const half* values;
  int count, start;

  __device__ half operator[](int term) const {
    const int i = term - start;
    return i >= 0 && i < count ? values[i] : half{};
  }
};

// The plane's `row`, as seen by a tile whose first term is column `left`.
__device__ ShiftedRow image_row(const ConvShape& shape, const half* pixels, int row, int left) {
  if (row < 0 || row >= shape.height) return {};
  return {pixels + std::int64_t{row} * shape.width, shape.width, -left};
}

// A register of a fragment holds two neighbouring terms, the first in its low 16 bits.
__device__ std::uint32_t two_terms(const ShiftedRow& row, int term) {
  return __half_as_ushort(row[term]) | std::uint32_t{__half_as_ushort(row[term + 1])} << 16;
}

// tile = Σ over the filter's rows of (16 rows of the image) × (that row's band).
__global__ void toeplitz(ConvShape shape, const half* input, const half* weights, half* output) {
  if constexpr (ptx::has_mma) {
    const int tiles_across = ceil_div(shape.out_width(), tile_cols);
    const int tiles_down = ceil_div(shape.out_height(), tile_rows);
    const int first_col = blockIdx.x % tiles_across * tile_cols;
    const int first_row = blockIdx.x / tiles_across % tiles_down * tile_rows;
    const std::int64_t plane = blockIdx.x / tiles_across / tiles_down;
    const half* pixels = input + plane * shape.height * shape.width;
    const half* filter = weights + plane % shape.channels * shape.taps();

    // A lane brings two rows of the image, and the band's column for one of the tile's columns.
    const int line = threadIdx.x / lanes_per_row;
    const int pair = threadIdx.x % lanes_per_row * 2;
    const int left = first_col - shape.padding.w;

    float sums[4] = {};
    for (int filter_row = 0; filter_row < shape.filter_height; ++filter_row) {
      const int row = first_row + line + filter_row - shape.padding.h;
      const ShiftedRow upper = image_row(shape, pixels, row, left);
      const ShiftedRow lower = image_row(shape, pixels, row + tile_rows / 2, left);
      // Each output's taps start one term later than its neighbour's. That is the whole matrix.
      const ShiftedRow band{filter + filter_row * shape.filter_width, shape.filter_width, line};
      for (int first_term = 0; first_term < span(shape); first_term += tile_terms) {
        const int near = first_term + pair;
        const int far = near + tile_terms / 2;
        const std::uint32_t a[4] = {two_terms(upper, near), two_terms(lower, near),
                                    two_terms(upper, far), two_terms(lower, far)};
        ptx::mma<half>(sums, a, two_terms(band, near), two_terms(band, far));
      }
    }

    for (int i = 0; i < 4; ++i) {
      const int row = first_row + line + i / 2 * tile_rows / 2;
      const int col = first_col + pair + i % 2;
      if (row >= shape.out_height() || col >= shape.out_width()) continue;
      output[(plane * shape.out_height() + row) * shape.out_width() + col] = __float2half(sums[i]);
    }
  }
}

// Puts an Inf in the middle of the first plane, and counts the outputs that are then not finite.
void show_an_inf(const ConvShape& shape, int grid, std::vector<half> input,
                 const DeviceBuffer<half>& weights) {
  input[std::int64_t{shape.height / 2} * shape.width + shape.width / 2] = __float2half(INFINITY);
  const DeviceBuffer<half> device_input(input);
  const DeviceBuffer<half> output(shape.output_size());
  toeplitz<<<grid, warp_lanes>>>(shape, device_input.data(), weights.data(), output.data());
  CUDA_CHECK(cudaGetLastError());
  const int spoilt = std::ranges::count_if(
      output.download(), [](half value) { return !std::isfinite(__half2float(value)); });
  const int readers = std::min(shape.filter_height, shape.out_height()) *
                      std::min(shape.filter_width, shape.out_width());
  std::printf("one Inf in the input: %d outputs read it, and %d are spoilt\n", readers, spoilt);
}

int main(int argc, char** argv) {
  ConvShape shape{.channels = 2, .height = 56, .width = 56};
  int size = 31;
  const std::vector<Flag> flags = {{"n", &shape.batch, "images in the batch"},
                                   {"c", &shape.channels, "channels, each with its own filter"},
                                   {"h", &shape.height, "input height"},
                                   {"w", &shape.width, "input width"},
                                   {"size", &size, "the filter's height and width"}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    shape.filters = shape.groups = shape.channels;
    shape.filter_height = shape.filter_width = size;
    shape.padding = {size / 2, size / 2};
    validate(shape);
    require_short_sum(shape.depth());
    std::printf("%s\n", describe(shape).c_str());
    const int grid = checked_grid(std::int64_t{shape.batch} * shape.channels *
                                  ceil_div(shape.out_height(), tile_rows) *
                                  ceil_div(shape.out_width(), tile_cols));
    if (!ptx::usable_instruction_set().has_mma) {
      throw NeedsOtherHardware("this mma.sync needs a GPU of sm_80 or later, and a build for it");
    }

    const std::vector<half> input = random_vector<half>(shape.input_size(), seed);
    const std::vector<half> weights = random_vector<half>(shape.weight_size(), seed + 1);
    const DeviceBuffer<half> device_input(input);
    const DeviceBuffer<half> device_weights(weights);
    const DeviceBuffer<half> output(shape.output_size());

    const double microseconds = median_microseconds([&] {
      toeplitz<<<grid, warp_lanes>>>(shape, device_input.data(), device_weights.data(),
                                     output.data());
      CUDA_CHECK(cudaGetLastError());
    });

    const int steps = ceil_div(span(shape), tile_terms);
    std::printf("%d warps x %d mma.sync: %.0f%% of a band is taps, and the rest zeros\n", grid,
                size * steps, 100.0 * size / (steps * tile_terms));
    show_an_inf(shape, grid, input, device_weights);
    std::printf("time: %.0f us%s\n", microseconds, timing_caveat);
    const std::vector<Expected> expected = reference::conv(shape, input, weights);
    return report("toeplitz", verify(output.download(), expected, standard_bounds.fp16), seed);
  });
}
