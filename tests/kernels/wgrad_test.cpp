// The weights' gradient by implicit GEMM.
#include <cmath>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr RandomOperands integers{.small_integers = true};

// clang-format off
//                                 n    c   h   w    k  r  s  stride  padding dilation groups
constexpr ConvShape plain         {2,  16,  9, 10,  24, 3, 3, {1, 1}, {1, 1}};
constexpr ConvShape wide          {3, 200,  7,  7, 200, 1, 1};
constexpr ConvShape whole_squares {3,  64,  7,  7,  72, 1, 3, {1, 1}, {0, 1}};
constexpr ConvShape odd           {3,   5, 15, 12,   7, 2, 3, {2, 1}, {2, 0}, {1, 2}};
constexpr ConvShape narrow_groups {2,  18,  9,  8,  30, 2, 2, {1, 1}, {1, 0}, {1, 1}, 6};
constexpr ConvShape wide_groups   {2,  80,  9,  8,  72, 2, 1, {1, 1}, {0, 0}, {1, 1}, 2};
constexpr ConvShape sampling      {3,  12, 13, 14,   8, 1, 1, {2, 3}};
constexpr ConvShape stem          {1,   3, 35, 38,  12, 7, 7, {2, 2}, {3, 3}};
// clang-format on

ConvProblem wgrad_of(const ConvShape& shape, DataType type = DataType::fp16,
                     Layout layout = Layout::nhwc) {
  return {shape, type, layout, Pass::wgrad};
}

std::vector<ConvPlan> all_plans(const ConvProblem& problem) {
  return ConvPlan::all(problem, {.algorithm = "implicit_gemm"});
}

/// The most promising of those whose names begin with the same so many words.
std::vector<ConvPlan> one_of_each(const ConvProblem& problem, int words) {
  std::set<std::string> seen;
  std::vector<ConvPlan> plans = all_plans(problem);
  std::erase_if(plans, [&](const ConvPlan& plan) {
    const std::string name = plan.kernel_name() + std::string(words, ' ');
    std::size_t end = 0;
    for (int word = 0; word < words; ++word) end = name.find(' ', end) + 1;
    return !seen.insert(name.substr(0, end)).second;
  });
  return plans;
}

std::vector<ConvPlan> one_on_each_loop(const ConvProblem& problem) {
  return one_of_each(problem, 1);
}

void check_every_plan(const ConvShape& shape) {
  for (const ConvProblem& form : all_forms(shape)) {
    const std::vector<ConvPlan> plans = all_plans(wgrad_of(shape, form.type, form.layout));
    check_plans(plans);
    check_plans(plans, integers);
  }
}

ConvShape random_shape(RandomRange& between) {
  ConvShape shape{.batch = between(1, 4),
                  .filter_height = between(1, 4),
                  .filter_width = between(1, 5),
                  .stride = {between(1, 3), between(1, 3)},
                  .padding = {between(0, 3), between(0, 3)},
                  .dilation = {between(1, 2), between(1, 2)},
                  .groups = between(0, 1) == 0 ? 1 : between(2, 6)};
  shape.channels = shape.groups * between(1, 80 / shape.groups);
  shape.filters = shape.groups * between(1, 100 / shape.groups);
  shape.height = (shape.filter_height - 1) * shape.dilation.h + between(1, 12);
  shape.width = (shape.filter_width - 1) * shape.dilation.w + between(1, 12);
  return shape;
}

}  // namespace

TEST_CASE("wgrad launches each kind of kernel", "[wgrad][racecheck][checked]") {
  const ConvShape small{1, 8, 9, 8, 8, 1, 1};
  check_plans(all_plans(wgrad_of(small)), integers);
  check_plans(one_on_each_loop(wgrad_of({1, 3, 6, 6, 4, 2, 2}, DataType::fp32, Layout::nchw)));
  if (can_run_or_warn(MainLoop::wgmma))
    check_plans(plans_named("few channels", wgrad_of({1, 1, 16, 17, 8, 1, 1})), integers);
}

TEST_CASE("wgrad is exact on small integers with every tile", "[wgrad]") {
  check_plans(one_of_each(wgrad_of(wide), 3), integers);
  check_plans(all_plans(wgrad_of(whole_squares, DataType::bf16)), integers);
}

TEST_CASE("wgrad takes every type and layout on each loop", "[wgrad][dispatch]") {
  for (const ConvProblem& form : all_forms(odd))
    check_plans(one_on_each_loop(wgrad_of(odd, form.type, form.layout)));
}

TEST_CASE("wgrad takes groups, and strides that skip pixels", "[wgrad]") {
  for (const ConvShape& shape : {narrow_groups, wide_groups, sampling}) {
    for (const Layout layout : all_layouts)
      check_plans(one_on_each_loop(wgrad_of(shape, DataType::fp16, layout)), integers);
  }
}

