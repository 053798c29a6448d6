// Ways to wait that are finer than __syncthreads (sm_90).
#pragma once

#include "kernels/ptx/shared_address.cuh"

#ifdef WARPBOOK_SIM
#include "sim/ptx/barriers.hpp"
#else

namespace warpbook::ptx {

// An mbarrier is eight bytes of shared memory. Its phase ends, and the next begins, once enough
// threads have arrived and all the bytes that were announced have landed.

__device__ __forceinline__ void mbarrier_init(std::uint64_t* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(arrivals)
               : "memory");
}

__device__ __forceinline__ void mbarrier_arrive(std::uint64_t* barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

__device__ __forceinline__ void mbarrier_arrive_expecting(std::uint64_t* barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(bytes)
               : "memory");
}

/// Waits for the end of the phase with this parity. Parity 1 passes a new barrier at once.
__device__ __forceinline__ void mbarrier_wait(std::uint64_t* barrier, int parity) {
  asm volatile(
      "{ .reg .pred ended;\n"
      "  again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1;\n"
      "  @!ended bra again; }" ::"r"(shared_address(barrier)),
      "r"(parity)
      : "memory");
}

/// Waits until `threads` have come to barrier `id`, from 1 to 15. __syncthreads is number 0.
__device__ __forceinline__ void named_barrier_wait(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

/// Counts towards the barrier, but goes on at once.
__device__ __forceinline__ void named_barrier_arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

/// Lets TMA and wgmma see what this thread has stored to shared memory. A barrier alone does not.
__device__ __forceinline__ void fence_for_async_units() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// A grid that was launched early waits here until the one before it has ended. Before sm_90 no
/// grid starts early, and this and the next do nothing.
__device__ __forceinline__ void wait_for_previous_grid() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ __forceinline__ void let_next_grid_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace warpbook::ptx

#endif
