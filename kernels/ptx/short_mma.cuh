// mma.sync over 16 bytes of depth: the first half of what mma.cuh describes.
#pragma once

#include "kernels/ptx/mma.cuh"

#ifdef WARPBOOK_SIM
#include "sim/ptx/short_mma.hpp"
#else

namespace warpbook::ptx {

#define WARPBOOK_SHORT_MMA(shape_and_types)                                               \
  asm("mma.sync.aligned." shape_and_types " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                        \
      : "r"(a0), "r"(a1), "r"(b))

template <class T>
__device__ __forceinline__ void short_mma(float (&sums)[4], std::uint32_t a0, std::uint32_t a1,
                                          std::uint32_t b) {
  if constexpr (std::is_same_v<T, half>) {
    WARPBOOK_SHORT_MMA("m16n8k8.row.col.f32.f16.f16.f32");
  } else if constexpr (std::is_same_v<T, nv_bfloat16>) {
    WARPBOOK_SHORT_MMA("m16n8k8.row.col.f32.bf16.bf16.f32");
  } else {
    WARPBOOK_SHORT_MMA("m16n8k4.row.col.f32.tf32.tf32.f32");
  }
}
#undef WARPBOOK_SHORT_MMA

}  // namespace warpbook::ptx

#endif
