// What conv.hpp promises besides the right result.
#include <algorithm>
#include <cmath>
#include <future>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/backend.hpp"
#include "common/reference/conv.hpp"
#include "common/stream.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;
using Catch::Matchers::ContainsSubstring;

namespace {

// A race shows only when many blocks run at once, which a GPU has the speed for.
constexpr int busy_batch = on_gpu ? 96 : 1;
constexpr int filters = on_gpu ? 64 : 8;
constexpr ConvShape aligned{busy_batch, 64, 8, 8, filters, 2, 1};
constexpr ConvShape few_channels{busy_batch, 3, 8, 8, filters, 3, 3};

/// One problem for each path: fast, with a workspace, for few channels, and split.
const std::vector<ConvProblem> typical_problems{
    {aligned, DataType::fp16, Layout::nhwc},
    {aligned, DataType::bf16, Layout::nchw},
    {few_channels, DataType::fp16, Layout::nhwc},
    {aligned, DataType::fp32, Layout::nchw},
};

std::vector<ConvPlan> typical_plans() {
  std::vector<ConvPlan> plans;
  for (const ConvProblem& problem : typical_problems) {
    for (ConvPlan& plan : on_gpu ? every_plan(problem) : leading_plans(problem)) {
      plans.push_back(std::move(plan));
    }
  }
  return plans;
}

}  // namespace

TEST_CASE("a plan gives the same bits when it is run again, and when a graph replays it") {
  const Owned<cudaStream_t> stream = make_stream();
  for (const ConvPlan& plan : typical_plans()) {
    INFO(label(plan));
    ConvTrial trial(plan.problem(), {.with_bias = true});
    const Workspace workspace(plan.workspace_bytes());
    const auto graph = capture_graph(  // before any run, so that it may be the kernel's first use
        stream.get(), [&] { plan.run(trial.tensors(), workspace.data(), stream.get()); });
    CHECK(std::isnan(trial.download_output().front()));  // nothing escaped the capture

    run_plan(plan, trial);
    check_passed(trial.verify(plan.error_bound()), plan);
    const std::vector<float> first = trial.download_output();
    run_plan(plan, trial, stream.get());
    CHECK(have_same_bits(trial.download_output(), first));

    for (int replay = 0; replay < 2; ++replay) {  // the second finds a used workspace
      trial.clear_output();
      CUDA_CHECK(cudaGraphLaunch(graph.get(), stream.get()));
      CHECK(have_same_bits(trial.download_output(), first));
    }
  }
}

TEST_CASE("many host threads can run one plan") {
  constexpr int threads = on_gpu ? 8 : 3;
  constexpr int runs = on_gpu ? 10 : 1;
  for (const ConvPlan& plan : typical_plans()) {
    std::vector<std::future<Verdict>> verdicts;
    verdicts.reserve(threads);
    for (Seed seed = 0; seed < threads; ++seed) {
      verdicts.push_back(std::async(std::launch::async, [&plan, seed] {
        const ConvTrial trial(plan.problem(), {.seed = seed});
        const Workspace workspace(plan.workspace_bytes());
        const Owned<cudaStream_t> stream = make_stream();
        for (int run = 0; run < runs; ++run) {
          plan.run(trial.tensors(), workspace.data(), stream.get());
        }
        return trial.verify(plan.error_bound());
      }));
    }
    for (Seed seed = 0; seed < threads; ++seed) check_passed(verdicts[seed].get(), plan, seed);
  }
}

