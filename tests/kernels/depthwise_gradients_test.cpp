// dgrad and wgrad for one channel in each group.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "common/reference/conv_gradients.hpp"
#include "tests/kernels/depthwise_harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr std::array gradients{Pass::dgrad, Pass::wgrad};
constexpr int far = 1 << 28;

// clang-format off
// Between them, these reach every kernel.
const std::vector<ConvShape> core_shapes{
  // n   c   h   w   k   r   s  stride  padding  dilation groups
    {2,  4,  5,  8,  4,  3,  3, {2, 2}, {1, 1},  {1, 1},  4},
    {2,  4,  3,  6,  4,  3,  3, {1, 1}, {1, 1},  {1, 1},  4},
    {1,  2,  4,  8,  2,  5,  5, {1, 1}, {2, 2},  {1, 1},  2},
    {1,  2,  6,  8,  2,  5,  5, {2, 2}, {2, 2},  {1, 1},  2},
    {1,  1,  4,  9,  1,  7,  7, {1, 1}, {3, 3},  {1, 1},  1},
    {1,  1,  8,  9,  1,  8,  8, {1, 1}, {1, 2},  {1, 1},  1},
    {2,  2,  1, 19,  2,  1,  6, {1, 1}, {0, 5},  {1, 1},  2},
};

const std::vector<ConvShape> odd_shapes{
    {3, 11,  7,  7, 11,  3,  3, {1, 1}, {1, 1},  {1, 1}, 11},  // no whole vector of channels
    {1,  3,  6,  9,  9,  3,  3, {1, 1}, {0, 2},  {1, 1},  3},  // three filters for each channel
    {2,  2,  7,  9,  4,  3,  3, {2, 2}, {1, 1},  {1, 1},  2},
    {1,  4, 11, 14,  4,  3,  3, {1, 1}, {2, 3},  {2, 3},  4},
    {1,  4,  3,  4,  4,  3,  3, {1, 1}, {6, 6},  {6, 6},  4},  // dilated beyond the image
    {1, 268, 2,  3, 268, 3,  3, {2, 2}, {1, 1},  {1, 1}, 268}, // several slabs, the last one short
    {1,  4, 10, 12,  4,  3,  3, {2, 2}, {0, 0},  {1, 1},  4},  // no tap reaches the last pixels
    {1,  2,  9, 10,  2,  5,  5, {2, 2}, {1, 3},  {1, 1},  2},  // the other parity of padding
    {1,  2,  9, 11,  2,  3,  3, {2, 2}, {2, 2},  {2, 2},  2},  // only every other pixel is read
    {1,  2,  8, 27,  2,  2,  2, {3, 5}, {0, 1},  {1, 1},  2},  // gaps between the windows
    {3,  1,  7,  7,  1, 13, 13, {1, 1}, {6, 6},  {1, 1},  1},  // several windows of taps
    {1,  1, 12, 20,  1, 23, 21, {1, 1}, {11, 10}, {1, 1}, 1},
    {1,  2, 13, 18,  2,  6,  9, {2, 2}, {3, 4},  {1, 1},  2},
    {2,  2,  1, 70,  2,  1, 33, {2, 2}, {0, 32}, {1, 2},  2},  // 1-D
    {1,  2, 13, 41,  4,  2,  7, {3, 6}, {1, 5},  {5, 4},  2},  // three phases, outputs two apart
    {1,  2,  2,  2,  2,  3,  3, {1, 1}, {5, 9},  {1, 1},  2},  // more padding than the filter spans
    {2,  3,  3,  4,  3,  1,  1, {1, 1}, {0, 0},  {1, 1},  3},
    {1,  2,  3,  4,  2,  2,  2, {far, far}, {far, far}, {far + 1, far + 3}, 2},
};
// clang-format on

}  // namespace

TEST_CASE("every kernel of a depthwise gradient is right in every type and layout") {
  for (const ConvShape& shape : core_shapes) {
    for (ConvProblem problem : all_forms(shape)) {
      if (problem.type == DataType::tf32 && !on_gpu) continue;  // it runs fp32's kernels
      for (const Pass pass : gradients) {
        problem.pass = pass;
        check_plans(depthwise_plans(problem), {.with_bias = pass == Pass::dgrad});
      }
    }
  }
}

TEST_CASE("depthwise gradients are exact on small integers at the edges of their tiles") {
  for (const ConvShape& shape : odd_shapes) {
    for (const Layout layout : all_layouts) {
      for (const Pass pass : gradients) {
        check_plans(depthwise_plans({shape, DataType::fp16, layout, pass}),
                    {.small_integers = true});
      }
    }
  }
}

