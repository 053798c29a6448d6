// The backward passes of global pooling, which write much and read little.
#include <algorithm>
#include <cstdint>

#include "kernels/primitives/elementwise/skeleton.cuh"
#include "kernels/primitives/pooling.hpp"
#include "kernels/ptx/prefetch.cuh"

namespace warpbook {
namespace {

using namespace elementwise;

struct Scaled {
  float factor;
  __device__ float operator()(float value) const { return value * factor; }
};

constexpr int spread_steps = 2;  // chunks for each thread; 1 and 4 are both slower

/// For NCHW planes of at least a chunk: each chunk lies in one plane, or ends one and starts the
/// next. The skeleton can do this too, but takes more divisions to find a chunk's planes.
template <class T>
__global__ void __launch_bounds__(block_threads)
    spread_over_planes(Scaled share, unsigned size, Divisor pixels, const T* dy, Output<T> dx) {
  constexpr int chunk = chunk_elements<T>;
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  const unsigned first = (blockIdx.x * spread_steps * block_threads + threadIdx.x) * chunk;
  constexpr int stride = block_threads * chunk;
  float values[spread_steps][chunk];
#pragma unroll
  for (int step = 0; step < spread_steps; ++step) {
    const auto [plane, pixel] = pixels.divide(min(first + step * stride, size - chunk));
    const int in_front = pixels.value() - pixel;
    const float front = share(dy[plane]);
    const float back = share(dy[in_front < chunk ? plane + 1 : plane]);
#pragma unroll
    for (int i = 0; i < chunk; ++i) values[step][i] = i < in_front ? front : back;
  }
#pragma unroll
  for (int step = 0; step < spread_steps; ++step) {
    if (first + step * stride < size) dx.store(first + step * stride, values[step]);
  }
}

/// Longer planes are left to the skeleton, whose threads then keep a value for several chunks.
template <class T>
bool try_to_spread(Scaled share, const ImageShape& input, const void* dy, void* dx,
                   cudaStream_t stream) {
  constexpr int chunk = chunk_elements<T>;
  const std::int64_t pixels = input.height * input.width;
  const std::int64_t size = input.size();
  const bool is_short = pixels >= chunk && pixels < warp_threads * chunk;
  if (!is_short || size % chunk != 0 || size > largest_extent || !is_chunk_aligned(dx))
    return false;
  require_array(dy, "dy");
  require_array(dx, "dx");
  const dim3 blocks(ceil_div(size, spread_steps * block_threads * chunk));
  launch(spread_over_planes<T>, {.grid = blocks, .threads = block_threads, .starts_early = true},
         Device::current(), stream, share, static_cast<unsigned>(size), Divisor(pixels),
         static_cast<const T*>(dy), Output<T>(dx));
  return true;
}

/// Either layout is [slabs][pixels][depth], where NCHW has a depth of 1.
struct Scatter {
  std::int64_t size, pixels;
  Divisor depth;
  std::int64_t block_elements;
};

/// A block clears a stretch of dx, and then places the gradients that fall within it while the
/// zeros are still in L2. Bits is an unsigned integer of the element's size.
template <class Bits>
__global__ void __launch_bounds__(block_threads)
    clear_and_scatter(Scatter job, const Bits* dy, const std::int64_t* winners, Bits* dx) {
  constexpr int chunk = chunk_elements<Bits>;
  const std::int64_t first = blockIdx.x * job.block_elements;
  const std::int64_t end = min(first + job.block_elements, job.size);
  const int depth = job.depth.value();
  const std::int64_t first_slab = first / (job.pixels * depth);
  const int planes = ((end - 1) / (job.pixels * depth) + 1 - first_slab) * depth;
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  if (const int i = threadIdx.x; i < planes) {
    ptx::prefetch(dy + first_slab * depth + i);
    ptx::prefetch(winners + first_slab * depth + i);
  }

  const int shift = reinterpret_cast<std::uintptr_t>(dx) % chunk_bytes / sizeof(Bits);
  for (std::int64_t at = first - shift + threadIdx.x * chunk; at < end;
       at += block_threads * chunk) {
    if (at >= first && at + chunk <= end) {
      *reinterpret_cast<uint4*>(dx + at) = {};
    } else {
#pragma unroll 1
      for (std::int64_t i = max(at, first); i < min(at + chunk, end); ++i) dx[i] = 0;
    }
  }
  __syncthreads();

#pragma unroll 4
  for (int i = threadIdx.x; i < planes; i += block_threads) {
    const auto [slab, channel] = job.depth.divide(i);
    const Bits gradient = dy[first_slab * depth + i];
    const std::int64_t pixel = (first_slab + slab) * job.pixels + winners[first_slab * depth + i];
    const std::int64_t at = pixel * depth + channel;
    if (at >= first && at < end) dx[at] = gradient;
  }
}

template <class Bits>
void scatter(const Scatter& job, const void* dy, const std::int64_t* winners, void* dx,
             cudaStream_t stream) {
  launch(clear_and_scatter<Bits>,
         {.grid = dim3(ceil_div(job.size, job.block_elements)),
          .threads = block_threads,
          .starts_early = true},
         Device::current(), stream, job, static_cast<const Bits*>(dy), winners,
         static_cast<Bits*>(dx));
}

}  // namespace

void global_average_pool_backward(const ImageShape& input, DataType type, Layout layout,
                                  const void* dy, void* dx, cudaStream_t stream) {
  if (element_count(input.as_stored(layout)) == 0) return;
  const Scaled share{static_cast<float>(1.0 / (input.height * input.width))};
  with_element_type(type, [&]<class T>(T) {
    if (layout == Layout::nchw && try_to_spread<T>(share, input, dy, dx, stream)) return;
    apply(share, input.as_stored(layout), stream, Output<T>(dx),
          Repeated<T>{per_plane(input, layout), {static_cast<const T*>(dy)}});
  });
}

void global_max_pool_backward(const ImageShape& input, DataType type, Layout layout, const void* dy,
                              const std::int64_t* winners, void* dx, cudaStream_t stream) {
  if (element_count(input.as_stored(layout)) == 0) return;
  require_array(dy, "dy");
  require_array(winners, "the record of winners");
  require_array(dx, "dx");
  const std::int64_t pixels = input.height * input.width;
  const std::int64_t depth = layout == Layout::nhwc && pixels > 1 ? input.channels : 1;
  require_between("the number of channels", depth, 1);
  // Each block looks at every winner of its slabs, so it takes enough pixels to make that pay.
  constexpr int usual_bytes = 8192;  // few enough that all the blocks' zeros fit in L2
  constexpr int least_pixels = 32;
  const std::int64_t block_elements = std::clamp<std::int64_t>(
      least_pixels * depth, usual_bytes / element_bytes(type), largest_extent / 2);
  const Scatter job{input.size(), pixels, Divisor(depth), block_elements};
  if (element_bytes(type) == 2) {
    scatter<std::uint16_t>(job, dy, winners, dx, stream);
  } else {
    scatter<std::uint32_t>(job, dy, winners, dx, stream);
  }
}

}  // namespace warpbook
