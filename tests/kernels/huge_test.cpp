// Tensors with more elements than an int can count. A program of its own, so that it can be
// skipped.
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "common/io/layer_table.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/skip.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

void exit_without_a_large_gpu() {
  constexpr std::size_t needed_gib = 22;  // 9 for the largest tensor, and a packed copy of it
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (on_gpu && free_bytes >= needed_gib << 30) return;
  skip_program("a GPU with " + std::to_string(needed_gib) + " GiB free");
}

void check_huge_layers(DataType type, const std::vector<ConvOptions>& choices) {
  exit_without_a_large_gpu();
  for (const Layer& layer : read_layer_table(checkout_root() / "data/layers/huge.csv")) {
    for (const Layout layout : all_layouts) {
      INFO(layer.name);
      std::vector<ConvPlan> plans;
      for (const ConvOptions& options : choices) {
        if (options.main_loop && !why_unavailable(*options.main_loop, type).empty()) continue;
        if (options.algorithm == "winograd4" && layer.shape.taps() != 9) continue;
        plans.emplace_back(ConvProblem{layer.shape, type, layout}, options);
      }
      check_plans(plans, {.with_bias = true});
    }
  }
}

}  // namespace

TEST_CASE("huge tensors in fp16, on each main loop", "[full][huge]") {
  check_huge_layers(DataType::fp16, {{.algorithm = "implicit_gemm", .main_loop = MainLoop::simt},
                                     {.algorithm = "implicit_gemm", .main_loop = MainLoop::mma},
                                     {.algorithm = "implicit_gemm", .main_loop = MainLoop::wgmma}});
}

TEST_CASE("huge tensors in fp16, on each kind of depthwise kernel", "[full][huge]") {
  exit_without_a_large_gpu();
  const ConvShape shape{9, 256, 1024, 1024, 256, 3, 3, {1, 1}, {1, 1}, {1, 1}, 256};
  for (const Layout layout : all_layouts) {
    check_plans(ConvPlan::all({shape, DataType::fp16, layout}, {"depthwise"}), {.with_bias = true});
  }
}

TEST_CASE("huge tensors in fp16, on each kernel of a strided depthwise gradient", "[full][huge]") {
  exit_without_a_large_gpu();
  const ConvShape shape{9, 4096, 256, 256, 4096, 3, 3, {2, 2}, {1, 1}, {1, 1}, 4096};
  for (const Layout layout : all_layouts) {
    for (const Pass pass : {Pass::dgrad, Pass::wgrad}) {
      check_plans(ConvPlan::all({shape, DataType::fp16, layout, pass}, {"depthwise"}));
    }
  }
}

TEST_CASE("huge tensors in fp16, on each kernel with a loop or an operand of its own",
          "[full][huge]") {
  exit_without_a_large_gpu();
  struct Case {
    std::string kernel;
    Layout layout;
    ConvShape shape;
  };
  // clang-format off
  const std::vector<Case> cases{
      {"halo",          Layout::nhwc, { 33, 64, 1024, 1024, 64, 3, 3, {1, 1}, {1, 1}}},
      {"planar",        Layout::nchw, { 33, 64, 1024, 1024, 64, 1, 1}},
      {"narrow groups", Layout::nhwc, { 33, 64, 1024, 1024, 64, 3, 3, {1, 1}, {1, 1}, {1, 1}, 8}},
      {"few channels",  Layout::nhwc, {520,  4, 1024, 1024, 16, 3, 3, {2, 2}, {1, 1}}},
      {"few channels",  Layout::nchw, {520,  4, 1024, 1024, 16, 3, 3, {2, 2}, {1, 1}}},
  };
  // clang-format on
  for (const Case& tested : cases) {
    std::vector<ConvPlan> plans =
        ConvPlan::all({tested.shape, DataType::fp16, tested.layout}, {"implicit_gemm"});
    std::erase_if(plans, [&](const ConvPlan& plan) {
      return plan.kernel_name().find(tested.kernel) == std::string::npos;
    });
    if (plans.empty() && !why_unavailable(MainLoop::wgmma, DataType::fp16).empty()) {
      WARN(tested.kernel << " was not run: this GPU does not have it");
      continue;
    }
    check_plans(plans, {.with_bias = true});
  }
}

TEST_CASE("huge tensors in fp16, on each way to the data gradient", "[full][huge]") {
  exit_without_a_large_gpu();
  const ConvShape shape{129, 16, 1024, 1024, 16, 3, 3, {2, 2}, {1, 1}};
  for (const Layout layout : all_layouts) {
    const ConvProblem problem{shape, DataType::fp16, layout, Pass::dgrad};
    check_plans({ConvPlan(problem), plans_named("phased", problem).front(),
                 plans_named("merged", problem).front(),
                 ConvPlan(problem, {"implicit_gemm", 0, MainLoop::simt})},
                {.with_bias = true});
  }
}

TEST_CASE("huge tensors in fp32, whole and in chunks", "[full][huge]") {
  check_huge_layers(DataType::fp32, {{"implicit_gemm"}, {"im2col"}, {"winograd4"}, {"fft_tiled"}});
}

TEST_CASE("the gradients of huge tensors, on each algorithm's each main loop", "[full][huge]") {
  exit_without_a_large_gpu();
  // Many channels and few pixels, since the reference sums over every pixel for each dw.
  // clang-format off
  const std::vector<ConvShape> shapes{
      {9, 4096, 256, 256,   64, 3, 3, {2, 2}, {1, 1}},                // x is huge
      {9, 4096, 256, 256,    8, 1, 1, {2, 2}},                        // and mostly unread
      {9,    8, 256, 256, 4096, 1, 1},                                // y is huge
      {9, 4096, 256, 256, 4096, 3, 3, {1, 1}, {1, 1}, {1, 1}, 4096},  // both are
  };
  // clang-format on
  constexpr double most_for_direct = 2e10;  // multiply-adds, which take it some tenths of a second
  constexpr std::size_t most_workspace = 12ULL << 30;  // whole FFTs of these filters fit no GPU
  const Pass pass = GENERATE(Pass::dgrad, Pass::wgrad);
  for (const ConvShape& shape : shapes) {
    for (const Layout layout : all_layouts) {
      std::vector<ConvPlan> plans = leading_plans({shape, DataType::fp16, layout, pass});
      if (plans.size() > 1 && shape.multiply_adds() > most_for_direct) {
        std::erase_if(plans,
                      [](const ConvPlan& plan) { return plan.algorithm().name == "direct"; });
      }
      std::erase_if(plans,
                    [&](const ConvPlan& plan) { return plan.workspace_bytes() > most_workspace; });
      REQUIRE_FALSE(plans.empty());
      check_plans(plans);
    }
  }
}
