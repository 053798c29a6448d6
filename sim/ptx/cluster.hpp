// The twin of kernels/ptx/cluster.cuh.
#pragma once

#include "sim/api/vector_types.hpp"

namespace warpbook::ptx {

void cluster_arrive();
inline void cluster_arrive_for_shared() {
  cluster_arrive();
}
void cluster_wait();
float4 load_from_block(const void* shared, int rank);

}  // namespace warpbook::ptx
