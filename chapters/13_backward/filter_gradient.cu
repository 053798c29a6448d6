// The gradient of a convolution's weights, fp32 in NCHW: a few very long sums, each split among
// many threads. Their shares are added with atomics, and then in a fixed order.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <set>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/limits.hpp"
#include "common/program.hpp"
#include "common/reference/conv_gradients.hpp"
#include "common/timer.hpp"

using namespace warpbook;

constexpr int block = 128;

// One weight's sum of x · dy, over every `splits`-th output pixel of the batch.
__device__ float share_of(const ConvShape& shape, const float* x, const float* dy,
                          std::int64_t weight, int split, int splits) {
  const int filter_col = weight % shape.filter_width;
  const int filter_row = weight / shape.filter_width % shape.filter_height;
  const int filter = weight / shape.depth();
  const int channel = filter / shape.filters_per_group() * shape.channels_per_group() +
                      weight % shape.depth() / shape.taps();
  const int out_height = shape.out_height(), out_width = shape.out_width();

  float sum = 0;
  for (int pixel = split; pixel < shape.out_pixels(); pixel += splits) {
    const int out_col = pixel % out_width, out_row = pixel / out_width % out_height;
    const std::int64_t image = pixel / out_width / out_height;
    const int row = out_row * shape.stride.h - shape.padding.h + filter_row * shape.dilation.h;
    const int col = out_col * shape.stride.w - shape.padding.w + filter_col * shape.dilation.w;
    if (row < 0 || row >= shape.height || col < 0 || col >= shape.width) continue;  // padding
    sum += x[((image * shape.channels + channel) * shape.height + row) * shape.width + col] *
           dy[((image * shape.filters + filter) * out_height + out_row) * out_width + out_col];
  }
  return sum;
}

// The split varies fastest, so that neighbouring threads read neighbouring pixels. dw must be zero.
__global__ void add_atomically(ConvShape shape, int splits, const float* x, const float* dy,
                               float* dw) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::int64_t weight = index / splits;
  if (weight >= shape.weight_size()) return;
  atomicAdd(&dw[weight], share_of(shape, x, dy, weight, index % splits, splits));
}

// shares is [splits][weights], so that the next kernel's loads coalesce.
__global__ void store_shares(ConvShape shape, int splits, const float* x, const float* dy,
                             float* shares) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::int64_t weight = index / splits;
  const int split = index % splits;
  if (weight >= shape.weight_size()) return;
  shares[split * shape.weight_size() + weight] = share_of(shape, x, dy, weight, split, splits);
}

__global__ void add_in_order(std::int64_t weights, int splits, const float* shares, float* dw) {
  const std::int64_t weight = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (weight >= weights) return;
  float sum = 0;
  for (int split = 0; split < splits; ++split) sum += shares[split * weights + weight];
  dw[weight] = sum;
}

// How many of dw's elements would be different if their shares were added from last to first.
int changed_by_reversal(const std::vector<float>& shares, const std::vector<float>& dw) {
  std::vector<float> reversed(dw.size());
  for (std::size_t i = shares.size(); i-- > 0;) reversed[i % dw.size()] += shares[i];
  int changed = 0;
  for (std::size_t i = 0; i < dw.size(); ++i) changed += reversed[i] != dw[i] ? 1 : 0;
  return changed;
}

int main(int argc, char** argv) {
  ConvShape shape{.batch = 4,
                  .channels = 3,
                  .height = 28,
                  .width = 28,
                  .filters = 4,
                  .filter_height = 3,
                  .filter_width = 3,
                  .padding = {1, 1}};
  int splits = 100;
  int runs = 5;
  std::vector<Flag> flags = conv_flags(shape);
  flags.push_back({"splits", &splits, "threads that share one weight's sum"});
  flags.push_back({"runs", &runs, "of each version, whose results are compared"});

  return run_program(argc, argv, flags, [&](Seed seed) {
    validate(shape);
    require_product("a sum", {shape.batch, shape.out_height(), shape.out_width()}, largest_extent);
    const int terms = shape.out_pixels();
    splits = std::min(splits, terms);
    require_short_sum(std::max(splits, ceil_div(terms, splits)));
    const std::int64_t weights = shape.weight_size();
    const int grid = checked_grid(ceil_div(weights * splits, block));
    std::printf("%s\n", describe(shape).c_str());
    std::printf("%lld weights, each a sum of %d products in %d shares\n",
                static_cast<long long>(weights), terms, splits);

    const std::vector<float> x = random_vector(shape.input_size(), seed);
    const std::vector<float> dy = random_vector(shape.output_size(), seed + 1);
    const DeviceBuffer<float> device_x(x);
    const DeviceBuffer<float> device_dy(dy);
    const DeviceBuffer<float> shares(weights * splits);
    DeviceBuffer<float> dw(weights);
    const std::vector<Expected> expected = reference::wgrad(shape, x, dy);

    const auto atomically = [&] {
      CUDA_CHECK(cudaMemsetAsync(dw.data(), 0, dw.bytes()));
      add_atomically<<<grid, block>>>(shape, splits, device_x.data(), device_dy.data(), dw.data());
      CUDA_CHECK(cudaGetLastError());
    };
    const auto in_order = [&] {
      store_shares<<<grid, block>>>(shape, splits, device_x.data(), device_dy.data(),
                                    shares.data());
      CUDA_CHECK(cudaGetLastError());
      add_in_order<<<ceil_div(weights, block), block>>>(weights, splits, shares.data(), dw.data());
      CUDA_CHECK(cudaGetLastError());
    };
    const auto run = [&](const char* name, const auto& enqueue, int most_results) {
      dw.fill_with_nan();
      std::printf("time: %.0f us%s\n", median_microseconds(enqueue), timing_caveat);
      if (!report(name, verify(dw.download(), expected, standard_bounds.fp32), seed)) return false;
      std::set<std::vector<float>> results;
      for (int i = 0; i < runs; ++i) {
        enqueue();
        results.insert(dw.download());
      }
      std::printf("%s: %zu different in %d runs\n", name, results.size(), runs);
      return std::ssize(results) <= most_results;
    };
    if (!run("atomically", atomically, runs) || !run("in_order", in_order, 1)) return false;
    std::printf("adding the same shares backwards changes %d weights\n",
                changed_by_reversal(shares.download(), dw.download()));
    return true;
  });
}
