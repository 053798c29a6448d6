#include "sim/device/cluster.hpp"

#include <algorithm>
#include <array>

#include "sim/api/shared.hpp"
#include "sim/device/block.hpp"
#include "sim/device/shared_memory.hpp"
#include "sim/observer.hpp"

namespace warpbook::sim {
namespace {

/// How far a block has come, in phases of the barrier.
struct Progress {
  using Counts = std::array<int, most_threads_per_block>;  // by thread
  Counts arrivals{}, waits{};
  int phases_passed = 0;
  int phases_to_stay = 0;  // only after so many is it sure that its readers have finished
  int last_reader = 0;
};

class ClusterBarrier {
 public:
  static ClusterBarrier& of_this_cluster() { return block_state<ClusterBarrier>(0); }

  /// As on the hardware, threads that have exited are not waited for.
  bool has_completed(int phase) {
    const int block_threads = static_cast<int>(volume(blockDim));
    while (phase_ <= phase) {
      const int block = accounted_for_ / block_threads, thread = accounted_for_ % block_threads;
      const bool has_arrived = block_state<Progress>(block).arrivals[thread] > phase_;
      if (!has_arrived && is_running(block, thread)) return false;
      if (++accounted_for_ < cluster_blocks() * block_threads) continue;
      accounted_for_ = 0;
      ++phase_;
    }
    return true;
  }

 private:
  int phase_ = 0;
  int accounted_for_ = 0;  // so many of the cluster's first threads have arrived or exited
};

/// Counts this thread's instruction, and waits until the rest of its warp has come as far.
void count_with_warp(Progress::Counts& counts) {
  const int mine = ++counts[thread_rank()];
  const int warp = thread_rank() / warpSize;
  wait_until("the rest of its warp at the cluster's barrier", [&] {
    const unsigned lanes = running_lanes(warp);
    for (int lane = warpSize - 1; lane >= 0; --lane) {
      if ((lanes >> lane & 1) && counts[warp * warpSize + lane] < mine) return false;
    }
    return true;
  });
}

std::string block_of_rank(int rank) {
  return "the block of rank " + std::to_string(rank);
}

void check_block_may_be_read(int rank) {
  const Progress& own = block_state<Progress>();
  if (own.waits[thread_rank()] == 0) {
    fault(cudaErrorLaunchFailure, "reads " + block_of_rank(rank) +
                                      " before the cluster's barrier, so it may not have started");
  }
  if (!is_running(rank)) {
    fault(cudaErrorLaunchFailure,
          "reads " + block_of_rank(rank) + ", which has exited without waiting for its readers");
  }
  Progress& owner = block_state<Progress>(rank);
  const int next_arrival = own.arrivals[thread_rank()] + 1;
  if (next_arrival <= owner.phases_to_stay) return;
  owner.phases_to_stay = next_arrival;
  owner.last_reader = running_block.rank;
}

}  // namespace

void arrive_at_cluster_barrier() {
  Progress& own = block_state<Progress>();
  const int phase = own.arrivals[thread_rank()];
  if (own.waits[thread_rank()] != phase) {
    fault(cudaErrorIllegalInstruction, "arrives at the cluster's barrier twice without waiting");
  }
  notify(&Observer::arrived_in_cluster, phase);
  count_with_warp(own.arrivals);
}

void wait_at_cluster_barrier() {
  Progress& own = block_state<Progress>();
  const int phase = own.waits[thread_rank()];
  if (own.arrivals[thread_rank()] == phase) {
    fault(cudaErrorLaunchTimeout, "waits for ever at the cluster's barrier, as it has not arrived");
  }
  count_with_warp(own.waits);
  ClusterBarrier& barrier = ClusterBarrier::of_this_cluster();
  wait_until(awaits_cluster, [&] { return barrier.has_completed(phase); });
  own.phases_passed = std::max(own.phases_passed, phase + 1);
  notify(&Observer::passed_in_cluster, phase);
}

const std::byte* read_from_block(int rank, const void* shared, std::size_t bytes) {
  if (rank < 0 || rank >= cluster_blocks()) {
    fault(cudaErrorIllegalAddress,
          "reads " + block_of_rank(rank) + " in a cluster of " + std::to_string(cluster_blocks()));
  }
  const std::uint32_t address = __cvta_generic_to_shared(shared);
  const std::byte* contents = shared_bytes_at(address, bytes, bytes);
  if (rank != running_block.rank) {
    check_block_may_be_read(rank);
    contents = parked_bytes_at(rank, address, bytes);
  }
  notify(&Observer::read_in_cluster, rank, shared, bytes, contents);
  return contents;
}

void check_block_may_exit() {
  const Progress& own = block_state<Progress>();
  if (own.phases_passed >= own.phases_to_stay) return;
  fault(cudaErrorLaunchFailure, "exits while " + block_of_rank(own.last_reader) +
                                    " may still be reading this block's shared memory");
}

}  // namespace warpbook::sim
