#include "kernels/device.hpp"

#include "common/check.hpp"
#include "kernels/ptx/instruction_set.cuh"

namespace warpbook {

Device Device::current() {
  int index = 0;
  CUDA_CHECK(cudaGetDevice(&index));
  const ptx::InstructionSet instructions = ptx::usable_instruction_set();
  const auto attribute = [&](cudaDeviceAttr name) {
    int value = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&value, name, index));
    return value;
  };
  const int major = attribute(cudaDevAttrComputeCapabilityMajor);
  const int minor = attribute(cudaDevAttrComputeCapabilityMinor);
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .shared_bytes_per_block = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          .has_mma = instructions.has_mma,
          .has_wgmma = instructions.has_wgmma,
          .has_fast_tf32 = (major == 8 && minor == 0) || major == 9 || major == 10,
          .has_early_start = instructions.has_early_start};
}

std::string Device::why_unavailable(MainLoop loop, DataType /*type*/) const {
  if (loop == MainLoop::mma && !has_mma) return "mma needs a GPU and a build of sm_80 or later";
  if (loop == MainLoop::wgmma && !has_wgmma)
    return "wgmma needs a Hopper GPU and a build for sm_90a";
  return "";
}

std::string why_unavailable(MainLoop loop, DataType type) {
  return Device::current().why_unavailable(loop, type);
}

}  // namespace warpbook
