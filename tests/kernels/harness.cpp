#include "tests/kernels/harness.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "common/backend.hpp"
#include "common/trial/trial_tensor.hpp"
#include "tests/support/catch.hpp"

namespace warpbook::test {
namespace {

constexpr std::size_t canary_bytes = 4096;
constexpr unsigned char canary_value = 0xA5;

/// An FFT's plans are named "SIZE by PRODUCT". Each size and each product need only turn up once.
void drop_repeats(std::vector<ConvPlan>& plans) {
  std::set<std::string> seen;
  std::erase_if(plans, [&](const ConvPlan& plan) {
    const std::string& name = plan.kernel_name();
    const std::size_t middle = std::min(name.find(" by "), name.size());
    const bool has_new_size = seen.insert(name.substr(0, middle)).second;
    const bool has_new_product = seen.insert(name.substr(middle)).second;
    return !has_new_size && !has_new_product;
  });
}

/// A transform makes up to thousands of products, and the CPU back end would have to simulate a
/// whole tile for each. So there it keeps one plan without tiles, if it has a small one.
void keep_affordable(std::vector<ConvPlan>& plans) {
  constexpr std::size_t most_bytes = 5 << 20;
  if (plans.front().algorithm().is_exact) return;
  if (on_gpu) return drop_repeats(plans);
  std::erase_if(plans, [](const ConvPlan& plan) {
    return !plan.kernel_name().ends_with("thin") || plan.workspace_bytes() > most_bytes;
  });
  if (plans.size() > 1) plans.erase(plans.begin() + 1, plans.end());
}

}  // namespace

Workspace::Workspace(std::size_t bytes)
    : bytes_(bytes), memory_(bytes == 0 ? 0 : bytes + canary_bytes) {
  if (bytes == 0) return;
  CUDA_CHECK(cudaMemset(memory_.data() + bytes, canary_value, canary_bytes));
  CUDA_CHECK(cudaStreamSynchronize(nullptr));
}

bool Workspace::canary_is_intact() const {
  if (bytes_ == 0) return true;
  std::array<unsigned char, canary_bytes> canary{};
  CUDA_CHECK(
      cudaMemcpy(canary.data(), memory_.data() + bytes_, canary_bytes, cudaMemcpyDeviceToHost));
  return std::count(canary.begin(), canary.end(), canary_value) == std::ssize(canary);
}

ConvShape random_layer(Seed seed, int most_channels, int most_filters) {
  RandomRange between(seed);
  const auto rarely_above = [&](int usual, int most) {
    return between(0, 2) == 0 ? between(usual, most) : usual;
  };
  const int multiple = between(0, 1) == 0 ? 1 : 8;
  ConvShape shape;
  shape.groups = rarely_above(1, 3);
  shape.batch = between(1, 3);
  shape.channels = shape.groups * multiple * between(1, most_channels);
  shape.filters = shape.groups * multiple * between(1, most_filters);
  shape.filter_height = between(1, 4);
  shape.filter_width = between(1, 4);
  shape.stride = {rarely_above(1, 9), rarely_above(1, 9)};
  shape.padding = {between(0, 3), between(0, 3)};
  shape.dilation = {rarely_above(1, 4), rarely_above(1, 4)};
  shape.height = shape.dilation.h * (shape.filter_height - 1) + between(1, 14);
  shape.width = shape.dilation.w * (shape.filter_width - 1) + between(1, 14);
  return shape;
}

bool have_same_bits(const std::vector<float>& a, const std::vector<float>& b) {
  const void* bytes = a.data();
  return a.size() == b.size() && std::memcmp(bytes, b.data(), a.size() * sizeof(float)) == 0;
}

std::vector<float> random_stored(std::int64_t size, Seed seed, DataType type, float scale) {
  std::vector<float> values = random_vector(size, seed);
  for (float& value : values) value = rounded_to(type, value * scale);
  return values;
}

bool can_run_or_warn(MainLoop loop) {
  const std::string reason = why_unavailable(loop, DataType::fp16);
  if (!reason.empty()) WARN("not run: " << reason);
  return reason.empty();
}

std::vector<ConvPlan> plans_named(const std::string& part, const ConvProblem& problem) {
  std::vector<ConvPlan> plans = ConvPlan::all(problem, {.algorithm = "implicit_gemm"});
  std::erase_if(plans, [&](const ConvPlan& plan) {
    return plan.kernel_name().find(part) == std::string::npos;
  });
  INFO(part << " for " << label(problem));
  REQUIRE_FALSE(plans.empty());
  return plans;
}

std::string label(const ConvProblem& problem) {
  return describe(problem.shape) + ", " + std::string(name_of(problem.pass)) + " " +
         std::string(name_of(problem.type)) + " " + std::string(name_of(problem.layout));
}

std::string label(const ConvPlan& plan) {
  return std::string(plan.algorithm().name) + " (" + plan.kernel_name() + ") on " +
         label(plan.problem());
}

std::vector<ConvProblem> all_forms(const ConvShape& shape, Pass pass) {
  std::vector<ConvProblem> problems;
  for (const DataType type : all_data_types) {
    for (const Layout layout : all_layouts) problems.push_back({shape, type, layout, pass});
  }
  return problems;
}

std::vector<ConvPlan> every_plan(const ConvProblem& problem) {
  INFO(label(problem));
  std::vector<ConvPlan> plans;
  for (const ConvAlgorithm& algorithm : conv_algorithms()) {
    const ConvOptions options{.algorithm = std::string(algorithm.name)};
    if (algorithm.why_unsupported(problem).empty()) {
      std::vector<ConvPlan> its_plans = ConvPlan::all(problem, options);
      keep_affordable(its_plans);
      plans.insert(plans.end(), its_plans.begin(), its_plans.end());
    } else {
      CHECK_THROWS_AS(ConvPlan(problem, options), Unsupported);
    }
  }
  REQUIRE_FALSE(plans.empty());
  return plans;
}

std::vector<ConvPlan> leading_plans(const ConvProblem& problem) {
  std::set<std::pair<std::string_view, MainLoop>> seen;
  std::vector<ConvPlan> leaders;
  for (const ConvPlan& plan : every_plan(problem)) {
    if (seen.emplace(plan.algorithm().name, plan.main_loop()).second) leaders.push_back(plan);
  }
  return leaders;
}

void run_plan(const ConvPlan& plan, ConvTrial& trial, cudaStream_t stream) {
  INFO(label(plan));
  trial.clear_output();
  const Workspace workspace(plan.workspace_bytes());
  REQUIRE_NOTHROW(plan.run(trial.tensors(), workspace.data(), stream));
  REQUIRE_NOTHROW(CUDA_CHECK(cudaStreamSynchronize(stream)));
  CHECK(workspace.canary_is_intact());
}

void check_passed(const Verdict& verdict, const ConvPlan& plan, Seed seed) {
  INFO(label(plan) << "\n" << describe(verdict, seed));
  CHECK(verdict.passed);
}

void check_plans(const std::vector<ConvPlan>& plans, const RandomOperands& operands,
                 cudaStream_t stream) {
  REQUIRE_FALSE(plans.empty());
  CAPTURE(operands.small_integers, operands.with_bias, operands.misalignment);
  ConvTrial trial(plans.front().problem(), operands);
  for (const ConvPlan& plan : plans) {
    run_plan(plan, trial, stream);
    const bool exact = operands.small_integers && plan.algorithm().is_exact;
    check_passed(exact ? trial.verify_exact() : trial.verify(plan.error_bound()), plan,
                 operands.seed);
  }
}

void check_not_spread(std::vector<float> output, std::vector<Expected> reference,
                      const ConvPlan& plan) {
  std::vector<std::size_t> reached;
  std::vector<std::size_t> readers;
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (!std::isfinite(output[i])) reached.push_back(i);
    if (std::isfinite(reference[i].value)) continue;
    readers.push_back(i);
    output[i] = 0;
    reference[i] = {};
  }
  INFO(label(plan));
  REQUIRE_FALSE(readers.empty());
  CHECK(reached == readers);
  check_passed(verify(output, reference, plan.error_bound()), plan);
}

}  // namespace warpbook::test
