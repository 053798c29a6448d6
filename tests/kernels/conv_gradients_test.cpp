// What every algorithm's dgrad and wgrad must do. conv_shapes_test.cpp has the cross product.
#include "common/reference/conv_gradients.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "common/backend.hpp"
#include "common/stream.hpp"
#include "tests/kernels/harness.hpp"
#include "tests/support/catch.hpp"

using namespace warpbook;
using namespace warpbook::test;
using Catch::Matchers::ContainsSubstring;

namespace {

using Values = std::vector<float>;

// clang-format off
//                           n   c  h  w   k  r  s  stride  padding  dilation  groups
constexpr ConvShape aligned {1, 64, 6, 5, 16, 2, 1, {2, 1}, {1, 0}};
constexpr ConvShape ragged  {2, 10, 5, 6,  6, 2, 3, {1, 2}, {0, 1},  {2, 1}, 2};
constexpr ConvShape separate{2,  8, 6, 7,  8, 3, 3, {2, 2}, {1, 1},  {1, 1}, 8};
// clang-format on

/// A problem for each main path of one pass.
std::vector<ConvProblem> typical_problems(Pass pass) {
  return {{aligned, DataType::fp16, Layout::nhwc, pass},
          {aligned, DataType::fp32, Layout::nchw, pass},
          {ragged, DataType::bf16, Layout::nchw, pass},
          {separate, DataType::fp16, Layout::nhwc, pass}};
}

ConvProblem in_pass(ConvProblem problem, Pass pass) {
  problem.pass = pass;
  return problem;
}

/// ⟨a, b⟩. The size of its terms says how far rounding may move it.
Expected inner_product(const Values& a, const Values& b) {
  REQUIRE(a.size() == b.size());
  Expected sum;
  for (std::size_t i = 0; i < a.size(); ++i) sum.add(static_cast<double>(a[i]) * b[i]);
  return sum;
}

/// ⟨conv(x, w), dy⟩ = ⟨x, dx⟩ = ⟨w, dw⟩, since all three are the sum of x · w · dy over the same
/// products. This holds the kernels to each other, and asks nothing of a reference.
void check_adjoints(const ConvProblem& forward, Seed seed) {
  CAPTURE(seed);
  const Values x = random_stored(forward.shape.input_size(), 3 * seed, forward.type);
  const Values w = random_stored(forward.shape.weight_size(), 3 * seed + 1, forward.type);
  const Values dy = random_stored(forward.shape.output_size(), 3 * seed + 2, forward.type);
  const auto result_of = [](const ConvPlan& plan, const Values& input, const Values& weights) {
    ConvTrial trial(plan.problem(), input, weights, {});
    run_plan(plan, trial);
    return trial.download_output();
  };
  const Expected by_y =
      inner_product(result_of(ConvPlan(forward, {.contain_non_finite = true}), x, w), dy);

  for (const Pass pass : gradient_passes) {
    for (const ConvPlan& plan : leading_plans(in_pass(forward, pass))) {
      const Expected by_gradient = pass == Pass::dgrad ? inner_product(x, result_of(plan, dy, w))
                                                       : inner_product(w, result_of(plan, x, dy));
      constexpr double deviations = 5;  // the terms' errors are independent, and each in the bound
      const double spread = std::sqrt(by_y.squared_terms + by_gradient.squared_terms);
      INFO(label(plan));
      CHECK(std::abs(by_gradient.value - by_y.value) <= deviations * plan.error_bound() * spread);
    }
  }
}

}  // namespace

TEST_CASE("a problem still unpacks into its shape, type and layout") {
  ConvProblem problem{ragged, DataType::bf16, Layout::nhwc, Pass::wgrad};
  auto [shape, type, layout] = problem;
  STATIC_REQUIRE(std::is_same_v<decltype(shape), ConvShape>);
  CHECK(ConvProblem{shape, type, layout, Pass::wgrad} == problem);
  CHECK(ConvProblem{shape, type, layout}.pass == Pass::forward);

  auto& [same_shape, same_type, same_layout] = problem;
  same_type = DataType::fp16;
  CHECK(problem.type == DataType::fp16);
  CHECK(type == DataType::bf16);
}

TEST_CASE("every plan of a gradient is exact on small integers") {
  for (const Pass pass : gradient_passes) {
    for (const ConvProblem& problem : typical_problems(pass)) {
      check_plans(every_plan(problem), {.small_integers = true});
    }
  }
}

TEST_CASE("the three passes are each other's adjoints") {
  constexpr int most_channels = 3;
  for (Seed seed = 0; seed < 2 * all_data_types.size(); ++seed) {
    check_adjoints(all_forms(random_layer(seed, most_channels, most_channels)).at(seed), seed);
  }
}

TEST_CASE("the three passes are each other's adjoints on many shapes", "[full]") {
  for (Seed seed = 100; seed < (on_gpu ? 300 : 116); ++seed) {
    const std::vector<ConvProblem> forms = all_forms(random_layer(seed));
    check_adjoints(forms[seed % forms.size()], seed);
  }
}

TEST_CASE("dgrad writes the pixels that no tap reaches, and gives them their bias") {
  const ConvShape sparse{1, 8, 8, 7, 8, 1, 2, {3, 4}};  // the last row and column are left over
  const std::vector<ConvPlan> plans =
      leading_plans({sparse, DataType::fp16, GENERATE(Layout::nchw, Layout::nhwc), Pass::dgrad});
  check_plans(plans);
  check_plans(plans, {.with_bias = true, .with_residual = true, .activation = Activation::relu});
}

