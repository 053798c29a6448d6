// The kernels that only some problems get: halos, first layers, planes, clusters, and kept weights.
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

struct Case {
  std::string kernel;  // a part of its name
  Layout layout;
  ConvShape shape;
};

constexpr Layout nhwc = Layout::nhwc;
constexpr Layout nchw = Layout::nchw;

// The CPU back end has four multiprocessors, so a dozen tiles make each block take several.
// clang-format off
const std::vector<Case> cases{
  //                              n    c   h   w    k  r  s  stride  padding  dilation
    {"halo",               nhwc, {3,  32, 17, 18,  72, 3, 3, {1, 1}, {1, 1}}},          // keeps its weights
    {"halo",               nhwc, {2, 136,  5, 21,  16, 2, 3, {1, 1}, {0, 3},  {1, 2}}}, // streams them
    {"halo",               nhwc, {1,  40,  9,  7,  13, 3, 1, {1, 1}, {2, 0},  {2, 1}}},
    {"wgmma few channels", nhwc, {9,   3, 37, 21,   8, 7, 7, {2, 2}, {3, 3}}},          // two pixels a chunk
    {"wgmma few channels", nhwc, {1,   2, 20, 75,  70, 2, 7, {1, 4}, {1, 2},  {2, 1}}}, // and two phases
    {"wgmma few channels", nhwc, {1,   4,  5, 61,  13, 1, 5, {2, 3}, {0, 1}}},          // three phases
    {"mma few channels",   nchw, {2,  11, 23, 20,  70, 3, 2, {1, 2}, {1, 1},  {1, 2}}}, // several planes
    {"mma few channels",   nhwc, {2,   1,  1, 700, 24, 1, 9, {1, 5}}},
    {"planar",             nchw, {3,  72, 10, 12, 136, 1, 1}},
    {"planar",             nchw, {4, 128,  8, 24,  24, 1, 1}},                          // keeps its weights
    {"64x64 in turns",     nhwc, {2, 128, 24, 25, 128, 1, 1}},                          // so does this
    {"128x104",            nchw, {3,  16,  6, 10, 120, 1, 1}},                          // runs of pixels
    {"128x104",            nhwc, {1,  16,  9,  9, 125, 1, 1}},                          // ragged rows
    {"64x64 in turns",     nhwc, {1,   8, 10, 13, 200, 1, 1}},                          // goes down the columns
    {"cluster of 3",       nhwc, {1,  72,  9, 10,  40, 2, 2}},
    {"cluster of 8",       nchw, {1,  64,  5,  6,  61, 3, 3, {1, 1}, {1, 1}}},
};
// clang-format on

void check_cases(DataType type, const RandomOperands& operands, bool every_size) {
  for (const Case& tested : cases) {
    if (tested.kernel == "planar" && element_bytes(type) != 2) continue;
    const MainLoop loop = tested.kernel.starts_with("mma") ? MainLoop::mma : MainLoop::wgmma;
    if (!can_run_or_warn(loop)) continue;
    std::vector<ConvPlan> plans = plans_named(tested.kernel, {tested.shape, type, tested.layout});
    std::erase_if(plans, [&](const ConvPlan& plan) { return plan.main_loop() != loop; });
    REQUIRE_FALSE(plans.empty());
    if (!every_size) plans.erase(plans.begin() + 1, plans.end());
    check_plans(plans, operands);
  }
}

}  // namespace

TEST_CASE("each specialist is offered where it should be, and is exact on small integers",
          "[racecheck]") {
  check_cases(DataType::fp16, {.small_integers = true, .with_bias = true}, on_gpu);
}

TEST_CASE("each specialist applies its activation in tf32") {
  check_cases(DataType::tf32, {.with_bias = true, .activation = Activation::relu}, on_gpu);
}

TEST_CASE("each specialist adds a residual before a smooth activation") {
  check_cases(DataType::bf16,
              {.with_bias = true, .with_residual = true, .activation = Activation::silu}, on_gpu);
}

TEST_CASE("every size of each specialist takes any type, alignment and activation", "[full]") {
  for (const DataType type : {DataType::tf32, DataType::fp16, DataType::bf16}) {
    check_cases(type, {.with_bias = true, .activation = Activation::relu6}, true);
    check_cases(type, {.with_residual = true, .activation = Activation::gelu}, true);
    check_cases(type, {.with_bias = true, .misalignment = 1}, true);
  }
}
