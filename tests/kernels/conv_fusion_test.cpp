// The epilogue: bias, residual and activation, after every algorithm.
#include <algorithm>
#include <cmath>
#include <vector>

#include "common/backend.hpp"
#include "common/reference/activation.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

// clang-format off
const std::vector<ConvShape> fused_shapes{
  // n   c  h  w   k  r  s  stride  padding  dilation  groups
    {2,  8, 2, 3, 12, 3, 3, {1, 1}, {1, 1}},
    {2,  3, 4, 6, 10, 3, 3, {1, 1}, {1, 1}},
    {1,  6, 5, 6,  4, 3, 3, {1, 1}, {0, 1},  {1, 1}, 2},
};
// clang-format on

RandomOperands fused(Activation activation) {
  return {.with_bias = true, .with_residual = true, .activation = activation};
}

}  // namespace

TEST_CASE("the reference's activations are PyTorch's") {
  using Catch::Matchers::WithinAbs;
  CHECK(reference::activate(Activation::relu, -2) == 0);
  CHECK(reference::activate(Activation::relu, 7) == 7);
  CHECK(reference::activate(Activation::relu6, 7) == 6);
  CHECK_THAT(reference::activate(Activation::gelu, -1), WithinAbs(-0.15865525, 1e-8));
  CHECK_THAT(reference::activate(Activation::silu, -1), WithinAbs(-0.26894142, 1e-8));
}

TEST_CASE("every algorithm adds a residual and then applies each activation") {
  const Activation activation = GENERATE(from_range(all_activations));
  const auto index = static_cast<std::size_t>(activation);
  const ConvProblem problem{fused_shapes[index % fused_shapes.size()],
                            all_data_types[index % all_data_types.size()], all_layouts[index % 2]};
  check_plans(leading_plans(problem), fused(activation));
}

TEST_CASE("a residual is read only where there is an output", "[checked]") {
  RandomOperands operands = fused(Activation::relu6);
  check_plans(leading_plans({fused_shapes[0], DataType::fp32, Layout::nhwc}), operands);
  operands.misalignment = 1;
  check_plans(leading_plans({fused_shapes[1], DataType::fp16, Layout::nchw}), operands);
}

TEST_CASE("each mma tile has each of its epilogues", "[checked]") {
  if (!why_unavailable(MainLoop::mma, DataType::fp16).empty()) return;
  const auto plans = [](DataType type, Layout layout) {
    const ConvShape ragged{2, 8, 8, 9, 72, 1, 1};  // two tiles down, and more than a warp across
    return ConvPlan::all(
        {ragged, type, layout},
        {.algorithm = "implicit_gemm", .workspace_limit = 0, .main_loop = MainLoop::mma});
  };
  check_plans(plans(DataType::fp16, Layout::nhwc), fused(Activation::relu6));
  check_plans(plans(DataType::bf16, Layout::nhwc), fused(Activation::gelu));
  for (const DataType type : {DataType::fp16, DataType::tf32})
    check_plans(plans(type, Layout::nchw), {.with_bias = true, .activation = Activation::relu});
}

TEST_CASE("each wgmma tile brings a residual in through its boxes", "[checked][racecheck]") {
  if (!why_unavailable(MainLoop::wgmma, DataType::fp16).empty()) return;
  const ConvShape ragged{2, 8, 8, 9, 136, 1, 1};  // the last box is cut both ways
  const DataType type = GENERATE(DataType::fp16, DataType::fp32);
  check_plans(ConvPlan::all({ragged, type, Layout::nhwc},
                            {.algorithm = "implicit_gemm", .main_loop = MainLoop::wgmma}),
              fused(Activation::relu));
}

TEST_CASE("no activation hides a NaN") {
  const Activation activation = GENERATE(from_range(all_activations));
  const ConvProblem problem{{1, 1, 1, 1, 1, 1, 1}};
  ConvTrial trial(problem, {NAN}, {1}, {}, {}, activation);
  run_plan(ConvPlan(problem), trial);
  CHECK(std::isnan(trial.download_output().front()));
}

TEST_CASE("a residual cannot overlap the output") {
  const ConvProblem problem{{1, 1, 1, 2, 1, 1, 1}};
  const ConvTrial trial(problem, {});
  ConvTensors tensors = trial.tensors();
  tensors.residual = static_cast<const float*>(tensors.output) + GENERATE(0, 1);
  CHECK_THROWS_AS(ConvPlan(problem, {.algorithm = "direct"}).run(tensors, nullptr), BadInput);
}

TEST_CASE("every plan has every epilogue in every type and layout", "[full]") {
  std::vector<ConvShape> shapes = fused_shapes;
  if (on_gpu) shapes.push_back({3, 64, 20, 19, 264, 3, 3, {1, 1}, {1, 1}});
  for (const ConvShape& shape : shapes) {
    for (const ConvProblem& problem : all_forms(shape)) {
      const std::vector<ConvPlan> plans = on_gpu ? every_plan(problem) : leading_plans(problem);
      for (const Activation activation : all_activations) check_plans(plans, fused(activation));
    }
  }
}
