// The ring of stages between the warpgroup that loads and those that multiply.
//
//              full[s]: the stage's bytes have landed
//   producer  ───────────────────────────────────────▶  consumers
//             ◀───────────────────────────────────────
//              empty[s]: every warp is done reading it
#pragma once

#include <cstdint>

#include "kernels/ptx/barriers.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::wgmma {

inline constexpr int warpgroup_warps = 4;
inline constexpr int warpgroup_threads = warpgroup_warps * warp_threads;

/// The shuffle tells the compiler that a warp agrees on this, which it can then keep uniform.
__device__ __forceinline__ int uniform_warp() {
  return __shfl_sync(~0U, threadIdx.x / warp_threads, 0);
}

// Named barriers, one of each kind for each consumer. Number 0 is __syncthreads.
inline constexpr int first_epilogue_barrier = 1;
inline constexpr int first_turn_barrier = 8;

/// Of two consumers that take tiles in turns, each waits until the other has started all its steps.
/// An mbarrier knows only odd and even laps, so by looking earlier it could take the other's for
/// its own.
__device__ __forceinline__ void wait_for_turn(int consumer) {
  ptx::named_barrier_wait(first_turn_barrier + consumer, 2 * warpgroup_threads);
}
__device__ __forceinline__ void pass_turn(int consumer) {
  ptx::named_barrier_arrive(first_turn_barrier + (1 - consumer), 2 * warpgroup_threads);
}

/// Producer and consumers each count the steps of all their block's tiles, in a `position`. It says
/// which stage a step uses and, by the lap, which phase of its barriers to wait for.
template <class Stage, unsigned Stages>
class Ring {
 public:
  __device__ void init(int filling_threads, int reading_warps) {
    for (unsigned stage = 0; stage < Stages; ++stage) {
      ptx::mbarrier_init(&full_[stage], filling_threads);
      ptx::mbarrier_init(&empty_[stage], reading_warps);
    }
    ptx::fence_for_async_units();
  }

  __device__ Stage& wait_until_empty(unsigned position) {
    ptx::mbarrier_wait(&empty_[position % Stages], lap_parity(position) ^ 1);  // the lap before
    return stages_[position % Stages];
  }
  __device__ std::uint64_t* full_barrier(unsigned position) { return &full_[position % Stages]; }

  __device__ Stage& wait_until_full(unsigned position) {
    ptx::mbarrier_wait(full_barrier(position), lap_parity(position));
    return stages_[position % Stages];
  }
  __device__ void release(unsigned position) {
    if (threadIdx.x % warp_threads == 0) ptx::mbarrier_arrive(&empty_[position % Stages]);
  }

  /// For other uses, once the last step has been multiplied.
  template <class Storage>
  __device__ Storage& reused_as() {
    static_assert(sizeof(Storage) <= sizeof stages_);
    return reinterpret_cast<Storage&>(stages_);
  }

 private:
  __device__ static int lap_parity(unsigned position) { return position / Stages % 2; }

  Stage stages_[Stages];
  std::uint64_t full_[Stages], empty_[Stages];
};

}  // namespace warpbook::wgmma
