// The end of wgrad: adds the shares that its blocks have left in the workspace, and rounds once.
// The order of the additions depends on the sizes alone.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "common/arithmetic.hpp"
#include "kernels/conv/plain_sum.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::depthwise {

/// `count` arrays of `size` floats, one after the other.
struct Shares {
  static constexpr int threads = 512;
  static constexpr int in_flight = 8;

  std::int64_t size;
  int count;

  /// How many neighbouring elements a block takes. The more shares there are, the more threads
  /// must work on each element; but a block reads at least a whole sector of a share.
  int block_elements() const {
    constexpr int sector_floats = 8;
    return std::max<int>(threads / std::bit_ceil<unsigned>(ceil_div(count, in_flight)),
                         sector_floats);
  }
  std::int64_t blocks() const { return ceil_div(size, block_elements()); }
};

template <class T>
__global__ void __launch_bounds__(Shares::threads)
    add_shares_kernel(const Shares shares, const int block_elements, const float* values,
                      T* result) {
  __shared__ float sums[Shares::threads];
  const int teammates = Shares::threads / block_elements;
  const int teammate = threadIdx.x / block_elements;
  const std::int64_t index =
      std::int64_t{blockIdx.x} * block_elements + threadIdx.x % block_elements;
  const int count = index < shares.size ? shares.count : 0;
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  LongSum sum;
#pragma unroll 1
  for (int first = teammate; first < count; first += Shares::in_flight * teammates) {
    float several = 0;
#pragma unroll
    for (int i = 0; i < Shares::in_flight; ++i) {
      const int share = first + i * teammates;
      const float value = values[min(share, count - 1) * shares.size + index];
      several += share < count ? value : 0;
    }
    sum.add(several, 1);
  }
  sums[threadIdx.x] = sum.value();
  for (unsigned apart = Shares::threads / 2; apart >= 1U * block_elements; apart /= 2) {
    __syncthreads();
    if (threadIdx.x < apart) sums[threadIdx.x] += sums[threadIdx.x + apart];
  }
  if (teammate == 0 && index < shares.size) result[index] = static_cast<T>(sums[threadIdx.x]);
}

template <class T>
void add_shares(const Shares& shares, const float* values, T* result, const Device& device,
                cudaStream_t stream) {
  launch(add_shares_kernel<T>, {dim3(shares.blocks()), Shares::threads, 0, /*starts_early=*/true},
         device, stream, shares, shares.block_elements(), values, result);
}

}  // namespace warpbook::depthwise
