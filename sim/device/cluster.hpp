// What the blocks of a cluster share: a barrier, and a view of each other's shared memory.
#pragma once

#include <cstddef>

namespace warpbook::sim {

inline constexpr const char* awaits_cluster = "the cluster's barrier";

void arrive_at_cluster_barrier();
void wait_at_cluster_barrier();

/// What the cluster's block of that rank has at `shared`. Faults unless it is sure to be running.
const std::byte* read_from_block(int rank, const void* shared, std::size_t bytes);

/// For a block's last thread. Faults unless the other blocks are sure to have finished reading.
void check_block_may_exit();

}  // namespace warpbook::sim