TEST_CASE("a plan can read what the one before it in the stream wrote, and reuse its workspace") {
  const Owned<cudaStream_t> stream = make_stream();
  for (const ConvPlan& first : typical_plans()) {
    INFO("after " << label(first));
    ConvTrial first_trial(first.problem(), {});
    run_plan(first, first_trial);

    const auto& [shape, type, layout] = first.problem();
    const ConvProblem next{
        {shape.batch, shape.filters, shape.out_height(), shape.out_width(), 16, 1, 2},
        type,
        layout};
    const ConvPlan second(next, {.algorithm = "implicit_gemm", .main_loop = first.main_loop()});
    const ConvTrial second_trial(next, first_trial.download_output(),
                                 random_stored(next.shape.weight_size(), 2, type), {});
    ConvTensors chained = second_trial.tensors();
    chained.input = first_trial.tensors().output;

    first_trial.clear_output();
    const Workspace workspace(std::max(first.workspace_bytes(), second.workspace_bytes()));
    first.run(first_trial.tensors(), workspace.data(), stream.get());
    second.run(chained, workspace.data(), stream.get());
    check_passed(second_trial.verify(second.error_bound()), second);
  }
}

TEST_CASE("an Inf or a NaN in the input reaches the outputs that read it, and no others") {
  // Each has channels or taps that a kernel pads with zero weights, and 0 × Inf is NaN.
  const ConvShape shape = GENERATE(ConvShape{1, 24, 6, 7, 8, 2, 1},  //
                                   ConvShape{1, 3, 6, 7, 8, 3, 3, {1, 1}, {1, 1}},
                                   ConvShape{1, 3, 6, 7, 8, 3, 3, {1, 2}, {1, 1}},
                                   ConvShape{1, 16, 6, 7, 16, 1, 2, {1, 1}, {0, 0}, {1, 1}, 2});
  const auto [type, layout] = GENERATE(table<DataType, Layout>({{DataType::fp16, Layout::nhwc},
                                                                {DataType::tf32, Layout::nchw},
                                                                {DataType::fp32, Layout::nhwc}}));
  std::vector<float> input = random_stored(shape.input_size(), 1, type);
  input.front() = NAN;  // what a kernel might read in place of padding
  input[2 * shape.width + 3] = INFINITY;
  input[input.size() - 3] = -INFINITY;
  const std::vector<float> weights = random_stored(shape.weight_size(), 2, type);
  const std::vector<Expected> reference = reference::conv(shape, input, weights);

  ConvTrial trial({shape, type, layout}, input, weights, {});
  for (const ConvPlan& plan : every_plan({shape, type, layout})) {
    if (!plan.algorithm().is_exact) continue;  // a transform spreads it over its tile
    run_plan(plan, trial);
    check_not_spread(trial.download_output(), reference, plan);
  }
}

TEST_CASE("in fp32 an Inf stays an Inf of the right sign, whichever operand brings it") {
  const int channels = GENERATE(3, 8);
  const ConvProblem problem{{1, channels, 4, 4, 8, 1, 2}, DataType::fp32, Layout::nhwc};
  std::vector<float> input = random_vector(problem.shape.input_size(), 1);
  std::vector<float> weights = random_vector(problem.shape.weight_size(), 2);
  input[0] = input[9] = INFINITY;
  weights[0] = -INFINITY;
  input[5] = weights[weights.size() / 2] = 1;  // whose low half is zero
  const std::vector<Expected> reference = reference::conv(problem.shape, input, weights);

  ConvTrial trial(problem, input, weights, {});
  for (const ConvPlan& plan : ConvPlan::all(problem, {.contain_non_finite = true})) {
    INFO(label(plan));
    run_plan(plan, trial);
    const std::vector<float> output = trial.download_output();
    for (std::size_t i = 0; i < output.size(); ++i) {
      if (std::isinf(reference[i].value)) REQUIRE(output[i] == reference[i].value);
    }
  }
}

TEST_CASE("fp32 keeps its accuracy for very small and very large numbers") {
  const auto [input_scale, weight_scale] = GENERATE(
      table<float, float>({{1e-15F, 1e-15F}, {1e15F, 1e15F}, {1e-30F, 1e30F}, {1e30F, 1e-30F}}));
  CAPTURE(input_scale, weight_scale);
  const ConvProblem problem{{1, 8, 8, 8, 8, 3, 3}, DataType::fp32, Layout::nhwc};
  ConvTrial trial(problem, random_stored(problem.shape.input_size(), 1, problem.type, input_scale),
                  random_stored(problem.shape.weight_size(), 2, problem.type, weight_scale), {});
  for (const ConvPlan& plan : every_plan(problem)) {
    run_plan(plan, trial);
    check_passed(trial.verify(plan.error_bound()), plan);
  }
}

