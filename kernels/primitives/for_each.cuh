// For maps that update several arrays, or need an element's index. Others are faster on
// elementwise/skeleton.cuh.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/arithmetic.hpp"
#include "common/check.hpp"

namespace warpbook {

template <class Visit>
__global__ void for_each_kernel(std::int64_t count, Visit visit) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += threads)
    visit(i);
}

/// Calls `visit(i)` on the device, for each i below `count`.
template <class Visit>
void for_each_index(std::int64_t count, const Visit& visit, cudaStream_t stream) {
  constexpr int threads = 256;
  constexpr std::int64_t most_blocks = 1 << 16;  // enough to fill any GPU many times
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>(std::min(ceil_div(count, threads), most_blocks));
  for_each_kernel<<<blocks, threads, 0, stream>>>(count, visit);
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace warpbook
