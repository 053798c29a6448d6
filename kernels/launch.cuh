// Launching with dynamic shared memory, and using it.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "common/check.hpp"
#include "kernels/device.hpp"

namespace warpbook {

/// Aligned for the swizzle that TMA and wgmma use, which repeats every 1,024 bytes.
template <class Storage>
__device__ __forceinline__ Storage* dynamic_shared_memory() {
  extern __shared__ __align__(1024) unsigned char shared_bytes[];
  return reinterpret_cast<Storage*>(shared_bytes);
}

struct LaunchShape {
  dim3 grid;
  int threads;
  std::size_t shared_bytes = 0;  // dynamic; a kernel that has any must have no other __shared__
  /// The kernel may start while the previous one ends; it must call ptx::wait_for_previous_grid.
  bool starts_early = false;
  /// So many neighbours along the grid's y, which it must divide, form a cluster: up to 8 (sm_90).
  int cluster_blocks = 1;
};

template <class... Parameters>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape, const Device& device,
            cudaStream_t stream, const Parameters&... arguments) {
  if (shape.shared_bytes > 0) {  // always the same limit, so that host threads cannot disagree
    CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    device.shared_bytes_per_block));
  }
  cudaLaunchAttribute attributes[2] = {};
  unsigned count = 0;
  if (shape.starts_early && device.has_early_start) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (shape.cluster_blocks > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {1, static_cast<unsigned>(shape.cluster_blocks), 1};
  }
  const dim3 block(shape.threads);
  const cudaLaunchConfig_t config{shape.grid, block, shape.shared_bytes, stream, attributes, count};
  CUDA_CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace warpbook
