#include "cli/conv_diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace warpbook::cli {
namespace {

/// The magnitudes that a type holds at its full precision.
struct Range {
  double smallest, largest;
  const char* advice;
};

Range range_of(DataType type) {
  if (type == DataType::fp16)
    return {0x1p-14, 65504, "Scale the data, or use --dtype bf16 or fp32"};
  return {std::numeric_limits<float>::min(), std::numeric_limits<float>::max(), "Scale the data"};
}

double largest_magnitude(const std::vector<float>& values) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

bool is_not_finite(float value) {
  return !std::isfinite(value);
}

/// For example "[0, 2, 17, 5]".
std::string position(std::int64_t index, const Extents& shape) {
  std::string text;
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    text.insert(0, fmt::format("{}{}", axis == 0 ? "" : ", ", index % shape[axis]));
  }
  return "[" + text + "]";
}

/// The largest sum of |weights| that goes into one output. In wgrad, dy plays the weights' part.
double heaviest_filter(const Array& weights, const ConvProblem& problem) {
  const std::int64_t rows = weights.shape[0];
  const std::int64_t columns = weights.shape[1];
  const std::int64_t plane = weights.shape[2] * weights.shape[3];
  const auto filter_of = [&](std::int64_t row, std::int64_t column) {
    if (problem.pass == Pass::forward) return row;
    if (problem.pass == Pass::wgrad) return column;
    return row / problem.shape.filters_per_group() * columns + column;
  };
  std::vector<double> sums(std::max(problem.shape.filters, problem.shape.channels));
  for (std::int64_t i = 0; i < rows * columns * plane; ++i) {
    sums[filter_of(i / plane / columns, i / plane % columns)] += std::abs(weights.values[i]);
  }
  return std::ranges::max(sums);
}

/// No output can be larger than this.
double output_ceiling(const ConvOperands& operands, const ConvProblem& problem) {
  return heaviest_filter(operands.weights, problem) * largest_magnitude(operands.input.values) +
         largest_magnitude(operands.bias.values) + largest_magnitude(operands.residual.values);
}

/// Winograd and FFT mix a whole tile's values before they multiply.
bool mixes_tiles(const ConvPlan& plan) {
  return !plan.algorithm().is_exact;
}

std::string spread_by(const ConvPlan& plan) {
  return fmt::format(
      "{} spread it over whole tiles, to outputs that do not read it. --contain-non-finite, with "
      "--algo auto, rules out Winograd and FFT",
      plan.algorithm().name);
}

std::string overflow_of_results(DataType type) {
  const Range range = range_of(type);
  return fmt::format("{} overflow: some results are past the type's largest, {:g}. {}",
                     name_of(type), range.largest, range.advice);
}

/// Empty unless it holds a value that the type cannot. `spread` says how that got into outputs
/// that do not read it, if it did.
std::string cause_in_operand(const char* name, const Array& operand, DataType type,
                             const std::string& spread = "") {
  const std::vector<float>& values = operand.values;
  if (const auto bad = std::ranges::find_if(values, is_not_finite); bad != values.end()) {
    return fmt::format(
        "there is {} in the {} at {}, {}", std::isnan(*bad) ? "NaN" : "Inf", name,
        position(bad - values.begin(), operand.shape),
        spread.empty() ? "so the outputs that read it are not finite" : "and " + spread);
  }
  const Range range = range_of(type);
  const double largest = largest_magnitude(values);
  if (largest <= range.largest) return {};
  return fmt::format("{} overflow: {:g} in the {} is past the type's largest, {:g}. {}",
                     name_of(type), largest, name, range.largest, range.advice);
}

/// Empty unless most outputs are too small for the type. None can be over `ceiling`.
std::string cause_of_underflow(const std::vector<float>& output, double ceiling, DataType type) {
  const Range range = range_of(type);
  const auto is_tiny = [&](float value) { return std::abs(value) < range.smallest; };
  const auto tiny = static_cast<std::size_t>(std::count_if(output.begin(), output.end(), is_tiny));
  constexpr double near_the_floor = 1024;  // above this, zeros are more likely a kernel's fault
  if (2 * tiny <= output.size() || ceiling >= near_the_floor * range.smallest) return {};
  return fmt::format("{} underflow: most results are under {:.1e}, where it loses digits. {}",
                     name_of(type), range.smallest, range.advice);
}

/// Of results that are not finite, from operands that are. Empty if the kernel is at fault.
std::string cause_of_overflow(const ConvOperands& operands, const ConvPlan& plan) {
  const DataType type = plan.problem().type;
  const double ceiling = output_ceiling(operands, plan.problem());
  if (ceiling > range_of(type).largest) return overflow_of_results(type);
  constexpr double transform_gain = 4096;  // a transform's sum over a tile of 64×64
  const double largest = std::max({ceiling, largest_magnitude(operands.input.values),
                                   largest_magnitude(operands.weights.values)});
  const DataType stored = plan.algorithm().name.starts_with("fft") ? DataType::fp32 : type;
  if (!mixes_tiles(plan) || largest * transform_gain <= range_of(stored).largest) return {};
  return fmt::format("the data is large enough for a transform to overflow {} to Inf, and {}",
                     name_of(stored), spread_by(plan));
}

}  // namespace

std::string cause_in_data(const ConvOperands& operands, const std::vector<float>& output,
                          const ConvPlan& plan) {
  const DataType type = plan.problem().type;
  const std::string spread = mixes_tiles(plan) ? spread_by(plan) : "";
  for (const std::string& cause :
       {cause_in_operand(operands.input_name, operands.input, type, spread),
        cause_in_operand(operands.weights_name, operands.weights, type, spread),
        cause_in_operand("bias", operands.bias, type),
        cause_in_operand("residual", operands.residual, type)}) {
    if (!cause.empty()) return cause;
  }
  if (std::ranges::any_of(output, is_not_finite)) return cause_of_overflow(operands, plan);
  return cause_of_underflow(output, output_ceiling(operands, plan.problem()), type);
}

std::string cause_in_grad_output(const ConvOperands& operands, const std::vector<float>& sums,
                                 const ConvProblem& problem) {
  std::string cause = cause_in_operand(operands.weights_name, operands.weights, problem.type);
  if (!cause.empty()) return cause;
  const double ceiling = heaviest_filter(operands.weights, problem);
  const bool overflowed =
      ceiling > range_of(problem.type).largest && std::ranges::any_of(sums, is_not_finite);
  return overflowed ? overflow_of_results(problem.type) : "";
}

}  // namespace warpbook::cli
