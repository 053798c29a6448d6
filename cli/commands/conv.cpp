#include "cli/commands/conv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <string_view>
#include <utility>

#include "cli/byte_size.hpp"
#include "cli/conv_diagnosis.hpp"
#include "cli/conv_operands.hpp"
#include "cli/output_file.hpp"
#include "cli/plan_timing.hpp"
#include "common/backend.hpp"
#include "common/choice.hpp"
#include "common/io/read_array.hpp"
#include "kernels/tuning/find.hpp"

namespace warpbook::cli {
namespace {

/// "N" or "H,W".
HeightWidth parse_pair(std::string_view flag, std::string_view text) {
  const auto number = [&](std::string_view digits) {
    if (digits.starts_with(' ')) digits.remove_prefix(1);
    int value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error == std::errc{} && end == digits.data() + digits.size()) return value;
    throw BadInput(fmt::format("{} is '{}'; it must be N or H,W, such as 2 or 2,1", flag, text));
  };
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return {number(text), number(text)};
  return {number(text.substr(0, comma)), number(text.substr(comma + 1))};
}

template <class Choices>
auto parse_choice(const std::string& flag, std::string text, const Choices& choices) {
  for (char& letter : text) letter = std::tolower(static_cast<unsigned char>(letter));
  return choice_named(flag, text, choices);
}

void require_forward_pass(const ConvRequest& request) {
  if (request.pass == "dgrad" || request.pass == "wgrad") {
    throw Unsupported("--pass " + request.pass + ": only the forward pass exists");
  }
  if (request.pass != "forward") {
    throw BadInput("--pass is '" + request.pass + "'; it must be forward, dgrad or wgrad");
  }
  if (request.grad_output) throw BadInput("--grad-output goes with --pass dgrad or wgrad");
}

/// Most of the free memory: the driver rounds allocations up, and loads kernels as they first run.
std::size_t room_for_workspace() {
  std::size_t free = 0;
  std::size_t total = 0;
  CUDA_CHECK(cudaMemGetInfo(&free, &total));
  constexpr std::size_t reserve = std::size_t{64} << 20;
  return free - std::min(free, reserve);
}

/// What the flags say of the problem. The files say the rest.
ConvProblem problem_from_flags(const ConvRequest& request) {
  return {.shape = {.stride = parse_pair("--stride", request.stride),
                    .padding = parse_pair("--pad", request.pad),
                    .dilation = parse_pair("--dilation", request.dilation)},
          .type = parse_choice("--dtype", request.type, all_data_types),
          .layout = parse_choice("--layout", request.layout, all_layouts)};
}

Array read_operand(const std::string& argument, const OutputFile& output) {
  const ArraySource source = locate_array(argument);
  output.require_apart_from(source.path);
  return read_array(source);
}

ConvOperands read_operands(const ConvRequest& request, const OutputFile& output) {
  Array input = read_operand(request.input, output);
  Array weights = read_operand(request.weights, output);
  std::optional<Array> bias;
  if (request.bias) bias = read_operand(*request.bias, output);
  return arrange_operands(std::move(input), std::move(weights), std::move(bias), request.groups);
}

/// Each size fits an int, since no array has more than most_elements.
void take_sizes(ConvShape& shape, const ConvOperands& operands) {
  const Extents& input = operands.input.shape;
  const Extents& weights = operands.weights.shape;
  shape.batch = static_cast<int>(input[0]);
  shape.channels = static_cast<int>(input[1]);
  shape.height = static_cast<int>(input[2]);
  shape.width = static_cast<int>(input[3]);
  shape.filters = static_cast<int>(weights[0]);
  shape.filter_height = static_cast<int>(weights[2]);
  shape.filter_width = static_cast<int>(weights[3]);
  shape.groups = operands.groups;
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

}  // namespace

ExitStatus conv(const ConvRequest& request) {
  require_forward_pass(request);
  ConvProblem problem = problem_from_flags(request);
  const Activation activation = parse_choice("--activation", request.activation, all_activations);
  const ConvOptions options = options_from_flags(request, problem.type);
  const OutputFile output(request.output);
  ConvOperands operands = read_operands(request, output);
  ConvShape& shape = problem.shape;
  take_sizes(shape, operands);
  validate(shape);
  const Extents output_shape{shape.batch, shape.filters, shape.out_height(), shape.out_width()};
  output.require_room_for(output_shape);
  if (request.residual) {
    add_residual(operands, read_operand(*request.residual, output), output_shape);
  }

  ConvPlan::all(problem, options);  // a refusal comes before anything is printed or allocated
  show("back end", describe_backend());
  for (const std::string& note : operands.notes) show("note", note);
  show("problem",
       fmt::format("{}, {}, {}", describe(shape), name_of(problem.type), name_of(problem.layout)));

  ConvTrial trial(problem, operands.input.values, operands.weights.values, operands.bias.values,
                  operands.residual.values, activation);
  const auto [plan, origin, why_not_saved] =
      choose_plan_that_fits(request, problem, options, trial);
  show("algorithm", fmt::format("{} ({}){}", plan.algorithm().name, plan.kernel_name(), origin));
  if (!why_not_saved.empty()) show("note", "the winner is not saved: " + why_not_saved);
  show("time", describe_time(run_timed(plan, trial)) + timing_caveat);

  const Verdict verdict = trial.verify(plan.error_bound());
  const Array result{output_shape, trial.download_output()};
  show("result", describe(verdict));
  if (!verdict.passed) {
    const std::string cause = cause_in_data(operands, result.values, plan);
    if (!cause.empty()) show("cause", cause);
  }
  save(result, output);  // even a wrong result, for the user to look into
  return verdict.passed ? ExitStatus::success : ExitStatus::wrong_result;
}

}  // namespace warpbook::cli
