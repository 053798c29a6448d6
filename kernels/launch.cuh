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
};

template <class... Parameters>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape, const Device& device,
            cudaStream_t stream, const Parameters&... arguments) {
  if (shape.shared_bytes > 0) {  // always the same limit, so that host threads cannot disagree
    CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    device.shared_bytes_per_block));
  }
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{shape.grid,
                                  dim3(shape.threads),
                                  shape.shared_bytes,
                                  stream,
                                  &early,
                                  shape.starts_early && device.has_early_start ? 1U : 0U};
  CUDA_CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace warpbook
