// The blocks of a cluster run at the same time, and can read each other's shared memory (sm_90).
// LaunchShape::cluster_blocks says how many there are; without it each block is a cluster of one.
//
//   write to one's own shared memory
//   cluster_arrive(), cluster_wait()    now every block has written
//   load_from_block(...)
//   cluster_arrive(), cluster_wait()    now every block has read, so this one may exit
#pragma once

#include "kernels/ptx/shared_address.cuh"

#ifdef WARPBOOK_SIM
#include "sim/ptx/cluster.hpp"
#else

namespace warpbook::ptx {

// Each thread of the cluster that has not exited arrives and waits, in turn. Both instructions also
// wait for the rest of the warp, so a lane cannot arrive ahead of the others.

__device__ __forceinline__ void cluster_arrive() {
  asm volatile("barrier.cluster.arrive.release;" ::: "memory");
}

/// Quicker, as it does not wait for L2. But it orders only what this thread has written to its own
/// block's shared memory, and those loads whose values it has used.
__device__ __forceinline__ void cluster_arrive_for_shared() {
#if CUDART_VERSION >= 12080
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster; barrier.cluster.arrive.relaxed;" ::
          : "memory");
#else
  cluster_arrive();
#endif
}

/// Waits until all have arrived. What they wrote before they did can then be read.
__device__ __forceinline__ void cluster_wait() {
  asm volatile("barrier.cluster.wait.acquire;" ::: "memory");
}

/// The 16 bytes at the same place as `shared` in the cluster's block of that rank, which may be
/// this one, and must not have exited. A block's rank is blockIdx.y % cluster_blocks.
__device__ __forceinline__ float4 load_from_block(const void* shared, int rank) {
  std::uint32_t address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(shared)), "r"(rank));
  float4 value;
  asm volatile("ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(value.x), "=f"(value.y), "=f"(value.z), "=f"(value.w)
               : "r"(address)
               : "memory");
  return value;
}

}  // namespace warpbook::ptx

#endif
