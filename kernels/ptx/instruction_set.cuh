// Which instructions the code being compiled may use.
//
// This folder holds all of the project's inline assembly, one small function for each instruction.
// On the CPU back end each header hands over to its twin in sim/ptx/.
#pragma once

#include <cuda_runtime.h>

#ifdef WARPBOOK_SIM
#include "sim/ptx/instruction_set.hpp"
#else

#include "common/check.hpp"

namespace warpbook::ptx {

// A kernel wraps its body in `if constexpr (has_...)`, so one source compiles for every GPU.
#if __CUDA_ARCH__ >= 800
constexpr bool has_mma = true;
#else
constexpr bool has_mma = false;
#endif
#if __CUDA_ARCH__ >= 900
constexpr bool has_early_start = true;
#else
constexpr bool has_early_start = false;
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool has_wgmma = true;
#else
constexpr bool has_wgmma = false;
#endif

// Never launched. Its launch bound is something that the host can read, and so tells the host what
// the code that the driver picked was compiled for, which may be far older than the device.
template <int Step>
__global__ void __launch_bounds__(Step*(1 + has_mma + has_early_start + has_wgmma))
    instruction_set_marker() {}

struct InstructionSet {
  bool has_mma, has_wgmma, has_early_start;
};

/// What both the current device and this build have.
inline InstructionSet usable_instruction_set() {
  constexpr int step = 32;
  cudaFuncAttributes marker{};
  CUDA_CHECK(cudaFuncGetAttributes(&marker, instruction_set_marker<step>));
  const int features = marker.maxThreadsPerBlock / step - 1;
  return {.has_mma = features >= 1, .has_wgmma = features >= 3, .has_early_start = features >= 2};
}

}  // namespace warpbook::ptx

#endif
