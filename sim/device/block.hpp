// One block at a time runs on a host thread. Its CUDA threads are fibers, which run until they
// must wait. This is what the barriers, the warp primitives and the twins of PTX are built on.
// The blocks of a cluster share a host thread, and each runs until all its threads must wait.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/api/launch.hpp"
#include "sim/api/threads.hpp"

namespace warpbook::sim {

inline constexpr int most_threads_per_block = 1024;
inline constexpr int most_blocks_per_cluster = 8;

inline constexpr const char* awaits_warp = "the other lanes of a warp primitive";

struct KernelFault : std::runtime_error {
  KernelFault(cudaError_t error, const std::string& what) : runtime_error(what), error(error) {}
  cudaError_t error;
};

/// Runs every thread of one cluster, which is most often one block, to its end. Throws KernelFault.
void run_cluster(const Launch& launch, uint3 cluster_index, const KernelCall& call);

/// Runs every block, spread over the host's cores. Throws the fault of the lowest block with one.
void run_grid(const Launch& launch, const KernelCall& call);

std::string to_string(dim3 index);

inline std::uint64_t volume(dim3 size) {
  return std::uint64_t{size.x} * size.y * size.z;
}

/// x counts fastest.
inline uint3 index_of(std::uint64_t rank, dim3 size) {
  return make_uint3(rank % size.x, rank / size.x % size.y, rank / size.x / size.y);
}

// The rest is for code that a CUDA thread calls.

int thread_rank();  // threadIdx as one number
int running_threads();
unsigned running_lanes(int warp);
std::size_t dynamic_shared_bytes();

struct BlockIdentity {
  std::uint64_t cluster;  // counts those that this host thread has run, from 1
  int rank;               // in the cluster
};
extern thread_local constinit BlockIdentity running_block;

int cluster_blocks();
/// Of a block of this cluster, or one of its threads. What has yet to start counts as running.
bool is_running(int block_rank);
bool is_running(int block_rank, int thread);

void suspend(const char* awaited, bool (*is_ready)(const void*), const void* context);

/// `awaited` completes the sentence "waits for ..." if this turns out to be a deadlock.
template <class Condition>
void wait_until(const char* awaited, const Condition& is_ready) {
  if (is_ready()) return;
  suspend(
      awaited, [](const void* context) { return (*static_cast<const Condition*>(context))(); },
      &is_ready);
}

/// One State for each block of the cluster, made when it is first asked for.
template <class State>
State& block_state(int block_rank = running_block.rank) {
  struct Slot {
    std::uint64_t cluster = 0;
    std::optional<State> state;
  };
  thread_local std::vector<Slot> slots(most_blocks_per_cluster);
  Slot& slot = slots[block_rank];
  if (slot.cluster != running_block.cluster) {
    slot.state.emplace();
    slot.cluster = running_block.cluster;
  }
  return *slot.state;
}

}  // namespace warpbook::sim
