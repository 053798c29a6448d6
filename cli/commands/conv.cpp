#include "cli/commands/conv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string_view>
#include <vector>

#include "cli/byte_size.hpp"
#include "cli/conv_bias_gradient.hpp"
#include "cli/conv_diagnosis.hpp"
#include "cli/conv_task.hpp"
#include "cli/plan_timing.hpp"
#include "common/backend.hpp"
#include "common/io/count_of.hpp"
#include "kernels/tuning/find.hpp"

namespace warpbook::cli {
namespace {

/// Most of the free memory: the driver rounds allocations up, and loads kernels as they first run.
std::size_t room_for_workspace() {
  std::size_t free = 0;
  std::size_t total = 0;
  CUDA_CHECK(cudaMemGetInfo(&free, &total));
  constexpr std::size_t reserve = std::size_t{64} << 20;
  return free - std::min(free, reserve);
}

void show(std::string_view label, const std::string& text) {
  fmt::print("{:<10} {}\n", label, text);
  std::fflush(stdout);  // the next line may be long in coming
}

struct Choice {
  ConvPlan plan;
  std::string origin;  // how it was come by, if not from the cost model
  std::string why_not_saved;
};

Choice choose_plan(const ConvRequest& request, const ConvProblem& problem,
                   const ConvOptions& options, const ConvTrial& trial) {
  if (!request.find && !request.retune) return {ConvPlan(problem, options)};
  const FoundPlan found = find_plan(problem, options, TuningCache(), trial.tensors(),
                                    request.retune ? Measure::afresh : Measure::unless_remembered);
  return {found.plan,
          found.was_remembered ? ", remembered as the fastest; --retune measures afresh"
                               : ", the fastest measured",
          found.why_not_saved};
}

ConvOptions options_from_flags(const ConvRequest& request, DataType type) {
  ConvOptions options{.algorithm = request.algorithm,
                      .workspace_limit = parse_workspace_limit(request.workspace_limit),
                      .contain_non_finite = request.contain_non_finite};
  // The cost model is a GPU's. Simulating three tensor-core products takes far longer than one sum.
  if (!on_gpu && type == DataType::fp32 && request.algorithm == "auto") {
    options.main_loop = MainLoop::simt;
  }
  return options;
}

/// Free memory varies from run to run, and options are part of a winner's key in the cache. So it
/// becomes the limit only when it has to.
Choice choose_plan_that_fits(const ConvRequest& request, const ConvProblem& problem,
                             ConvOptions options, const ConvTrial& trial) {
  const std::size_t room = room_for_workspace();  // now that the tensors have their share
  if (ConvPlan(problem, options).workspace_bytes() <= room) {
    Choice choice = choose_plan(request, problem, options, trial);
    if (choice.plan.workspace_bytes() <= room) return choice;
  }
  options.workspace_limit = room;
  return choose_plan(request, problem, options, trial);
}

void save(const Array& result, const OutputFile& output) {
  output.write(result);
  show("wrote", output.path().string());
  if (!output.is_png()) return;
  constexpr float half_a_level = 0.5F / 255;  // less than this would be rounded away anyway
  const auto clipped = std::count_if(result.values.begin(), result.values.end(), [](float value) {
    return value < -half_a_level || value > 1 + half_a_level;
  });
  if (clipped == 0) return;
  show("note", fmt::format("{} of {} values were clipped to [0, 1]; .npy would keep them", clipped,
                           result.values.size()));
}

/// --output, and then --grad-bias if it was given.
std::vector<OutputFile> open_outputs(const ConvRequest& request) {
  std::vector<OutputFile> outputs{OutputFile(request.output)};
  if (!request.grad_bias) return outputs;
  outputs.emplace_back(*request.grad_bias, "--grad-bias");
  if (outputs[1].is_png()) throw BadInput("--grad-bias is a list of numbers; it must end in .npy");
  if (outputs[1].is_same_as(outputs[0])) throw BadInput("--grad-bias and --output are one file");
  return outputs;
}

void show_problem(const ConvTask& task, bool is_transposed) {
  const auto& [shape, type, layout] = task.problem;
  const std::string form = fmt::format("{}, {}", name_of(type), name_of(layout));
  if (task.problem.pass == Pass::forward) return show("problem", describe(shape) + ", " + form);
  show("problem",
       fmt::format("{} of {}, {}", is_transposed ? "the transpose" : name_of(task.problem.pass),
                   describe(shape), form));
  show("output", describe_extents(task.result_shape()));
}

/// Where the data explains an Inf or a NaN, "inf should be inf" would only hide the explanation.
void show_verdict(std::string_view label, const Verdict& verdict, const Array& result,
                  const std::string& cause) {
  if (cause.empty()) return show(label, describe(verdict));
  const auto is_lost = [](float value) { return !std::isfinite(value); };
  if (const auto lost = std::ranges::count_if(result.values, is_lost); lost > 0) {
    show(label, fmt::format("FAIL  not verified: Inf or NaN in {} of {}", lost,
                            count_of(std::ssize(result.values), "value")));
  } else {
    show(label, std::isfinite(verdict.error) ? describe(verdict)
                                             : "FAIL  not verified: Inf or NaN in the reference");
  }
  show("cause", cause);
}

/// Returns whether it is right.
bool add_bias_gradient(const ConvTask& task, const ConvTrial& trial, const OutputFile& output) {
  const auto [sums, verdict] =
      verified_bias_gradient(task.problem, task.operands.weights, trial.tensors().weights);
  show_verdict(
      "grad bias", verdict, sums,
      verdict.passed ? "" : cause_in_grad_output(task.operands, sums.values, task.problem));
  save(sums, output);
  return verdict.passed;
}

}  // namespace

ExitStatus conv(const ConvRequest& request) {
  const std::vector<OutputFile> outputs = open_outputs(request);
  const ConvTask task = read_task(request, outputs);
  const auto& [problem, activation, operands] = task;
  const ConvOptions options = options_from_flags(request, problem.type);

  ConvPlan::all(problem, options);  // a refusal comes before anything is printed or allocated
  show("back end", describe_backend());
  for (const std::string& note : operands.notes) show("note", note);
  show_problem(task, request.transposed);

  ConvTrial trial(problem, operands.input.values, operands.weights.values, operands.bias.values,
                  operands.residual.values, activation);
  const auto [plan, origin, why_not_saved] =
      choose_plan_that_fits(request, problem, options, trial);
  show("algorithm", fmt::format("{} ({}){}", plan.algorithm().name, plan.kernel_name(), origin));
  if (!why_not_saved.empty()) show("note", "the winner is not saved: " + why_not_saved);
  show("time", describe_time(run_timed(plan, trial)) + timing_caveat);

  const Verdict verdict = trial.verify(plan.error_bound());
  const Array result{task.result_shape(), trial.download_output()};
  show_verdict("result", verdict, result,
               verdict.passed ? "" : cause_in_data(operands, result.values, plan));
  save(result, outputs[0]);  // even a wrong result, for the user to look into
  const bool is_bias_right = !request.grad_bias || add_bias_gradient(task, trial, outputs[1]);
  return verdict.passed && is_bias_right ? ExitStatus::success : ExitStatus::wrong_result;
}

}  // namespace warpbook::cli