TEST_CASE("an empty batch has no dx, and a dw of zeros") {
  const ConvShape empty{0, 16, 8, 8, 16, 3, 3, {1, 1}, {1, 1}, {1, 1}, GENERATE(1, 16)};
  for (const ConvProblem& problem : all_forms(empty, Pass::dgrad)) {
    for (const ConvPlan& plan : every_plan(problem)) CHECK_NOTHROW(plan.run({}, nullptr));
  }
  for (const ConvProblem& problem : all_forms(empty, Pass::wgrad)) {
    ConvTrial trial(problem, {.misalignment = 1});
    for (const ConvPlan& plan : every_plan(problem)) {
      INFO(label(plan));
      run_plan(plan, trial);
      CHECK(trial.download_output() == Values(empty.weight_size(), 0));
    }
  }
}

TEST_CASE("wgrad refuses a bias, a residual and an activation, and writes nothing") {
  const ConvPlan plan({ragged, DataType::fp32, Layout::nchw, Pass::wgrad});
  const Workspace workspace(plan.workspace_bytes());
  for (const RandomOperands& operands : {RandomOperands{.with_bias = true},
                                         {.with_residual = true},
                                         {.activation = Activation::relu}}) {
    const ConvTrial trial(plan.problem(), operands);
    CHECK_THROWS_AS(plan.run(trial.tensors(), workspace.data()), BadInput);
    CHECK_THROWS_WITH(plan.run(trial.tensors(), workspace.data()), ContainsSubstring("no bias"));
    CHECK(std::isnan(trial.download_output().front()));
  }
}

TEST_CASE("a gradient can be captured behind the pass that makes its dy, and keeps its bits") {
  const Owned<cudaStream_t> stream = make_stream();
  for (ConvProblem problem : typical_problems(Pass::forward)) {
    if (on_gpu) problem.shape.batch = 384;  // a race shows only when many blocks run at once
    const ConvPlan forward(problem);
    const Values x = random_stored(problem.shape.input_size(), 1, problem.type);
    const Values w = random_stored(problem.shape.weight_size(), 2, problem.type);
    ConvTrial layer(problem, x, w, {});
    run_plan(forward, layer);
    const Values dy = layer.download_output();

    for (const Pass pass : gradient_passes) {
      const ConvProblem gradient = in_pass(problem, pass);
      const bool is_dgrad = pass == Pass::dgrad;
      ConvTrial trial(gradient, is_dgrad ? dy : x, is_dgrad ? w : dy, {});
      ConvTensors chained = trial.tensors();
      (is_dgrad ? chained.input : chained.weights) = layer.tensors().output;

      for (const ConvPlan& plan : on_gpu ? every_plan(gradient) : leading_plans(gradient)) {
        INFO(label(plan));
        const Workspace shared(std::max(forward.workspace_bytes(), plan.workspace_bytes()));
        trial.clear_output();
        const auto graph = capture_graph(stream.get(), [&] {
          forward.run(layer.tensors(), shared.data(), stream.get());
          plan.run(chained, shared.data(), stream.get());
        });
        CHECK(std::isnan(trial.download_output().front()));  // nothing escaped the capture

        run_plan(plan, trial);
        check_passed(trial.verify(plan.error_bound()), plan);
        const Values first = trial.download_output();
        for (int replay = 0; replay < (on_gpu ? 3 : 1); ++replay) {
          layer.clear_output();
          trial.clear_output();
          CUDA_CHECK(cudaGraphLaunch(graph.get(), stream.get()));
          CHECK(have_same_bits(trial.download_output(), first));
        }
      }
    }
  }
}

TEST_CASE("an Inf or a NaN reaches the elements of a gradient that read it, and no others") {
  for (const Pass pass : gradient_passes) {
    for (const ConvProblem& problem : typical_problems(pass)) {
      Values input = random_stored(problem.input().size(), 1, problem.type);
      input.front() = NAN;  // what a kernel might read in place of padding
      input[input.size() - 2] = INFINITY;
      const Values weights = random_stored(problem.weights().size(), 2, problem.type);
      const std::vector<Expected> reference = pass == Pass::dgrad
                                                  ? reference::dgrad(problem.shape, input, weights)
                                                  : reference::wgrad(problem.shape, input, weights);
      ConvTrial trial(problem, input, weights, {});
      for (const ConvPlan& plan : on_gpu ? every_plan(problem) : leading_plans(problem)) {
        if (!plan.algorithm().is_exact) continue;
        run_plan(plan, trial);
        check_not_spread(trial.download_output(), reference, plan);
      }
    }
  }
}

TEST_CASE("a gradient always has a plan that needs no workspace") {
  for (const Pass pass : gradient_passes) {
    for (const ConvProblem& problem : typical_problems(pass)) {
      const ConvPlan plan(problem, {.workspace_limit = 0});
      CHECK(plan.workspace_bytes() == 0);
      check_plans({plan}, {.misalignment = 1});
    }
  }
}

TEST_CASE("wgrad stays within its bound over a sum of 300,000 products", "[full]") {
  for (const ConvProblem& problem : all_forms({3, 16, 320, 320, 16, 1, 1}, Pass::wgrad)) {
    check_plans(on_gpu ? every_plan(problem) : std::vector{ConvPlan(problem)});
  }
}
