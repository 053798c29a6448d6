// TMA (sm_90): one thread has a whole box of a tensor copied. A tensor map describes the tensor and
// the box. Coordinates go innermost first; what lies outside reads as zero and is not written.
#pragma once

#include <cuda.h>

#include "kernels/ptx/shared_address.cuh"

#ifdef WARPBOOK_SIM
#include "sim/ptx/tma.hpp"
#else

namespace warpbook::ptx {

/// True in one lane of the warp, always the same. Unlike a test of the lane's number, this tells
/// the compiler that one thread goes on, so that it keeps TMA's operands in the warp's uniform
/// registers.
__device__ __forceinline__ bool is_elected() {
  std::uint32_t elected;
  asm volatile("{ .reg .pred one; elect.sync _|one, ~0; selp.u32 %0, 1, 0, one; }" : "=r"(elected));
  return elected;
}

/// The box's bytes count towards `barrier` as they land.
__device__ __forceinline__ void tma_load(void* shared, const CUtensorMap& map,
                                         std::uint64_t* barrier, int x, int y, int z) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3,%4,%5}], [%2];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(x), "r"(y), "r"(z)
      : "memory");
}

__device__ __forceinline__ void tma_load(void* shared, const CUtensorMap& map,
                                         std::uint64_t* barrier, int x, int y, int z, int w) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3,%4,%5,%6}], [%2];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(x), "r"(y), "r"(z), "r"(w)
      : "memory");
}

/// Slides a filter window over an NHWC tensor, on through rows and images, from the window whose
/// corner is (row, col). From each window it copies the pixel at (row_offset, col_offset).
__device__ __forceinline__ void tma_load_im2col(void* shared, const CUtensorMap& map,
                                                std::uint64_t* barrier, int channel, int col,
                                                int row, int image, std::uint16_t col_offset,
                                                std::uint16_t row_offset) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3,%4,%5,%6}], [%2], {%7,%8};" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(channel), "r"(col), "r"(row), "r"(image),
      "h"(col_offset), "h"(row_offset)
      : "memory");
}

__device__ __forceinline__ void tma_store(const CUtensorMap& map, const void* shared, int x, int y,
                                          int z) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2,%3,%4}], [%1];" ::"l"(&map),
      "r"(shared_address(shared)), "r"(x), "r"(y), "r"(z)
      : "memory");
}

__device__ __forceinline__ void tma_store(const CUtensorMap& map, const void* shared, int x, int y,
                                          int z, int w) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%2,%3,%4,%5}], [%1];" ::"l"(
          &map),
      "r"(shared_address(shared)), "r"(x), "r"(y), "r"(z), "r"(w)
      : "memory");
}

__device__ __forceinline__ void tma_store_commit() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Waits until only this thread's newest `Pending` groups may still be reading shared memory.
template <int Pending>
__device__ __forceinline__ void tma_store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

// These bring the box of the same load as far as the L2 cache. All multiprocessors see one L2, so
// that is safe even while another grid is still writing the tensor.

__device__ __forceinline__ void tma_prefetch(const CUtensorMap& map, int x, int y, int z) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1,%2,%3}];" ::"l"(&map), "r"(x),
               "r"(y), "r"(z));
}

__device__ __forceinline__ void tma_prefetch(const CUtensorMap& map, int x, int y, int z, int w) {
  asm volatile("cp.async.bulk.prefetch.tensor.4d.L2.global [%0, {%1,%2,%3,%4}];" ::"l"(&map),
               "r"(x), "r"(y), "r"(z), "r"(w));
}

__device__ __forceinline__ void tma_prefetch_im2col(const CUtensorMap& map, int channel, int col,
                                                    int row, int image, std::uint16_t col_offset,
                                                    std::uint16_t row_offset) {
  asm volatile(
      "cp.async.bulk.prefetch.tensor.4d.L2.global.im2col [%0, {%1,%2,%3,%4}], {%5,%6};" ::"l"(&map),
      "r"(channel), "r"(col), "r"(row), "r"(image), "h"(col_offset), "h"(row_offset));
}

__device__ __forceinline__ void prefetch_tensor_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

}  // namespace warpbook::ptx

#endif
