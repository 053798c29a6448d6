// The one device that the simulator pretends to be.
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "common/errors.hpp"
#include "sim/api/symbols.hpp"
#include "sim/device/block.hpp"
#include "sim/device/shared_memory.hpp"
#include "sim/host/answer.hpp"
#include "sim/host/queue.hpp"
#include "sim/host/state.hpp"

namespace warpbook::sim {
namespace {

constexpr std::size_t kib = 1024;
constexpr int gigahertz_in_khz = 1000000;  // the rate of clock64

struct Architecture {
  int number;
  int shared_kib_per_block, shared_kib_per_sm, threads_per_sm, blocks_per_sm;
};

constexpr Architecture architectures[] = {
    {75, 64, 64, 1024, 16},  {80, 163, 164, 2048, 32}, {86, 99, 100, 1536, 16},
    {89, 99, 100, 1536, 24}, {90, 227, 228, 2048, 32}, {120, 99, 100, 1536, 24},
};

const Architecture& chosen_architecture() {
  const char* setting = std::getenv("WARPBOOK_SIM_ARCH");
  const std::string wanted = setting && *setting ? setting : "90";
  std::string known;
  for (const Architecture& architecture : architectures) {
    if (wanted == std::to_string(architecture.number)) return architecture;
    known += " " + std::to_string(architecture.number);
  }
  throw BadInput("WARPBOOK_SIM_ARCH is '" + wanted + "'; it must be one of" + known);
}

cudaDeviceProp describe(const Architecture& architecture) {
  return {
      .name = "simulated GPU",
      .major = architecture.number / 10,
      .minor = architecture.number % 10,
      .multiProcessorCount = 4,  // few, so that persistent kernels loop even on small problems
      .warpSize = warpSize,
      .maxThreadsPerBlock = most_threads_per_block,
      .maxThreadsPerMultiProcessor = architecture.threads_per_sm,
      .maxBlocksPerMultiProcessor = architecture.blocks_per_sm,
      .maxThreadsDim = {1024, 1024, 64},
      .maxGridSize = {INT_MAX, 65535, 65535},
      .regsPerBlock = 64 * kib,
      .regsPerMultiprocessor = 64 * kib,
      .l2CacheSize = 4 * kib * kib,
      .memoryBusWidth = 64,  // one channel of the host's memory
      .canMapHostMemory = 1,
      .managedMemory = 1,
      .concurrentManagedAccess = 1,
      .unifiedAddressing = 1,
      .hostRegisterSupported = 1,
      .memoryPoolsSupported = 1,
      .totalGlobalMem =
          static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2),
      .totalConstMem = 64 * kib,
      .memPitch = INT_MAX,
      .textureAlignment = 512,
      .texturePitchAlignment = 32,
      .sharedMemPerBlock = default_shared_bytes,
      .sharedMemPerBlockOptin = architecture.shared_kib_per_block * kib,
      .sharedMemPerMultiprocessor = architecture.shared_kib_per_sm * kib,
      .reservedSharedMemPerBlock =
          (architecture.shared_kib_per_sm - architecture.shared_kib_per_block) * kib,
      .clockRate = gigahertz_in_khz,
      .memoryClockRate = gigahertz_in_khz,
      .clusterLaunch = architecture.number >= 90 ? 1 : 0,
  };
}

std::optional<int> attribute_value(const cudaDeviceProp& device, cudaDeviceAttr attribute) {
#define WARPBOOK_PROPERTY(name, number, property) \
  if (attribute == (name)) return device.property;
  WARPBOOK_DEVICE_ATTRIBUTES(WARPBOOK_PROPERTY)
  return std::nullopt;
}

/// By cudaLimit. They start at CUDA's defaults, and are only remembered.
std::array<std::size_t, 3> limits{kib, kib* kib, 8 * kib* kib};

}  // namespace

const cudaDeviceProp& device_properties() {
  static const cudaDeviceProp properties = describe(chosen_architecture());
  return properties;
}

}  // namespace warpbook::sim

using namespace warpbook::sim;

cudaError_t cudaGetDeviceCount(int* count) {
  return answer(count, 1);
}

cudaError_t cudaGetDevice(int* device) {
  return answer(device, 0);
}

cudaError_t cudaSetDevice(int device) {
  return api_call([&] { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wishes) {
  return answer(wishes ? device : nullptr, 0);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answer(properties, device_properties(), device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const std::optional<int> known = attribute_value(device_properties(), attribute);
  return answer(known ? value : nullptr, known.value_or(0), device);
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return answer(can_access, 0, device != 0 ? device : peer);
}

cudaError_t cudaDriverGetVersion(int* version) {
  return answer(version, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer(version, CUDART_VERSION);
}

cudaError_t cudaDeviceSynchronize() {
  return api_call(finish_all_work);
}

cudaError_t cudaDeviceReset() {
  const std::lock_guard lock(runtime_mutex());
  finish_all_work();
  free_all_memory();
  adopt_symbols();
  set_sticky_error(cudaSuccess);
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) {
  return acknowledge();
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t bytes) {
  return limit < limits.size() ? answer(&limits[limit], bytes)
                               : acknowledge(cudaErrorUnsupportedLimit);
}

cudaError_t cudaDeviceGetLimit(std::size_t* bytes, cudaLimit limit) {
  return limit < limits.size() ? answer(bytes, limits[limit])
                               : acknowledge(cudaErrorUnsupportedLimit);
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) {
  return acknowledge();
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*banks*/) {
  return acknowledge();
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return answer(banks, cudaSharedMemBankSizeFourByte);
}

long long clock64() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
