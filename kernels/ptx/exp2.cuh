// The special-function unit's exponential, bare. exp2f and __expf wrap it in three more
// instructions, for the sake of results below 2⁻¹²⁶.
#pragma once

#include <cuda_runtime.h>

#ifdef WARPBOOK_SIM
#include "sim/ptx/exp2.hpp"
#else

namespace warpbook::ptx {

/// 2^x, to about 22 bits. A result below 2⁻¹²⁶ becomes zero.
__device__ __forceinline__ float exp2(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

}  // namespace warpbook::ptx

#endif
