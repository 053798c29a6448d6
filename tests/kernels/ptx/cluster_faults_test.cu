// Mistakes with clusters, which a GPU may forgive or hang on, and the CPU back end names.
#include <cmath>

#include "common/buffer.hpp"
#include "kernels/launch.cuh"
#include "kernels/ptx/cluster.cuh"
#include "tests/sim/report.hpp"

using namespace warpbook;
using namespace warpbook::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr LaunchShape two_blocks{
    .grid = dim3(1, 2), .threads = 64, .shared_bytes = sizeof(float4), .cluster_blocks = 2};

template <class... Arguments>
std::string report_of(void (*kernel)(Arguments...), Arguments... arguments) {
  launch(kernel, two_blocks, Device::current(), nullptr, arguments...);
  return report();
}

__device__ void wait_for_cluster() {
  ptx::cluster_arrive();
  ptx::cluster_wait();
}

__global__ void do_nothing() {}

__global__ void read_and_exit(int reader) {
  wait_for_cluster();
  if (static_cast<int>(blockIdx.y) == reader)
    ptx::load_from_block(dynamic_shared_memory<float4>(), 1 - reader);
}

__global__ void read_after_last_arrival() {
  wait_for_cluster();
  ptx::cluster_arrive();
  ptx::load_from_block(dynamic_shared_memory<float4>(), 0);
  ptx::cluster_wait();
}

__global__ void read_at(int offset, int rank) {
  wait_for_cluster();
  ptx::load_from_block(dynamic_shared_memory<char>() + offset, rank);
  wait_for_cluster();
}

__global__ void read_at_once() {
  ptx::load_from_block(dynamic_shared_memory<float4>(), 0);
  wait_for_cluster();
}

__global__ void read_between_barriers(float* seen) {
  auto* const shared = dynamic_shared_memory<float4>();
  wait_for_cluster();
  *shared = {};
  seen[blockIdx.y] = ptx::load_from_block(shared, 1 - blockIdx.y).x;
  wait_for_cluster();
}

__global__ void wait_without_arriving() {
  ptx::cluster_wait();
}

__global__ void arrive_twice() {
  ptx::cluster_arrive();
  wait_for_cluster();
}

__global__ void stay_away(int first_absent) {
  if (blockIdx.y == 0 || static_cast<int>(threadIdx.x) < first_absent) wait_for_cluster();
  __syncthreads();
}

}  // namespace

TEST_CASE("a block must outlast its readers, whichever runs first") {
  CHECK_THAT(report_of(read_and_exit, 0), ContainsSubstring("rank 1, which has exited"));
  CHECK_THAT(report_of(read_and_exit, 1),
             ContainsSubstring("exits while the block of rank 1 may still be reading"));
  CHECK_THAT(report_of(read_after_last_arrival), ContainsSubstring("may still be reading"));
}

TEST_CASE("a load from a block needs a rank in the cluster and an address in shared memory") {
  CHECK(report_of(read_at, 0, 1) == "cudaSuccess");
  CHECK_THAT(report_of(read_at, 0, 2), ContainsSubstring("rank 2 in a cluster of 2"));
  CHECK_THAT(report_of(read_at, 0, -1), ContainsSubstring("rank -1 in a cluster of 2"));
  CHECK_THAT(report_of(read_at, 16, 0), ContainsSubstring("outside the block's"));
  CHECK_THAT(report_of(read_at, 4, 0), ContainsSubstring("cudaErrorMisalignedAddress"));
}

TEST_CASE("a load that does not wait for the other block faults, or gets its old value") {
  CHECK_THAT(report_of(read_at_once), ContainsSubstring("before the cluster's barrier"));
  const DeviceBuffer<float> seen(std::vector<float>{0, 0});
  launch(read_between_barriers, two_blocks, Device::current(), nullptr, seen.data());
  const std::vector<float> values = seen.download();
  CHECK(std::isnan(values[0] + values[1]));
}

TEST_CASE("each thread arrives and waits in turn") {
  CHECK_THAT(report_of(wait_without_arriving), ContainsSubstring("as it has not arrived"));
  CHECK_THAT(report_of(arrive_twice), ContainsSubstring("twice without waiting"));
}

TEST_CASE("a barrier that cannot complete is blamed on the block that stays away") {
  CHECK(report_of(stay_away, 32) ==
        "warpbook (cpu): a kernel, block (0,1,0): deadlock\n"
        "  32 waiting for __syncthreads, such as thread (32,0,0)\n"
        "  32 waiting for the cluster's barrier, such as thread (0,0,0)\n"
        "cudaErrorLaunchTimeout");
  CHECK_THAT(report_of(stay_away, 1), ContainsSubstring("1 waiting for the rest of its warp"));
}

// CTest runs this once more by its tag, with an older device.
TEST_CASE("only a device before sm_90 refuses clusters", "[before_sm_90]") {
  const Device device = Device::current();
  if (device.has_wgmma) {
    CHECK_NOTHROW(launch(do_nothing, two_blocks, device, nullptr));
  } else {
    CHECK_THROWS_WITH(launch(do_nothing, two_blocks, device, nullptr),
                      ContainsSubstring("cluster misconfiguration"));
  }
}