TEST_CASE("an empty batch touches no memory") {
  for (const ConvProblem& problem : all_forms({0, GENERATE(3, 64), 8, 8, 8, 3, 3})) {
    for (const ConvPlan& plan : every_plan(problem)) {
      INFO(label(plan));
      CHECK_NOTHROW(plan.run({}, nullptr));
      REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    }
  }
}

TEST_CASE("there is always a plan that needs no workspace") {
  for (const ConvProblem& problem : all_forms({1, GENERATE(3, 10, 64), 5, 5, 8, 2, 1})) {
    INFO(label(problem));
    for (const ConvPlan& plan : ConvPlan::all(problem, {.workspace_limit = 0})) {
      CHECK(plan.workspace_bytes() == 0);
    }
    check_plans({ConvPlan(problem, {.workspace_limit = 0})});
  }
}

TEST_CASE("a request that cannot be met is refused with its reason") {
  const ConvProblem problem{aligned};
  CHECK_THROWS_AS(ConvPlan(problem, {.algorithm = "strassen"}), BadInput);
  CHECK_THROWS_WITH(ConvPlan(problem, {.algorithm = "strassen"}), ContainsSubstring("strassen"));
  const ConvOptions direct_on_tensor_cores{.algorithm = "direct", .main_loop = MainLoop::mma};
  CHECK_THROWS_AS(ConvPlan(problem, direct_on_tensor_cores), Unsupported);
  CHECK_THROWS_WITH(ConvPlan(problem, direct_on_tensor_cores), ContainsSubstring("mma"));
  CHECK_THROWS_AS(ConvPlan(ConvProblem{{.height = 4, .filter_height = 5}}), BadInput);
}

TEST_CASE("find returns the plan that the measure says is fastest") {
  const ConvProblem& problem = typical_problems.front();
  std::set<std::string> measured;
  ConvPlan::find(problem, {}, [&](const ConvPlan& plan) {
    measured.insert(label(plan));
    return 1.0;
  });
  CHECK(measured.contains(label(ConvPlan(problem))));
  CHECK(measured.size() >= std::min<std::size_t>(ConvPlan::all(problem).size(), 2));
  for (const std::string& winner : measured) {
    const auto microseconds = [&](const ConvPlan& plan) { return label(plan) == winner ? 1. : 2.; };
    CHECK(label(ConvPlan::find(problem, {}, microseconds)) == winner);
  }
}

TEST_CASE("a device gets the main loops of its generation, and no later ones", "[dispatch]") {
  const int generation = current_device_properties().major;
  const ConvProblem problem{{1, 64, 6, 6, 16, 2, 1}, DataType::fp16, Layout::nhwc};
  for (const MainLoop loop : all_main_loops) {
    INFO(name_of(loop) << " on " << describe_backend());
    const bool in_hardware = loop == MainLoop::simt || (loop == MainLoop::mma && generation >= 8) ||
                             (loop == MainLoop::wgmma && generation == 9);
    const bool available = why_unavailable(loop, problem.type).empty();
    // A GPU may be running code that was compiled for an older one.
    if (!on_gpu || !in_hardware) CHECK(available == in_hardware);
    if (available) {
      const std::vector<ConvPlan> plans =
          ConvPlan::all(problem, {.main_loop = loop, .contain_non_finite = !on_gpu});
      for (const ConvPlan& plan : plans) CHECK(plan.main_loop() == loop);
      check_plans(plans);
    } else {
      CHECK_THROWS_AS(ConvPlan(problem, {.main_loop = loop}), Unsupported);
    }
  }
  check_plans({ConvPlan(problem)});
}
