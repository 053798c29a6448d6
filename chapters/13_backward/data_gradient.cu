// The gradient of a convolution's input, fp32 in NCHW: as a convolution, and then phase by phase.
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/limits.hpp"
#include "common/program.hpp"
#include "common/reference/conv_gradients.hpp"
#include "common/timer.hpp"

using namespace warpbook;

constexpr int block = 256;

// One tap's part of a pixel of dx: dy times that tap, summed over the filters.
__device__ float over_filters(const ConvShape& shape, const float* dy, const float* weights,
                              std::int64_t plane, int out_row, int out_col, int tap) {
  if (out_row < 0 || out_row >= shape.out_height()) return 0;
  if (out_col < 0 || out_col >= shape.out_width()) return 0;
  const std::int64_t image = plane / shape.channels, channel = plane % shape.channels;
  const std::int64_t out_plane_size = std::int64_t{shape.out_height()} * shape.out_width();
  dy +=
      image * shape.filters * out_plane_size + std::int64_t{out_row} * shape.out_width() + out_col;
  weights += channel * shape.taps() + tap;
  float sum = 0;
  for (std::int64_t filter = 0; filter < shape.filters; ++filter) {
    sum += dy[filter * out_plane_size] * weights[filter * shape.depth()];
  }
  return sum;
}

// A convolution at stride 1 with the flipped filter. Its input is dy, spread out by the stride with
// zeros between. Those are not stored, but each must be tested for.
__global__ void as_a_convolution(ConvShape shape, const float* dy, const float* weights,
                                 float* dx) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= shape.input_size()) return;
  const int col = index % shape.width;
  const int row = index / shape.width % shape.height;
  const std::int64_t plane = index / shape.width / shape.height;

  const int top = row - (shape.filter_height - 1 - shape.padding.h);
  const int left = col - (shape.filter_width - 1 - shape.padding.w);
  float sum = 0;
  for (int i = 0; i < shape.filter_height; ++i) {
    for (int j = 0; j < shape.filter_width; ++j) {
      if ((top + i) % shape.stride.h != 0 || (left + j) % shape.stride.w != 0) continue;  // a zero
      const int flipped = shape.taps() - 1 - (i * shape.filter_width + j);
      sum += over_filters(shape, dy, weights, plane, (top + i) / shape.stride.h,
                          (left + j) / shape.stride.w, flipped);
    }
  }
  dx[index] = sum;
}

// Cut dx into cells as large as the stride. The pixels that have one place in their cells all meet
// the same taps, and are a phase.
__host__ __device__ HeightWidth cells_of(const ConvShape& shape) {
  return {ceil_div(shape.height, shape.stride.h), ceil_div(shape.width, shape.stride.w)};
}

// The grid's y and z are the place in a cell, so a warp's threads take the same turns of the loops.
__global__ void by_phases(ConvShape shape, const float* dy, const float* weights, float* dx) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const HeightWidth cells = cells_of(shape), stride = shape.stride;
  const int col = index % cells.w * stride.w + blockIdx.y;
  const int row = index / cells.w % cells.h * stride.h + blockIdx.z;
  const std::int64_t plane = index / cells.w / cells.h;
  if (plane >= std::int64_t{shape.batch} * shape.channels) return;
  if (row >= shape.height || col >= shape.width) return;

  const int padded_row = row + shape.padding.h, padded_col = col + shape.padding.w;
  float sum = 0;
  for (int r = padded_row % stride.h; r < shape.filter_height; r += stride.h) {
    for (int s = padded_col % stride.w; s < shape.filter_width; s += stride.w) {
      sum += over_filters(shape, dy, weights, plane, (padded_row - r) / stride.h,
                          (padded_col - s) / stride.w, r * shape.filter_width + s);
    }
  }
  dx[(plane * shape.height + row) * shape.width + col] = sum;  // even if no tap came
}

// For example "2 1", for three taps at stride 2.
std::string taps_of_phases(int taps, int stride) {
  std::string text;
  for (int phase = 0; phase < stride; ++phase) {
    text += " " + std::to_string(phase < taps ? ceil_div(taps - phase, stride) : 0);
  }
  return text;
}

int main(int argc, char** argv) {
  ConvShape shape{.channels = 4,
                  .height = 28,
                  .width = 28,
                  .filters = 16,
                  .filter_height = 3,
                  .filter_width = 3,
                  .stride = {2, 2},
                  .padding = {1, 1}};
  std::vector<Flag> flags = conv_flags(shape);
  std::erase_if(flags,
                [](const Flag& flag) { return flag.name == "dilation" || flag.name == "groups"; });

  return run_program(argc, argv, flags, [&](Seed seed) {
    validate(shape);
    require_product("the taps of a channel", {shape.filters, shape.taps()}, largest_extent);
    require_short_sum(shape.filters * shape.taps());
    constexpr int longest_stride = 64;
    if (shape.stride.h > longest_stride || shape.stride.w > longest_stride) {
      throw Unsupported("this program takes strides up to " + std::to_string(longest_stride));
    }
    std::printf("%s\n", describe(shape).c_str());
    std::printf("taps of each phase:%s down, and%s across\n",
                taps_of_phases(shape.filter_height, shape.stride.h).c_str(),
                taps_of_phases(shape.filter_width, shape.stride.w).c_str());
    std::printf("a pixel meets %.2f taps on average, of %d\n",
                1.0 * shape.taps() / shape.stride.h / shape.stride.w, shape.taps());

    const std::vector<float> dy = random_vector(shape.output_size(), seed);
    const std::vector<float> weights = random_vector(shape.weight_size(), seed + 1);
    const DeviceBuffer<float> device_dy(dy);
    const DeviceBuffer<float> device_weights(weights);
    const std::vector<Expected> expected = reference::dgrad(shape, dy, weights);

    const auto run = [&](const char* name, auto* kernel, dim3 grid) {
      const DeviceBuffer<float> dx(shape.input_size());
      const double microseconds = median_microseconds([&] {
        kernel<<<grid, block>>>(shape, device_dy.data(), device_weights.data(), dx.data());
        CUDA_CHECK(cudaGetLastError());
      });
      std::printf("time: %.0f us%s\n", microseconds, timing_caveat);
      return report(name, verify(dx.download(), expected, standard_bounds.fp32), seed);
    };
    const HeightWidth cells = cells_of(shape);
    const std::int64_t all_cells = std::int64_t{shape.batch} * shape.channels * cells.h * cells.w;
    const bool first_passed = run("as_a_convolution", as_a_convolution,
                                  checked_grid(ceil_div(shape.input_size(), block)));
    const dim3 grid(checked_grid(ceil_div(all_cells, block)), shape.stride.w, shape.stride.h);
    return run("by_phases", by_phases, grid) && first_passed;
  });
}
