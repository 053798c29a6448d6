#include "sim/ptx/cluster.hpp"

#include "sim/device/cluster.hpp"
#include "sim/ptx/common.hpp"

namespace warpbook {

void ptx::cluster_arrive() {
  sim::require_architecture("barrier.cluster", 90);
  sim::arrive_at_cluster_barrier();
}

void ptx::cluster_wait() {
  sim::require_architecture("barrier.cluster", 90);
  sim::wait_at_cluster_barrier();
}

float4 ptx::load_from_block(const void* shared, int rank) {
  sim::require_architecture("mapa", 90);
  float4 value;
  std::memcpy(&value, sim::read_from_block(rank, shared, sizeof value), sizeof value);
  return value;
}

}  // namespace warpbook
