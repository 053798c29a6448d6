// Copying operands into NHWC with whole chunks, seen through a kernel that reads the copies.
#include <algorithm>
#include <vector>

#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

// clang-format off
const std::vector<ConvShape> shapes{
  // n    c   h   w  k  r  s  stride  padding  dilation  groups
    {3,  24,  3,  3, 8, 2, 1},                              // several images in a tile
    {1, 200,  7,  7, 8, 1, 1},                              // whole planes, in ragged tiles
    {1,  70, 17, 17, 8, 2, 1, {4, 4}},                      // parts of planes, each aligned its own way
    {2,  10,  4,  5, 4, 1, 2, {1, 1}, {0, 0},  {1, 1}, 2},  // padding between the groups
    {2,  66, 19, 15, 8, 1, 1, {2, 3}},                      // only some pixels are read
    {1,  64,  4, 90, 8, 1, 1, {9, 2}},                      // and in some tiles none
    {2,  13,  5,  4, 8, 1, 1, {2, 2}, {1, 0}},              // but with padding all are packed
    {5,  13,  1,  1, 8, 1, 1},                              // nothing to transpose
};
// clang-format on

/// The one with the smallest tile, which the CPU back end simulates soonest.
ConvPlan packed_plan(const ConvProblem& problem) {
  const std::vector<ConvPlan> plans = ConvPlan::all(problem, {.algorithm = "implicit_gemm"});
  const auto plan = std::find_if(plans.begin(), plans.end(), [](const ConvPlan& candidate) {
    return candidate.kernel_name() == "mma 64x64 packed";
  });
  REQUIRE(plan != plans.end());
  return *plan;
}

}  // namespace

TEST_CASE("packing moves every element to its place, from any address", "[checked]") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  const ConvShape shape = GENERATE(from_range(shapes));
  const ConvPlan halves = packed_plan({shape, DataType::fp16, Layout::nchw});
  check_plans({halves}, {.small_integers = true});
  check_plans({halves}, {.small_integers = true, .misalignment = 3});
  check_plans({packed_plan({shape, DataType::tf32, Layout::nchw})},
              {.small_integers = true, .misalignment = 1});
  if (shape.channels_per_group() % 8 != 0) {
    check_plans({packed_plan({shape, DataType::bf16, Layout::nhwc})}, {.small_integers = true});
  }
}

TEST_CASE("packing copies only what it must") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  constexpr std::size_t alignment_bytes = 512;
  const auto copied_elements = [](const ConvShape& shape) {
    const ConvPlan plan = packed_plan({shape, DataType::fp16, Layout::nchw});
    check_plans({plan}, {.small_integers = true, .misalignment = 1});
    return plan.workspace_bytes() / alignment_bytes * alignment_bytes / 2;
  };
  CHECK(copied_elements({4, 64, 1, 1, 16, 1, 1}) == 0);
  CHECK(copied_elements({1, 64, 8, 8, 16, 1, 1}) == 64 * 8 * 8);
  CHECK(copied_elements({1, 64, 8, 8, 16, 1, 1, {2, 2}}) == 64 * 4 * 4);
}