TEST_CASE("depthwise gradients take any alignment, and dgrad the whole epilogue") {
  const auto [misalignment, activation, with_residual] =
      GENERATE(table<int, Activation, bool>({{0, Activation::gelu, true},
                                             {0, Activation::relu6, false},
                                             {1, Activation::silu, false},
                                             {2, Activation::relu, true}}));
  for (const ConvShape& shape : {core_shapes[0], core_shapes[1]}) {
    for (const Layout layout : all_layouts) {
      check_plans(depthwise_plans({shape, DataType::bf16, layout, Pass::dgrad}),
                  {.with_bias = true,
                   .misalignment = misalignment,
                   .with_residual = with_residual,
                   .activation = activation});
      check_plans(depthwise_plans({shape, DataType::bf16, layout, Pass::wgrad}),
                  {.misalignment = misalignment});
    }
  }
}

TEST_CASE("a depthwise gradient keeps an Inf to the elements that read it") {
  const int stride = GENERATE(1, 2);
  const ConvShape shape{1, 4, 9, 11, 4, 3, 3, {stride, stride}, {1, 1}, {1, 1}, 4};
  for (const Layout layout : all_layouts) {
    for (const Pass pass : gradients) {
      const ConvProblem problem{shape, DataType::fp32, layout, pass};
      std::vector<float> input = random_vector(problem.input().size(), 1);
      const std::vector<float> weights = random_vector(problem.weights().size(), 2);
      input.front() = INFINITY;  // in corners, which some taps never read
      input.back() = -INFINITY;
      ConvTrial trial(problem, input, weights, {});
      for (const ConvPlan& plan : depthwise_plans(problem)) {
        INFO(label(plan));
        run_plan(plan, trial);
        std::vector<float> result = trial.download_output();
        std::vector<Expected> wanted = pass == Pass::dgrad
                                           ? reference::dgrad(shape, input, weights)
                                           : reference::wgrad(shape, input, weights);
        int infinities = 0;
        for (std::size_t i = 0; i < result.size(); ++i) {
          if (std::isfinite(wanted[i].value)) continue;
          REQUIRE(result[i] == wanted[i].value);
          ++infinities;
          result[i] = 0;
          wanted[i] = {};
        }
        CHECK(infinities > 0);
        check_passed(verify(result, wanted, plan.error_bound()), plan);
      }
    }
  }
}

TEST_CASE("depthwise wgrad adds many parts accurately, and to the same bits each time") {
  const ConvProblem problem{{501, 24, 2, 3, 24, 3, 3, {1, 1}, {1, 1}, {1, 1}, 24},
                            DataType::fp32,
                            Layout::nhwc,
                            Pass::wgrad};
  const std::vector<ConvPlan> plans = depthwise_plans(problem);
  ConvTrial trial(problem, RandomOperands{});
  // Those with the most parts, and with the most images for each thread.
  const auto [fewest, most] = std::ranges::minmax(plans, {}, &ConvPlan::workspace_bytes);
  CHECK(fewest.workspace_bytes() < most.workspace_bytes());
  for (const ConvPlan& plan : {fewest, most}) {
    run_plan(plan, trial);
    check_passed(trial.verify(plan.error_bound()), plan);
    const std::vector<float> first = trial.download_output();
    run_plan(plan, trial);
    CHECK(trial.download_output() == first);
  }
}

TEST_CASE("depthwise gradients of an empty batch are empty, or zero") {
  ConvShape shape = core_shapes.front();
  shape.batch = 0;
  for (const Pass pass : gradients) {
    check_plans(depthwise_plans({shape, DataType::fp16, Layout::nhwc, pass}));
  }
}

TEST_CASE("auto picks depthwise for the gradients of depthwise layers") {
  const auto [size, stride] = GENERATE(table<int, int>({{3, 1}, {3, 2}, {5, 2}, {7, 1}, {31, 1}}));
  const ConvShape shape{64,     96, 56, 56, 96, size, size, {stride, stride}, {size / 2, size / 2},
                        {1, 1}, 96};
  for (const Layout layout : all_layouts) {
    for (const Pass pass : gradients) {
      const ConvPlan plan({shape, DataType::fp16, layout, pass});
      INFO(label(plan));
      CHECK(plan.algorithm().name == "depthwise");
    }
  }
}

TEST_CASE("each kernel of a depthwise gradient runs once, for a sanitizer to watch",
          "[racecheck][checked]") {
  for (const Pass pass : gradients) {
    check_plans(depthwise_plans({core_shapes[0], DataType::fp16, Layout::nhwc, pass}));
    check_plans({depthwise_plans({core_shapes[1], DataType::fp16, Layout::nchw, pass}).front()});
  }
}

TEST_CASE("the cross product on depthwise gradients", "[full]") {
  std::vector<ConvShape> shapes = odd_shapes;
  for (Seed seed = 0; seed < 48; ++seed) shapes.push_back(random_depthwise_shape(seed));
  for (const ConvShape& shape : shapes) {
    for (ConvProblem problem : all_forms(shape)) {
      for (const Pass pass : gradients) {
        problem.pass = pass;
        const bool is_fused = pass == Pass::dgrad;
        const std::vector<ConvPlan> plans = depthwise_plans(problem);
        check_plans(plans);
        check_plans(plans, {.with_bias = is_fused, .misalignment = 1, .with_residual = is_fused});
      }
    }
  }
}
