#include "cli/conv_task.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/choice.hpp"
#include "common/io/read_array.hpp"
#include "kernels/conv/transposed.hpp"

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

void require_flags_to_agree(const ConvRequest& request, Pass pass, Activation activation) {
  const auto refuse_if = [](bool is_wrong, const char* why) {
    if (is_wrong) throw BadInput(why);
  };
  refuse_if(request.output_padding && !request.transposed,
            "--output-padding goes with --transposed");
  refuse_if(request.grad_bias && pass != Pass::wgrad, "--grad-bias goes with --pass wgrad");
  if (pass == Pass::forward) {
    return refuse_if(request.grad_output.has_value(),
                     "--grad-output goes with --pass dgrad or wgrad");
  }
  refuse_if(
      request.transposed,
      "--transposed has only the forward pass; docs/conv.md shows how conv gives its gradients");
  refuse_if(!request.grad_output,
            "a gradient needs --grad-output: the gradient of the forward pass's output");
  refuse_if(request.bias.has_value(),
            "--bias is for the forward pass, since no gradient depends on it; for its own "
            "gradient, use --pass wgrad --grad-bias FILE");
  refuse_if(request.residual || activation != Activation::none,
            "--residual and --activation are for the forward pass; --grad-output is the gradient "
            "of the sum before them");
}

/// What the flags say of the problem. The files say the rest.
ConvProblem problem_from_flags(const ConvRequest& request) {
  return {.shape = {.stride = parse_pair("--stride", request.stride),
                    .padding = parse_pair("--pad", request.pad),
                    .dilation = parse_pair("--dilation", request.dilation)},
          .type = parse_choice("--dtype", request.type, all_data_types),
          .layout = parse_choice("--layout", request.layout, all_layouts),
          .pass = parse_choice("--pass", request.pass, all_passes)};
}

// Each size fits an int, since no array has more than most_elements.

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
  validate(shape);
}

ConvProblem transposed_problem(const ConvProblem& from_flags, HeightWidth output_padding,
                               const ConvOperands& operands) {
  const Extents& input = operands.input.shape;
  const Extents& weights = operands.weights.shape;
  return transposed_conv({.batch = static_cast<int>(input[0]),
                          .in_channels = static_cast<int>(input[1]),
                          .height = static_cast<int>(input[2]),
                          .width = static_cast<int>(input[3]),
                          .out_channels = static_cast<int>(weights[1] * operands.groups),
                          .filter_height = static_cast<int>(weights[2]),
                          .filter_width = static_cast<int>(weights[3]),
                          .stride = from_flags.shape.stride,
                          .padding = from_flags.shape.padding,
                          .output_padding = output_padding,
                          .dilation = from_flags.shape.dilation,
                          .groups = operands.groups},
                         from_flags.type, from_flags.layout);
}

}  // namespace

ConvTask read_task(const ConvRequest& request, const std::vector<OutputFile>& outputs) {
  ConvTask task{problem_from_flags(request),
                parse_choice("--activation", request.activation, all_activations)};
  ConvProblem& problem = task.problem;
  require_flags_to_agree(request, problem.pass, task.activation);
  const HeightWidth output_padding =
      parse_pair("--output-padding", request.output_padding.value_or("0"));

  const auto read = [&](const std::string& argument) {
    const ArraySource source = locate_array(argument);
    for (const OutputFile& output : outputs) output.require_apart_from(source.path);
    return read_array(source);
  };
  Array input = read(request.input);
  Array weights = read(request.weights);
  std::optional<Array> bias;
  if (request.bias) bias = read(*request.bias);
  const auto arrange = request.transposed ? arrange_transposed_operands : arrange_operands;
  task.operands = arrange(std::move(input), std::move(weights), std::move(bias), request.groups);
  if (request.transposed) {
    problem = transposed_problem(problem, output_padding, task.operands);
  } else {
    take_sizes(problem.shape, task.operands);
  }

  outputs.front().require_room_for(task.result_shape());
  if (request.residual) add_residual(task.operands, read(*request.residual), task.result_shape());
  if (request.grad_output) add_grad_output(task.operands, read(*request.grad_output), problem);
  return task;
}

}  // namespace warpbook::cli
