// The twin of kernels/ptx/instruction_set.cuh. Everything is compiled; the device decides.
#pragma once

namespace warpbook::ptx {

constexpr bool has_mma = true;
constexpr bool has_wgmma = true;

struct InstructionSet {
  bool has_mma, has_wgmma, has_early_start;
};

InstructionSet usable_instruction_set();

}  // namespace warpbook::ptx
