#include "kernels/launch.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "tests/kernels/ptx/support.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr int threads = 96;
constexpr int floats_per_block = 4 * threads;

__device__ int block_number() {
  return (blockIdx.x * gridDim.z + blockIdx.z) * gridDim.y +
         blockIdx.y;  // a cluster's are in a row
}

__device__ void wait_for_cluster() {
  ptx::cluster_arrive();
  ptx::cluster_wait();
}

/// As split-K does: each block adds up its share of every block's values. A last warp only exits.
__global__ void add_up(const float4* values, float4* sums, int blocks) {
  if constexpr (ptx::has_wgmma) {
    if (threadIdx.x >= threads) return;
    auto* const shared = dynamic_shared_memory<float4>();
    shared[threadIdx.x] = values[block_number() * threads + threadIdx.x];
    wait_for_cluster();

    const int place = threads - 1 - threadIdx.x;
    const bool is_mine = place % blocks == static_cast<int>(blockIdx.y) % blocks;
    float4 sum{};
    for (int rank = 0; is_mine && rank < blocks; ++rank) {
      const float4 part = ptx::load_from_block(shared + place, rank);
      sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
    }
    ptx::cluster_arrive();
    if (is_mine) sums[block_number() / blocks * threads + place] = sum;
    ptx::cluster_wait();
  }
}

/// Each round, a block takes over the value of the next. Its mbarrier must outlast the rounds.
__global__ void rotate(float* results, int blocks, int rounds) {
  if constexpr (ptx::has_wgmma) {
    __shared__ float4 value;
    __shared__ std::uint64_t all_rounds;
    if (threadIdx.x == 0) {
      value = {static_cast<float>(blockIdx.y)};
      ptx::mbarrier_init(&all_rounds, rounds);
    }
    for (int round = 0; round < rounds; ++round) {
      wait_for_cluster();
      const float4 next = ptx::load_from_block(&value, (blockIdx.y + 1) % blocks);
      wait_for_cluster();
      if (static_cast<int>(threadIdx.x) != round) continue;
      value = next;
      ptx::mbarrier_arrive(&all_rounds);
    }
    ptx::mbarrier_wait(&all_rounds, 0);
    if (threadIdx.x == threads - 1) results[blockIdx.y] = value.x;
  }
}

__global__ void count_those_left(int* count) {
  if constexpr (ptx::has_wgmma) {
    if (blockIdx.y == 1) return;
    atomicAdd(count, 1);
    wait_for_cluster();
    if (blockIdx.y == 0 && threadIdx.x == 0) count[1] = count[0];
  }
}

cudaError_t launch_error(unsigned grid_y, unsigned cluster_blocks) {
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {1, cluster_blocks, 1};
  const cudaLaunchConfig_t config{dim3(1, grid_y), dim3(threads), 0, nullptr, &cluster, 1};
  cudaLaunchKernelEx(&config, count_those_left, static_cast<int*>(nullptr));
  return cudaGetLastError();
}

}  // namespace

TEST_CASE("the blocks of a cluster of any size add up each other's shared memory") {
  need_instructions_of(MainLoop::wgmma);
  const int blocks = GENERATE(range(1, 9));
  constexpr int clusters = 2 * 3 * 2;
  const auto values = small_integers<float>(clusters * blocks * floats_per_block, Seed{1});
  std::vector<float> expected(clusters * floats_per_block);
  for (int i = 0; i < std::ssize(values); ++i) {
    expected[i / floats_per_block / blocks * floats_per_block + i % floats_per_block] += values[i];
  }
  const DeviceBuffer<float> input(values), sums(expected.size());
  const LaunchShape shape{.grid = dim3(2, 3 * blocks, 2),
                          .threads = threads + 32,
                          .shared_bytes = floats_per_block * sizeof(float),
                          .cluster_blocks = blocks};
  launch(add_up, shape, Device::current(), nullptr, reinterpret_cast<const float4*>(input.data()),
         reinterpret_cast<float4*>(sums.data()), blocks);
  CHECK(after_kernel(sums) == expected);
}

TEST_CASE("the cluster's barrier serves phase after phase, and each block keeps its own state") {
  need_instructions_of(MainLoop::wgmma);
  const DeviceBuffer<float> results(6);
  launch(rotate, {.grid = dim3(1, 6), .threads = threads, .cluster_blocks = 3}, Device::current(),
         nullptr, results.data(), 3, 4);
  CHECK(after_kernel(results) == std::vector<float>{1, 2, 0, 4, 5, 3});
}

TEST_CASE("the cluster's barrier does not wait for a block that has exited") {
  need_instructions_of(MainLoop::wgmma);
  const DeviceBuffer<int> count(std::vector{0, 0});
  launch(count_those_left, {.grid = dim3(1, 4), .threads = threads, .cluster_blocks = 4},
         Device::current(), nullptr, count.data());
  CHECK(after_kernel(count)[1] == 3 * threads);
}

TEST_CASE("a cluster of over eight blocks, or one that does not divide the grid, is refused") {
  need_instructions_of(MainLoop::wgmma);
  CHECK(launch_error(9, 9) == cudaErrorInvalidClusterSize);
  CHECK(launch_error(4, 3) == cudaErrorInvalidClusterSize);
}
