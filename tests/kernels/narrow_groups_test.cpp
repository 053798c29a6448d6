// The kernel for groups of a few channels.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "common/reference/conv.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

// clang-format off
const std::vector<ConvShape> small_shapes{
  // n   c   h   w   k  r  s  stride  padding  dilation  groups
    {2, 40,  5,  6, 40, 3, 3, {1, 1}, {1, 1},  {1, 1}, 10},  // pairs of groups, and a ragged run
    {1, 32,  9,  7, 32, 3, 3, {2, 2}, {1, 1},  {1, 1},  4},
    {3, 48,  3,  3, 48, 2, 2, {1, 1}, {1, 0},  {1, 1},  3},  // several images in a tile
    {1, 48,  4,  5, 48, 1, 2, {1, 3}, {0, 2},  {1, 2},  2},  // spare slots
    {1, 16,  3,  4, 80, 2, 1, {1, 1}, {0, 0},  {2, 1},  2},  // two strips for each group
    {1, 16,  1, 90, 24, 1, 7, {1, 4}, {0, 3},  {1, 1},  8},  // 2 channels and 3 filters
    {1, 24,  4,  4, 10, 2, 2, {1, 1}, {0, 0},  {1, 1},  2},  // a chunk that two groups share
    {1, 15,  4,  4,  9, 2, 1, {1, 1}, {0, 0},  {1, 1},  3},  // only packing makes whole chunks
    {1, 16, 19, 18,  8, 2, 2, {1, 1}, {1, 1}},               // no groups, and many tiles
};

const std::vector<ConvShape> network_shapes{
    {32,  128, 56,  56,  128, 3,  3, {1, 1}, {1, 1},  {1, 1}, 32},  // each block takes many tiles
    {16,  256, 56,  56,  256, 3,  3, {2, 2}, {1, 1},  {1, 1}, 32},
    {31,  512, 14,  14,  512, 3,  3, {1, 1}, {2, 2},  {2, 2}, 32},
    {33, 1024,  7,   7, 1024, 3,  3, {1, 1}, {1, 1},  {1, 1}, 32},
    { 8,  168, 28,  27,  168, 3,  3, {1, 1}, {1, 1},  {1, 1},  3},
    { 4,   64,  1, 4000, 256, 1, 41, {1, 4}, {0, 20}, {1, 1}, 16},
    { 8,   16, 160, 160,  32, 3,  3, {2, 2}, {1, 1}},
};
// clang-format on

/// Half have three rows, for which a lane may take two pixels.
ConvShape random_shape(Seed seed) {
  RandomRange between(seed);
  ConvShape shape;
  shape.batch = between(1, 5);
  shape.groups = between(1, 3) << between(0, 2);
  shape.channels = shape.groups * (between(2, 5) << between(0, 2));
  shape.filters = shape.groups * (between(1, 5) << between(0, 3));
  shape.filter_height = between(0, 1) == 0 ? 3 : between(1, 4);
  shape.filter_width = between(1, 4);
  shape.stride = {between(1, 2), between(1, 3)};
  shape.padding = {between(0, 3), between(0, 3)};
  shape.dilation = {between(1, 2), between(1, 3)};
  shape.height = shape.dilation.h * (shape.filter_height - 1) + between(1, 20);
  shape.width = shape.dilation.w * (shape.filter_width - 1) + between(1, 20);
  return shape;
}

std::vector<ConvPlan> narrow_plans(const ConvProblem& problem) {
  return plans_named("mma narrow groups", problem);
}

}  // namespace

TEST_CASE("narrow groups are exact on small integers", "[checked]") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  const ConvShape shape = GENERATE(from_range(small_shapes));
  check_plans(narrow_plans({shape, DataType::fp16, Layout::nhwc}),
              {.small_integers = true, .with_bias = true});
  check_plans({narrow_plans({shape, DataType::bf16, Layout::nchw}).front()},
              {.small_integers = true});
}

TEST_CASE("narrow groups take tf32, and pointers that are off by one element", "[checked]") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  const ConvShape shape = GENERATE(from_range(small_shapes));
  check_plans({narrow_plans({shape, DataType::tf32, Layout::nhwc}).front()}, {.with_bias = true});
  check_plans({narrow_plans({shape, DataType::fp16, Layout::nhwc}).front()},
              {.with_bias = true, .misalignment = 1, .with_residual = true});
}

TEST_CASE("narrow groups have every epilogue") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  const Activation activation = GENERATE(from_range(all_activations));
  const bool with_residual = GENERATE(false, true);
  for (const Layout layout : all_layouts) {
    check_plans({narrow_plans({small_shapes[1], DataType::fp16, layout}).front()},
                {.with_bias = true, .with_residual = with_residual, .activation = activation});
  }
}

TEST_CASE("a block of narrow groups takes many tiles, and a lane two pixels", "[racecheck]") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  const int channels = GENERATE(4, 16, 32);
  const int batch = 2 * current_device_properties().multiProcessorCount;
  const ConvShape shape{batch, 32, 31, 30, 32, 3, 1, {1, 1}, {1, 0}, {1, 1}, 32 / channels};
  const std::vector<ConvPlan> plans = narrow_plans({shape, DataType::fp16, Layout::nhwc});
  const auto plan = std::find_if(plans.begin(), plans.end(), [](const ConvPlan& candidate) {
    return candidate.kernel_name().ends_with("paired persistent");
  });
  REQUIRE(plan != plans.end());
  check_plans({*plan}, {.small_integers = true, .with_bias = true});
}

TEST_CASE("an Inf stays an Inf, and in its own group, where groups share a product") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  const ConvShape shape = GENERATE(small_shapes[0], small_shapes[5], small_shapes[6]);
  const ConvProblem problem{shape, DataType::fp16, GENERATE(Layout::nhwc, Layout::nchw)};
  std::vector<float> input(shape.input_size());
  std::vector<float> weights(shape.weight_size());
  for (std::size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i % 7) - 3;
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<float>(i % 4) - 1.5F;
  input[shape.width / 2] = INFINITY;
  input[input.size() - 3] = NAN;
  const std::vector<Expected> reference = reference::conv(shape, input, weights);

  ConvTrial trial(problem, input, weights, {});
  run_plan(narrow_plans(problem).front(), trial);
  const std::vector<float> output = trial.download_output();
  int infinities = 0;
  for (std::size_t i = 0; i < output.size(); ++i) {
    CAPTURE(label(problem), i, output[i], reference[i].value);
    REQUIRE(
        (std::isnan(reference[i].value) ? std::isnan(output[i]) : output[i] == reference[i].value));
    infinities += std::isinf(output[i]) ? 1 : 0;
  }
  CHECK(infinities > 0);
}

TEST_CASE("narrow groups in every type and layout", "[full]") {
  if (!can_run_or_warn(MainLoop::mma)) return;
  std::vector<ConvShape> shapes = small_shapes;
  for (Seed seed = 0; seed < 24; ++seed) shapes.push_back(random_shape(seed));
  if (on_gpu) shapes.insert(shapes.end(), network_shapes.begin(), network_shapes.end());
  for (const ConvShape& shape : shapes) {
    for (const ConvProblem& problem : all_forms(shape)) {
      if (problem.type == DataType::fp32) continue;
      const std::vector<ConvPlan> plans = narrow_plans(problem);
      check_plans(plans, {.with_bias = true});
      check_plans(plans, {.with_residual = true, .activation = Activation::silu});
    }
  }
}
