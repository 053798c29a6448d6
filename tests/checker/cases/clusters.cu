// Blocks that read each other's shared memory.
#include "kernels/launch.cuh"
#include "kernels/ptx/cluster.cuh"
#include "tests/checker/cases/case.hpp"

namespace {

using namespace warpbook::ptx;

constexpr int blocks = 3;
constexpr int threads = 64;

/// Two clusters, with a float4 of global and of dynamic shared memory for each thread.
void run_clusters(void (*kernel)(float4*)) {
  const Zeros<float4> out(2 * blocks * threads);
  const warpbook::LaunchShape shape{.grid = dim3(1, 2 * blocks),
                                    .threads = threads,
                                    .shared_bytes = threads * sizeof(float4),
                                    .cluster_blocks = blocks};
  warpbook::launch(kernel, shape, {.shared_bytes_per_block = 48 << 10}, nullptr, out.data());
}

__device__ float4* own_slot() {
  return warpbook::dynamic_shared_memory<float4>() + threadIdx.x;
}
__device__ int next_rank() {
  return (blockIdx.y + 1) % blocks;
}
__device__ int place() {
  return blockIdx.y * threads + threadIdx.x;
}
__device__ void wait_for_cluster() {
  cluster_arrive();
  cluster_wait();
}

__global__ void exchange_in_rounds(float4* out) {
  for (int round = 0; round < 3; ++round) {
    *own_slot() = out[place()];
    wait_for_cluster();
    const float4* const mirrored = own_slot() + threads - 1 - 2 * static_cast<int>(threadIdx.x);
    float4 value{};
    for (int rank = 0; rank < blocks; ++rank) value.x += load_from_block(mirrored, rank).x + 1;
    cluster_arrive();
    out[place()] = value;
    cluster_wait();
  }
}
CASE(cluster_exchange) {
  run_clusters(exchange_in_rounds);
}

__shared__ float4 at_file_scope;
__global__ void hand_on_and_leave(float4* out) {
  __shared__ float4 in_function;
  if (threadIdx.x == threads - 1) in_function = at_file_scope = {1.0F + blockIdx.y};
  __syncthreads();
  if (threadIdx.x < 20) {
    wait_for_cluster();
    out[place()].x = load_from_block(&in_function, next_rank()).x;
    out[place()].y = load_from_block(&at_file_scope, next_rank()).x;
    wait_for_cluster();
  }
}
CASE(cluster_without_threads_that_exited) {
  run_clusters(hand_on_and_leave);
}

__global__ void through_global_memory(float4* out) {
  out[place()].x = 1;
  wait_for_cluster();
  out[place()].y = out[(blockIdx.y / blocks * blocks + next_rank()) * threads].x;
}
CASE(cluster_orders_global_memory) {
  run_clusters(through_global_memory);
}

__global__ void read_other_cluster(float4* out) {
  out[place()].x = 1;
  wait_for_cluster();
  if (blockIdx.y == blocks) out[place()].y = out[0].x;  // <- race in global memory
}
CASE(cluster_orders_no_other_cluster) {
  run_clusters(read_other_cluster);
}

__global__ void write_after_arriving(float4* out) {
  cluster_arrive();
  *own_slot() = {};
  cluster_wait();
  out[place()] = load_from_block(own_slot(), next_rank());  // <- race in a cluster
  wait_for_cluster();
}
CASE(cluster_write_after_arrival) {
  run_clusters(write_after_arriving);
}

__global__ void reuse_too_soon(float4* out) {
  *own_slot() = {};
  wait_for_cluster();
  if (blockIdx.y % blocks == blocks - 1) out[place()] = load_from_block(own_slot(), 0);
  __syncthreads();
  *own_slot() = {1};  // <- race in a cluster
  wait_for_cluster();
}
CASE(cluster_overwrite_while_read) {
  run_clusters(reuse_too_soon);
}

__global__ void read_what_only_one_wrote(float4* out) {
  if (blockIdx.y % blocks == 0) *own_slot() = {};
  wait_for_cluster();
  if (blockIdx.y == 0) out[place()] = load_from_block(own_slot(), 1);  // <- uninitialised read
  wait_for_cluster();
}
CASE(cluster_reads_unwritten) {
  run_clusters(read_what_only_one_wrote);
}

__global__ void no_last_barrier(float4* out) {
  *own_slot() = {};
  wait_for_cluster();
  if (blockIdx.y == 0) out[place()] = load_from_block(own_slot(), blocks - 1);  // <- fault
}
CASE(cluster_block_has_exited) {
  run_clusters(no_last_barrier);
}

__global__ void rank_from_the_grid(float4* out) {
  *own_slot() = {};
  wait_for_cluster();
  out[place()] = load_from_block(own_slot(), blockIdx.y);  // <- out-of-bounds access
  wait_for_cluster();
}
CASE(cluster_rank_outside) {
  run_clusters(rank_from_the_grid);
}

__global__ void one_warp_stays_away(float4* /*out*/) {
  if (blockIdx.y != 1 || threadIdx.x >= warpSize) wait_for_cluster();
  __syncthreads();  // <- deadlock
}
CASE(cluster_barrier_never_completes) {
  run_clusters(one_warp_stays_away);
}

}  // namespace
