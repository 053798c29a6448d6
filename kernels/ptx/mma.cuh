// mma.sync (sm_80): a warp multiplies 16 rows of A by 8 rows of B, over 32 bytes of depth.
//
// A register of A or B holds one word of depth: two halves or one tf32. With row = lane / 4 and
// word = lane % 4, a lane holds
//
//   a[0] = A[row    ][word]      a[2] = A[row    ][word + 4]
//   a[1] = A[row + 8][word]      a[3] = A[row + 8][word + 4]
//   b0   = B[row    ][word]      b1   = B[row    ][word + 4]
//
//   sums[0] = C[row    ][2·word]      sums[1] = C[row    ][2·word + 1]
//   sums[2] = C[row + 8][2·word]      sums[3] = C[row + 8][2·word + 1]
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "kernels/ptx/shared_address.cuh"

#ifdef WARPBOOK_SIM
#include "sim/ptx/mma.hpp"
#else

namespace warpbook::ptx {

#define WARPBOOK_MMA(shape_and_types)                                                              \
  asm("mma.sync.aligned." shape_and_types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                                 \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

/// sums += A · Bᵀ. T is half, nv_bfloat16, or float for tf32.
template <class T>
__device__ __forceinline__ void mma(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                                    std::uint32_t b1) {
  if constexpr (std::is_same_v<T, half>) {
    WARPBOOK_MMA("m16n8k16.row.col.f32.f16.f16.f32");
  } else if constexpr (std::is_same_v<T, nv_bfloat16>) {
    WARPBOOK_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
  } else {
    WARPBOOK_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
  }
}
#undef WARPBOOK_MMA

/// ldmatrix: reads four matrices of 8 rows × 16 bytes. Lane 8·i + r points at row r of matrix i,
/// and every lane receives word lane % 4 of row lane / 4 of each matrix: the layout that mma takes.
__device__ __forceinline__ void load_matrices(std::uint32_t (&words)[4], const void* shared_row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(shared_address(shared_row))
               : "memory");
}

/// The same, with each matrix of 8 × 8 halves transposed on its way.
__device__ __forceinline__ void load_matrices_transposed(std::uint32_t (&words)[4],
                                                         const void* shared_row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(shared_address(shared_row))
               : "memory");
}

/// stmatrix (sm_90): what load_matrices does, backwards.
__device__ __forceinline__ void store_matrices(void* shared_row, const std::uint32_t (&words)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0,%1,%2,%3};" ::"r"(words[0]),
               "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(shared_address(shared_row))
               : "memory");
}

__device__ __forceinline__ void store_matrices_transposed(void* shared_row,
                                                          const std::uint32_t (&words)[4]) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%4], {%0,%1,%2,%3};" ::"r"(words[0]),
      "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(shared_address(shared_row))
      : "memory");
}

/// To the nearest tf32, ties away from zero. Left alone, tensor cores would cut the low bits off,
/// and the errors would all lean one way.
__device__ __forceinline__ float round_to_tf32(float value) {
  std::uint32_t bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
}

}  // namespace warpbook::ptx

#endif
