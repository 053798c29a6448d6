#include <algorithm>
#include <cstddef>
#include <string>

#include "cli/bench/cufft/convolution.hpp"
#include "common/arithmetic.hpp"
#include "common/check.hpp"

namespace warpbook::bench::cufft {
namespace {

constexpr int block_size = 256;
constexpr double most_elements = 1 << 30;  // of all the planes, so that 32 bits index them

/// Copies planes into planes of another size, `offset` further on, with zeros around them.
__global__ void reframe(const float* from, HeightWidth from_size, float* to, HeightWidth to_size,
                        HeightWidth offset, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const unsigned line = index / to_size.w;
  const unsigned plane = line / to_size.h;
  const int row = static_cast<int>(line % to_size.h) - offset.h;
  const int col = static_cast<int>(index % to_size.w) - offset.w;
  const bool inside = row >= 0 && row < from_size.h && col >= 0 && col < from_size.w;
  to[index] = inside ? from[(plane * from_size.h + row) * from_size.w + col] : 0;
}

/// The conjugate makes it a correlation. `scale` makes up for transforms that do not normalise.
__global__ void multiply(const float2* images, const float2* filters, float2* products,
                         unsigned frequencies, unsigned filter_count, unsigned filters_per_image,
                         float scale, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const unsigned plane = index / frequencies;
  const unsigned frequency = index % frequencies;
  const float2 x = images[plane / filters_per_image * frequencies + frequency];
  const float2 w = filters[plane % filter_count * frequencies + frequency];
  products[index] = {(x.x * w.x + x.y * w.y) * scale, (x.y * w.x - x.x * w.y) * scale};
}

void copy_planes(int planes, const void* from, HeightWidth from_size, void* to, HeightWidth to_size,
                 HeightWidth offset, cudaStream_t stream) {
  const unsigned count = planes * to_size.h * to_size.w;
  reframe<<<ceil_div(count, block_size), block_size, 0, stream>>>(
      static_cast<const float*>(from), from_size, static_cast<float*>(to), to_size, offset, count);
  CUDA_CHECK(cudaGetLastError());
}

/// Where the parts of the workspace start, each aligned as cudaMalloc would.
///
///   | planes: images, filters; later the outputs | spectra: images, filters | products | work |
struct Regions {
  std::size_t spectra, products, work;
};

Regions regions_for(HeightWidth size, int forward_planes, int inverse_planes) {
  constexpr std::size_t alignment = 256;
  const auto aligned = [=](std::size_t bytes) { return round_up(bytes, alignment); };
  const std::size_t plane_bytes = sizeof(float) * size.h * size.w;
  const std::size_t spectrum_bytes = sizeof(float2) * size.h * (size.w / 2 + 1);
  const std::size_t spectra = aligned(plane_bytes * std::max(forward_planes, inverse_planes));
  const std::size_t products = spectra + aligned(spectrum_bytes * forward_planes);
  return {spectra, products, products + aligned(spectrum_bytes * inverse_planes)};
}

/// The least multiple of `step` from `least` on that has no prime factor above 7.
int smooth_size(int least, int step) {
  for (int size = round_up(least, step);; size += step) {
    int rest = size;
    for (const int prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return size;
  }
}

}  // namespace

std::vector<HeightWidth> sizes_to_try(const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  constexpr HeightWidth ones{1, 1};
  if (problem.pass != Pass::forward || problem.type != DataType::fp32 ||
      problem.layout != Layout::nchw || shape.stride != ones || shape.dilation != ones ||
      shape.channels_per_group() != 1) {
    return {};
  }
  // One border is enough: what wraps around lands on the zeros of the other.
  const HeightWidth least{
      std::max({shape.height + shape.padding.h, shape.filter_height, shape.out_height()}),
      std::max({shape.width + shape.padding.w, shape.filter_width, shape.out_width()})};
  const double planes = (shape.batch + 1.0) * shape.filters;  // no buffer has more
  const auto area = [](HeightWidth size) { return static_cast<double>(size.h) * size.w; };

  // A larger size that is richer in twos is often faster, but not one of twice the area.
  std::vector<HeightWidth> sizes;
  for (const int step : {2, 16, 64, 256, 512}) {
    const HeightWidth size{smooth_size(least.h, step), smooth_size(least.w, step)};
    if (planes * area(size) > most_elements) break;
    if (!sizes.empty() && (size == sizes.back() || area(size) >= 2 * area(sizes[0]))) continue;
    sizes.push_back(size);
  }
  return sizes;
}

Candidate convolution(const ConvShape& shape, HeightWidth size, const Planner& plan) {
  const int images = shape.batch * shape.channels;
  const int outputs = shape.batch * shape.filters;
  const int pixels = size.h * size.w;
  const int frequencies = size.h * (size.w / 2 + 1);
  const Transforms transforms = plan(size, images + shape.filters, outputs);
  const Regions regions = regions_for(size, images + shape.filters, outputs);

  const auto launch = [=](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
    auto* const start = static_cast<std::byte*>(workspace);
    auto* const planes = static_cast<float*>(workspace);
    auto* const spectra = reinterpret_cast<float2*>(start + regions.spectra);
    auto* const products = reinterpret_cast<float2*>(start + regions.products);

    copy_planes(images, tensors.input, {shape.height, shape.width}, planes, size, shape.padding,
                stream);
    copy_planes(shape.filters, tensors.weights, {shape.filter_height, shape.filter_width},
                planes + images * pixels, size, {0, 0}, stream);
    transforms.forward(planes, spectra, start + regions.work, stream);
    const unsigned count = outputs * frequencies;
    multiply<<<ceil_div(count, block_size), block_size, 0, stream>>>(
        spectra, spectra + images * frequencies, products, frequencies, shape.filters,
        shape.filters_per_group(), 1.0F / pixels, count);
    CUDA_CHECK(cudaGetLastError());
    transforms.inverse(products, planes, start + regions.work, stream);
    copy_planes(outputs, planes, size, tensors.output, {shape.out_height(), shape.out_width()},
                {0, 0}, stream);
  };
  return {{"cuFFT", std::to_string(size.h) + "x" + std::to_string(size.w), Layout::nchw,
           regions.work + transforms.work_bytes},
          winograd4_bounds.fp32,  // as for the rest of the peer
          launch};
}

}  // namespace warpbook::bench::cufft
