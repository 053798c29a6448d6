// cp.async (sm_80): copies from global to shared memory that pass through no register.
#pragma once

#include "kernels/ptx/shared_address.cuh"

#ifdef WARPBOOK_SIM
#include "sim/ptx/async_copy.hpp"
#else

namespace warpbook::ptx {

/// Starts to copy 16 aligned bytes. Unless `is_present`, it reads nothing and writes zeros.
__device__ __forceinline__ void copy_async(void* shared, const void* global, bool is_present) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)),
               "l"(global), "r"(is_present ? 16 : 0)
               : "memory");
}

/// Closes a group of this thread's copies.
__device__ __forceinline__ void copy_async_commit() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits until only this thread's newest `Pending` groups may still be in flight.
template <int Pending>
__device__ __forceinline__ void copy_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace warpbook::ptx

#endif
