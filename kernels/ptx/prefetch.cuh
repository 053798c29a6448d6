// Asking for memory before it is needed, without a register to hold it.
#pragma once

#include <cuda_runtime.h>

#ifdef WARPBOOK_SIM
#include "sim/ptx/prefetch.hpp"
#else

namespace warpbook::ptx {

/// Starts to bring the sector at this global address into L2. Nothing waits for it.
__device__ __forceinline__ void prefetch(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

}  // namespace warpbook::ptx

#endif
