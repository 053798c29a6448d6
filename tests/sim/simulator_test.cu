// What the CPU back end promises beyond CUDA: mistakes show on every run, and are named.
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "common/buffer.hpp"
#include "common/stream.hpp"
#include "sim/device/shared_memory.hpp"
#include "tests/sim/report.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

using Catch::Matchers::ContainsSubstring;

__global__ void store(int* out, int value) {
  *out = value;
}

TEST_CASE("a kernel runs only when the host waits for it") {
  const ManagedBuffer<int> flags(std::vector<int>{0, 0});
  int* flag = flags.data();
  const auto first = make_stream(), second = make_stream();
  store<<<1, 1, 0, first.get()>>>(flag, 1);
  store<<<1, 1, 0, second.get()>>>(flag + 1, 1);
  CHECK(flags.download() == std::vector<int>{0, 0});  // waits for the default stream alone
  CUDA_CHECK(cudaStreamSynchronize(second.get()));
  CHECK(flags.download() == std::vector<int>{0, 1});
  CHECK(cudaStreamQuery(first.get()) == cudaErrorNotReady);
  CHECK(cudaStreamQuery(first.get()) == cudaSuccess);
  CHECK(flag[0] == 1);
}

__global__ void count_unwritten(int* count, const float* fresh) {
  __shared__ float fixed;
  extern __shared__ float dynamic[];
  const float from_absent_lane = __shfl_down_sync(1, 1.0F, 1);
  for (const float value : {fixed, dynamic[0], *fresh, from_absent_lane}) {
    if (std::isnan(value)) atomicAdd(count, 1);
  }
  fixed = dynamic[0] = 0;  // the next block must not find these
}

TEST_CASE("what nothing wrote is NaN") {
  const DeviceBuffer<int> count(std::vector<int>{0});
  float* fresh = nullptr;
  CUDA_CHECK(cudaMalloc(&fresh, sizeof(float)));
  count_unwritten<<<50, 1, sizeof(float)>>>(count.data(), fresh);
  CHECK(count.download()[0] == 50 * 4);
  CUDA_CHECK(cudaFree(fresh));
}

__global__ void wait_apart() {
  if (threadIdx.x < 3) {
    __syncthreads();
  } else {
    __syncwarp();
  }
}

TEST_CASE("a deadlock says who waits for what") {
  wait_apart<<<4, 32>>>();
  CHECK(report() ==
        "warpbook (cpu): wait_apart, block (0,0,0): deadlock\n"
        "  3 waiting for __syncthreads, such as thread (0,0,0)\n"
        "  29 waiting for the other lanes of a warp primitive, such as thread (3,0,0)\n"
        "cudaErrorLaunchTimeout");
}

__global__ void leave_early() {
  if (threadIdx.x % 3 == 2) return;
  __syncwarp();
  if (__syncthreads_count(1) != 40) __trap();
}

TEST_CASE("threads that have exited are not waited for") {
  leave_early<<<2, 60>>>();
  CHECK(report() == "cudaSuccess");
}

__global__ void trap_between_barriers() {
  __syncthreads();
  if (blockIdx.x >= 2 && threadIdx.x == 5 && threadIdx.y == 1) __trap();
  __syncthreads();
}

TEST_CASE("a fault names the first block that has one, and drops the work behind it") {
  int written = 0;
  trap_between_barriers<<<100, dim3(8, 8)>>>();
  store<<<1, 1>>>(&written, 1);
  CHECK(
      report() ==
      "warpbook (cpu): trap_between_barriers, block (2,0,0), thread (5,1,0): __trap() was called\n"
      "cudaErrorLaunchFailure");
  CHECK(written == 0);
  store<<<1, 1>>>(&written, 2);
  CHECK(report() == "cudaSuccess");
  CHECK(written == 2);
}

__global__ void shuffle(unsigned mask, int width) {
  __shfl_sync(mask, 1, 0, width);
}

__global__ void declare_too_much() {
  __shared__ char most[48 << 10], extra;
  most[0] = extra;
}

TEST_CASE("misuse is explained") {
  shuffle<<<1, 32>>>(0xFFFF, 32);
  CHECK_THAT(report(), ContainsSubstring("thread (16,0,0): its own lane is not in the warp mask"));
  shuffle<<<1, 32>>>(0xFFFFFFFF, 12);
  CHECK_THAT(report(), ContainsSubstring("width must be a power of two"));
  declare_too_much<<<1, 1>>>();
  CHECK_THAT(report(), ContainsSubstring("'extra' brings the __shared__ variables to 49153 bytes"));
}

__shared__ float file_scope_tile[8];

__global__ void touch_16_bytes(bool at_file_scope, int offset) {
  __shared__ float tile[8];
  sim::shared_bytes_at(__cvta_generic_to_shared(at_file_scope ? file_scope_tile : tile) + offset,
                       16, 16);
}

TEST_CASE("shared addresses are checked") {
  const bool at_file_scope = GENERATE(false, true);
  touch_16_bytes<<<8, 1>>>(at_file_scope, 16);
  CHECK(report() == "cudaSuccess");
  touch_16_bytes<<<1, 1>>>(at_file_scope, 4);
  CHECK_THAT(report(), ContainsSubstring("cudaErrorMisalignedAddress"));
  touch_16_bytes<<<1, 1>>>(at_file_scope, 1 << 20);
  CHECK_THAT(report(), ContainsSubstring("cudaErrorIllegalAddress"));
}

TEST_CASE("WARPBOOK_SIM_ARCH chooses the device") {
  const auto saxpy_on = [](const char* architecture) {
    return run({built_program("saxpy")}, {.variables = {{"WARPBOOK_SIM_ARCH", architecture}}});
  };
  const Outcome usual = saxpy_on(""), turing = saxpy_on("75");
  CHECK_THAT(usual.out + usual.err, ContainsSubstring("sm_90"));
  CHECK_THAT(turing.out + turing.err, ContainsSubstring("sm_75"));
  const Outcome unknown = saxpy_on("hopper");
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, ContainsSubstring("must be one of 75 80"));
}

}  // namespace
}  // namespace warpbook::test
