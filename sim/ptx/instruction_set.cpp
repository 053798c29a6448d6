#include "sim/ptx/instruction_set.hpp"

#include "sim/host/state.hpp"
#include "sim/ptx/common.hpp"

namespace warpbook {

ptx::InstructionSet ptx::usable_instruction_set() {
  const int generation = sim::device_properties().major;
  return {generation >= 8, generation == 9, generation >= 9};
}

void sim::require_architecture(const char* instruction, int oldest) {
  if (device_properties().major * 10 + device_properties().minor >= oldest) return;
  fault(cudaErrorIllegalInstruction, instruction + (" needs sm_" + std::to_string(oldest)));
}

}  // namespace warpbook
