// The limits that a launch must keep to.
#include "sim/api/launch.hpp"

#include <algorithm>
#include <map>

#include "sim/device/block.hpp"
#include "sim/device/shared_memory.hpp"
#include "sim/host/queue.hpp"
#include "sim/host/state.hpp"

namespace warpbook::sim {
namespace {

std::map<const void*, std::size_t>& dynamic_shared_limits() {
  static std::map<const void*, std::size_t> limits;
  return limits;
}

std::size_t dynamic_shared_limit(const void* kernel) {
  const auto& limits = dynamic_shared_limits();
  if (kernel) return limits.contains(kernel) ? limits.at(kernel) : default_shared_bytes;
  // An unknown kernel gets the benefit of the doubt.
  std::size_t largest = default_shared_bytes;
  for (const auto& [other, limit] : limits) largest = std::max(largest, limit);
  return largest;
}

bool within(dim3 size, const int (&limits)[3]) {
  const auto fits = [](unsigned extent, int limit) {
    return extent >= 1 && extent <= static_cast<unsigned>(limit);
  };
  return fits(size.x, limits[0]) && fits(size.y, limits[1]) && fits(size.z, limits[2]);
}

/// Empty if the device can form the launch's clusters.
std::string why_no_clusters(const Launch& launch) {
  constexpr int limits[] = {most_blocks_per_cluster, most_blocks_per_cluster,
                            most_blocks_per_cluster};
  const dim3 size = launch.cluster, grid = launch.grid;
  if (!within(size, limits) || volume(size) > most_blocks_per_cluster) {
    return "a cluster has 1 to 8 blocks, and this one is " + to_string(size);
  }
  if (volume(size) > 1 && !device_properties().clusterLaunch) return "clusters need sm_90";
  if (grid.x % size.x != 0 || grid.y % size.y != 0 || grid.z % size.z != 0) {
    return "clusters of " + to_string(size) + " do not divide a grid of " + to_string(grid);
  }
  return "";
}

}  // namespace

cudaError_t enqueue(const Launch& launch, const KernelCall& call) {
  if (in_kernel()) {
    fault(cudaErrorNotSupported,
          "dynamic parallelism, a kernel's launch of a kernel, is not simulated");
  }
  return api_call([&] {
    const cudaDeviceProp& device = device_properties();
    // CUDA 13 calls a bad shape an invalid value; 12 says cudaErrorInvalidConfiguration.
    const auto refuse_launch = [&](const std::string& why,
                                   cudaError_t error = cudaErrorInvalidValue) {
      return refuse(error, std::string(launch.name) + " never ran: " + why);
    };
    if (!within(launch.grid, device.maxGridSize)) {
      return refuse_launch("a grid of " + to_string(launch.grid) + " is empty or too large");
    }
    if (!within(launch.block, device.maxThreadsDim) ||
        launch.block.x * launch.block.y * launch.block.z > most_threads_per_block) {
      return refuse_launch("a block has 1 to 1024 threads, at most 64 along z, and this one is " +
                           to_string(launch.block));
    }
    if (launch.dynamic_shared_bytes > dynamic_shared_limit(launch.kernel)) {
      return refuse_launch("it asks for " + std::to_string(launch.dynamic_shared_bytes) +
                           " bytes of shared memory, and cudaFuncSetAttribute has allowed it " +
                           std::to_string(dynamic_shared_limit(launch.kernel)));
    }
    if (const std::string why = why_no_clusters(launch); !why.empty()) {
      return refuse_launch(why, cudaErrorInvalidClusterSize);
    }
    notify(&Observer::launch_requested, call);
    return submit(launch.stream, [launch, call] { run_grid(launch, call); });
  });
}

cudaError_t allow_dynamic_shared_bytes(const void* kernel, int bytes) {
  return api_call([&] {
    if (bytes < 0 || static_cast<std::size_t>(bytes) > device_properties().sharedMemPerBlockOptin) {
      return cudaErrorInvalidValue;
    }
    dynamic_shared_limits()[kernel] = bytes;
    return cudaSuccess;
  });
}

}  // namespace warpbook::sim
