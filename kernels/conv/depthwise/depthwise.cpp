#include "kernels/conv/depthwise/depthwise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "common/arithmetic.hpp"
#include "kernels/gemm/cost_model.hpp"

namespace warpbook::depthwise {

std::string why_unsupported(const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  if (shape.channels_per_group() != 1) {
    return "it needs as many groups as channels, but there are " +
           std::to_string(shape.channels_per_group()) + " channels in a group";
  }
  if (shape.out_pixels() > largest_extent) {
    return "it takes up to " + std::to_string(largest_extent) + " output pixels";
  }
  if (problem.pass == Pass::dgrad && shape.input_size() / shape.channels > largest_extent) {
    return "it takes up to " + std::to_string(largest_extent) + " input pixels";
  }
  if (problem.pass == Pass::wgrad && shape.weight_size() > largest_extent) {
    return "it takes up to " + std::to_string(largest_extent) + " weights";
  }
  return "";
}

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  if (problem.pass == Pass::wgrad) return wgrad_kernels(problem, device);
  const bool is_forward = problem.pass == Pass::forward;
  std::vector<ConvKernel> all{is_forward ? any_filter_kernel(problem, device)
                                         : dgrad_any_filter_kernel(problem, device)};
  if (problem.shape.batch == 0) return all;  // nothing to share out, and nothing is launched
  for (const auto offer : is_forward ? std::array{window_kernels, toeplitz_kernels}
                                     : std::array{flipped_kernels, dgrad_window_kernels}) {
    std::ranges::move(offer(problem, device), std::back_inserter(all));
  }
  return all;
}

double predict_blocks(const ConvProblem& problem, std::int64_t blocks, const BlockCost& cost,
                      const Device& device) {
  const double launch = predict_simple_kernel(0, 0, device);
  const double elements = problem.shape.input_size() + problem.shape.output_size();
  const double memory =
      predict_simple_kernel(elements * element_bytes(problem.type), 0, device) - launch;
  const std::int64_t turns = ceil_div(blocks, device.multiprocessors);
  const double busy = turns * cost.busy_cycles / cycles_per_microsecond;
  constexpr double lone_slowdown = 1.2;  // one warp cannot issue in every cycle
  const double alone = lone_slowdown * cost.busy_cycles + cost.waiting_cycles;
  const double waves = ceil_div(turns, cost.resident) * alone / cycles_per_microsecond;
  // The longest of the three, and somewhat more where they are close.
  return launch + std::cbrt(std::pow(memory, 3) + std::pow(busy, 3) + std::pow(waves, 3));
}

std::vector<int> even_strip_heights(int rows, int tallest) {
  std::vector<int> heights;
  for (int height = 1; height <= std::min(rows, tallest); ++height) {
    if (ceil_div(rows, ceil_div(rows, height)) == height) heights.push_back(height);
  }
  return heights;
}

}  // namespace warpbook::depthwise