TEST_CASE("wgrad of first layers", "[wgrad]") {
  if (!can_run_or_warn(MainLoop::wgmma)) return;
  const ConvShape many_tiles{5, 1, 17, 33, 8, 2, 1};
  const ConvShape many_chunks{1, 7, 17, 34, 72, 2, 5, {1, 2}, {0, 1}};
  const ConvShape dilated{1, 3, 20, 17, 8, 2, 2, {1, 1}, {0, 0}, {2, 1}};
  for (const ConvShape& shape : {stem, many_tiles, many_chunks, dilated})
    check_plans(plans_named("few channels", wgrad_of(shape)), integers);
  check_plans(plans_named("few channels", wgrad_of(stem, DataType::bf16, Layout::nchw)));
}

TEST_CASE("wgrad takes pointers that are not aligned", "[wgrad]") {
  for (const ConvShape& shape : {plain, narrow_groups})
    check_plans(one_on_each_loop(wgrad_of(shape)), {.small_integers = true, .misalignment = 1});
}

TEST_CASE("wgrad gives the same bits twice", "[wgrad]") {
  const ConvProblem problem = wgrad_of(plain, DataType::fp16);
  ConvTrial trial(problem, RandomOperands{});
  for (const ConvPlan& plan : one_of_each(problem, 3)) {
    INFO(label(plan));
    run_plan(plan, trial);
    const std::vector<float> first = trial.download_output();
    run_plan(plan, trial);
    CHECK(trial.download_output() == first);
  }
}

TEST_CASE("wgrad always has a plan that needs no workspace", "[wgrad]") {
  const ConvOptions none{.algorithm = "implicit_gemm", .workspace_limit = 0};
  for (const ConvShape& shape : {odd, narrow_groups}) {
    for (const Layout layout : all_layouts)
      check_plans(ConvPlan::all(wgrad_of(shape, DataType::fp32, layout), none));
  }
}

TEST_CASE("wgrad of an empty batch is zero", "[wgrad]") {
  for (ConvShape shape : {plain, stem}) {
    shape.batch = 0;
    check_plans(all_plans(wgrad_of(shape)), integers);
  }
}

TEST_CASE("wgrad keeps an Inf to the weights that read it", "[wgrad]") {
  // The last pixel of the first channel, which only the last tap reads.
  for (const ConvShape& shape : {ConvShape{1, 2, 18, 18, 8, 2, 2},
                                 ConvShape{1, 8, 5, 5, 8, 2, 2, {1, 1}, {0, 0}, {1, 1}, 4}}) {
    std::vector<float> x(shape.input_size(), 1);
    x[shape.height * shape.width - 1] = std::numeric_limits<float>::infinity();
    ConvTrial trial(wgrad_of(shape), x, std::vector<float>(shape.output_size(), 1), {});
    for (const ConvPlan& plan : one_of_each(wgrad_of(shape), 2)) {
      INFO(label(plan));
      run_plan(plan, trial);
      const std::vector<float> dw = trial.download_output();
      for (int i = 0; i < std::ssize(dw); ++i) {
        const bool reads_it =
            i / shape.depth() < shape.filters_per_group() && i % shape.depth() == 3;
        REQUIRE(std::isfinite(dw[i]) == !reads_it);
      }
    }
  }
}

TEST_CASE("wgrad cuts a sum that is too deep for tensor cores", "[wgrad]") {
  const ConvShape deep{64, 64, 128, 128, 64, 1, 1};
  for (const ConvPlan& plan : ConvPlan::all(wgrad_of(deep), {.workspace_limit = 0})) {
    INFO(label(plan));
    CHECK(plan.main_loop() == MainLoop::simt);
  }
}

TEST_CASE("wgrad on every plan, in every form", "[wgrad][full]") {
  for (const ConvShape& shape :
       {plain, wide, whole_squares, odd, narrow_groups, wide_groups, sampling, stem}) {
    check_every_plan(shape);
  }
}

TEST_CASE("wgrad on random shapes", "[wgrad][full]") {
  RandomRange between(7);
  for (int round = 0; round < (on_gpu ? 200 : 40); ++round) {
    const ConvShape shape = random_shape(between);
    const ConvProblem problem =
        wgrad_of(shape, all_data_types[between(0, 3)], all_layouts[between(0, 1)]);
    check_plans(all_plans(problem), {.seed = Seed(round), .small_integers = round % 2 == 0});
  }
}

TEST_CASE("wgrad meets the bounds on deep sums whose errors all lean one way", "[wgrad][full]") {
  const ConvShape shape{on_gpu ? 256 : 5, 8, 128, 128, 32, 1, 1};
  std::vector<float> x(shape.input_size());
  std::vector<float> dy(shape.output_size());
  RandomRange between(3);
  for (float& value : x) value = between(1, 1 << 20) * 0x1p-23F;  // so that fp16 can hold the sum
  for (float& value : dy) value = between(1, 1 << 20) * 0x1p-23F;
  for (const DataType type : all_data_types) {
    const ConvProblem problem = wgrad_of(shape, type);
    ConvTrial trial(problem, x, dy, {});
    std::vector<ConvPlan> plans = on_gpu ? all_plans(problem) : one_on_each_loop(problem);
    plans.emplace_back(problem, ConvOptions{.algorithm = "implicit_gemm", .workspace_limit = 0});
    for (const ConvPlan& plan : plans) {
      run_plan(plan, trial);
      check_passed(trial.verify(plan.error_bound()), plan);
    }
  }
}
