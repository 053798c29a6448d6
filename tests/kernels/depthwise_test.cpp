// The kernels for one channel in each group.
#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "common/reference/conv.hpp"
#include "common/trial/trial_tensor.hpp"
#include "tests/kernels/depthwise_harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

// clang-format off
// Between them, these reach every kernel.
const std::vector<ConvShape> core_shapes{
  // n   c   h   w   k   r   s  stride  padding  dilation groups
    {2,  8,  5,  6,  8,  3,  3, {1, 1}, {1, 1},  {1, 1},  8},
    {1,  4,  7,  9,  4,  3,  3, {2, 2}, {1, 1},  {1, 1},  4},
    {1,  2,  6,  8,  2,  5,  5, {1, 1}, {2, 2},  {1, 1},  2},
    {1,  2,  8,  7,  2,  5,  5, {2, 2}, {2, 1},  {1, 1},  2},
    {1,  2,  9, 20,  2,  7,  7, {1, 1}, {3, 3},  {1, 1},  2},
};

const std::vector<ConvShape> odd_shapes{
    {3, 11,  7,  7, 11,  3,  3, {1, 1}, {1, 1},  {1, 1}, 11},  // no whole vector of channels
    {1,  3,  6,  9,  9,  3,  3, {1, 1}, {0, 2},  {1, 1},  3},  // three filters for each channel
    {1,  4, 11, 14,  4,  3,  3, {1, 1}, {2, 3},  {2, 3},  4},
    {1,  4,  3,  4,  4,  3,  3, {1, 1}, {6, 6},  {6, 6},  4},  // dilated beyond the image
    {1, 268, 2,  3, 268, 3,  3, {1, 1}, {1, 1},  {1, 1}, 268}, // several slabs, the last one short
    {35, 1,  7,  7,  1, 13, 13, {1, 1}, {6, 6},  {1, 1},  1},  // more images than a tile stacks
    {1,  1, 20, 40,  1, 23, 21, {1, 1}, {11, 10}, {1, 1}, 1},  // more rows than the ring holds
    {1,  1, 70, 72,  1,  2,  5, {1, 1}, {1, 9},  {1, 1},  1},  // several tiles in both directions
    {1,  2, 21, 38,  2,  6,  9, {2, 2}, {3, 4},  {1, 1},  2},
    {9,  2,  1, 50,  2,  1, 31, {1, 1}, {0, 15}, {1, 1},  2},  // 1-D
    {2,  2,  1, 70,  2,  1, 33, {2, 2}, {0, 32}, {1, 2},  2},
    {1,  2, 13, 41,  4,  2,  7, {3, 6}, {1, 5},  {5, 4},  2},  // three phases, outputs two apart
    {1,  2,  2,  2,  2,  3,  3, {1, 1}, {11, 20}, {1, 1}, 2},  // mostly padding
    {2,  3,  3,  4,  3,  1,  1, {1, 1}, {0, 0},  {1, 1},  3},
};
// clang-format on

std::vector<float> random_operand(std::int64_t size, Seed seed, DataType type) {
  std::vector<float> values = random_vector(size, seed);
  for (float& value : values) value = rounded_to(type, value);
  return values;
}

/// Each Inf and NaN of the reference must be there as it is, and all else be finite and right.
void check_non_finite(const std::vector<ConvPlan>& plans, const std::vector<float>& input,
                      const std::vector<float>& weights) {
  const ConvProblem& problem = plans.front().problem();
  const std::vector<float> bias = random_operand(problem.shape.filters, 3, problem.type);
  ConvTrial trial(problem, input, weights, bias);
  for (const ConvPlan& plan : plans) {
    INFO(label(plan));
    run_plan(plan, trial);
    std::vector<float> output = trial.download_output();
    std::vector<Expected> reference = reference::conv(problem.shape, input, weights, bias);
    int infinities = 0;
    for (std::size_t i = 0; i < output.size(); ++i) {
      const double wanted = reference[i].value;
      if (std::isfinite(wanted)) continue;
      REQUIRE((std::isnan(wanted) ? std::isnan(output[i]) : output[i] == wanted));
      infinities += std::isinf(wanted) ? 1 : 0;
      output[i] = 0;
      reference[i] = {};
    }
    CHECK(infinities > 0);
    check_passed(verify(output, reference, plan.error_bound()), plan);
  }
}

}  // namespace

TEST_CASE("every depthwise kernel is right in every type and layout", "[checked]") {
  for (const ConvShape& shape : core_shapes) {
    for (const ConvProblem& problem : all_forms(shape)) {
      if (problem.type == DataType::tf32 && !on_gpu) continue;  // it runs fp32's kernels
      check_plans(depthwise_plans(problem), {.with_bias = true});
    }
  }
}

TEST_CASE("depthwise kernels are exact on small integers at the edges of their tiles") {
  for (const ConvShape& shape : odd_shapes) {
    for (const Layout layout : all_layouts) {
      check_plans(depthwise_plans({shape, DataType::fp16, layout}), {.small_integers = true});
    }
  }
}

TEST_CASE("depthwise kernels have the whole epilogue, at any alignment", "[checked]") {
  const auto [misalignment, activation, with_residual] =
      GENERATE(table<int, Activation, bool>({{0, Activation::gelu, true},
                                             {0, Activation::relu6, false},
                                             {1, Activation::silu, false},
                                             {2, Activation::relu, true},
                                             {4, Activation::none, true}}));
  for (const Layout layout : all_layouts) {
    check_plans(
        depthwise_plans({{1, 8, 3, 8, 8, 3, 3, {1, 1}, {1, 1}, {1, 1}, 8}, DataType::bf16, layout}),
        {.with_bias = true,
         .misalignment = misalignment,
         .with_residual = with_residual,
         .activation = activation});
  }
}

TEST_CASE("a depthwise kernel keeps an Inf to the outputs that read it") {
  const ConvShape shape = GENERATE(ConvShape{2, 2, 10, 19, 2, 5, 5, {1, 1}, {2, 2}, {1, 1}, 2},
                                   ConvShape{3, 2, 1, 40, 2, 1, 9, {1, 1}, {0, 8}, {1, 2}, 2});
  const auto [type, layout] = GENERATE(
      table<DataType, Layout>({{DataType::fp16, Layout::nchw}, {DataType::bf16, Layout::nhwc}}));
  std::vector<ConvPlan> plans = depthwise_plans({shape, type, layout});
  std::vector<float> input = random_operand(shape.input_size(), 1, type);
  std::vector<float> weights = random_operand(shape.weight_size(), 2, type);

  SECTION("from the input") {
    input.front() = NAN;
    input[2 * shape.width + 11] = INFINITY;
    input[input.size() - 3] = -INFINITY;
    check_non_finite(plans, input, weights);
  }
  SECTION("from a weight that never meets the padding") {
    weights[shape.taps() / 2] = INFINITY;
    check_non_finite(plans, input, weights);
  }
  SECTION("from any weight, on tensor cores") {
    std::erase_if(plans, [](const ConvPlan& plan) { return plan.main_loop() != MainLoop::mma; });
    weights.front() = -INFINITY;
    if (!plans.empty()) check_non_finite(plans, input, weights);
  }
}

TEST_CASE("a depthwise filter of 40,000 taps keeps fp32's accuracy") {
  check_plans(depthwise_plans({{1, 1, 1, 40'015, 1, 1, 40'000}, DataType::fp32}));
}

TEST_CASE("each depthwise kernel runs once, for a sanitizer to watch", "[racecheck]") {
  for (const Layout layout : all_layouts) {
    check_plans(depthwise_plans({core_shapes.front(), DataType::fp16, layout}));
  }
}

TEST_CASE("depthwise uses tensor cores where the device has them", "[dispatch]") {
  const ConvProblem problem{core_shapes.back(), DataType::fp16, Layout::nhwc};
  const std::vector<ConvPlan> plans = depthwise_plans(problem);
  CHECK(std::ranges::count(plans, MainLoop::mma, &ConvPlan::main_loop) ==
        (why_unavailable(MainLoop::mma, problem.type).empty() ? 1 : 0));
  check_plans(plans);
}

TEST_CASE("depthwise refuses groups of several channels") {
  CHECK_THROWS_WITH(depthwise_plans({{1, 4, 3, 3, 4, 1, 1, {1, 1}, {0, 0}, {1, 1}, 2}}),
                    Catch::Matchers::ContainsSubstring("2 channels in a group"));
}

TEST_CASE("the cross product on depthwise problems", "[full]") {
  std::vector<ConvShape> shapes = odd_shapes;
  for (Seed seed = 0; seed < 48; ++seed) shapes.push_back(random_depthwise_shape(seed));
  for (const ConvShape& shape : shapes) {
    for (const ConvProblem& problem : all_forms(shape)) {
      const std::vector<ConvPlan> plans = depthwise_plans(problem);
      check_plans(plans);
      check_plans(plans, {.with_bias = true, .misalignment = 1, .with_residual = true});
    }
  }
}
