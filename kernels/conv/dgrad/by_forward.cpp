// Turns the kernels of any forward algorithm into kernels for the data gradient. Their names say
// how:
//
//   flipped    flip the weights, and convolve dy straight into dx
//   phased     do that for each of the parts, into the workspace, and interleave their results
//   merged     the same with a single part, whose shorter phases are filled out with zeros
#include <algorithm>
#include <iterator>

#include "kernels/conv/dgrad/dgrad.hpp"
#include "kernels/conv/dgrad/flip.hpp"
#include "kernels/conv/dgrad/interleave.hpp"
#include "kernels/conv/workspace.hpp"

namespace warpbook::dgrad {
namespace {

/// Only if all the phases fit side by side in one tile. The zeros then cost no work: they fill
/// columns that would have been idle.
bool is_worth_merging(const ConvShape& shape) {
  constexpr int narrowest_tile = 64;
  return has_uneven_phases(shape) &&
         1.0 * shape.channels_per_group() * shape.stride.h * shape.stride.w <= narrowest_tile;
}

std::string why_unsupported(const Forward& forward, const ConvProblem& problem, bool merged) {
  try {
    for (const Part& part : parts_of(problem, merged)) {
      const std::string reason = forward.why_unsupported(part.forward);
      if (reason.empty()) continue;
      return "it would need the convolution " + describe(part.forward.shape) + ", but " + reason;
    }
  } catch (const BadInput& too_large) {
    return std::string("in the convolutions that make up the gradient, ") + too_large.what();
  }
  return "";
}

/// The workspace, but for what the forward kernels need.
struct Scratch {
  WorkspaceLayout layout;
  std::vector<WorkspacePart> weights, biases;
  WorkspacePart results{}, residuals{};

  Scratch(const ConvProblem& problem, const std::vector<Part>& parts) {
    const std::size_t element = element_bytes(problem.type);
    for (const Part& part : parts) {
      weights.push_back(layout.add(part.forward.shape.weight_size() * element));
      biases.push_back(layout.add(part.forward.shape.filters * element));
    }
    if (is_one_convolution(problem.shape)) return;
    results = layout.add(result_offsets(parts).back() * element);
    residuals = layout.add(result_offsets(parts).back() * element);
  }
};

/// `kernels` has one for each part.
ConvKernel in_sequence(const std::string& name, const ConvProblem& problem,
                       const std::vector<Part>& parts, const std::vector<ConvKernel>& kernels,
                       const Device& device) {
  const bool interleaves = !is_one_convolution(problem.shape);
  double microseconds =
      predict_flip(parts, device) + (interleaves ? predict_interleave(problem, parts, device) : 0);
  std::size_t forward_bytes = 0;
  for (const ConvKernel& kernel : kernels) {
    microseconds += kernel.predicted_microseconds;
    forward_bytes = std::max(forward_bytes, kernel.workspace_bytes);
  }
  Scratch scratch(problem, parts);
  const WorkspacePart for_forward = scratch.layout.add(forward_bytes);
  const std::vector<std::int64_t> offsets = result_offsets(parts);

  const auto run = [=](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
    std::vector<FlipTarget> flipped(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i)
      flipped[i] = {scratch.weights[i].in(workspace), scratch.biases[i].in(workspace)};
    flip_weights(problem, parts, tensors, flipped, device, stream);

    auto* const results = scratch.results.in<std::byte>(workspace);
    auto* const residuals = scratch.residuals.in<std::byte>(workspace);
    if (interleaves && tensors.residual)
      deal_residual(problem, parts, tensors.residual, residuals, device, stream);

    for (std::size_t i = 0; i < parts.size(); ++i) {
      ConvTensors own = tensors;
      own.weights = flipped[i].weights;
      if (tensors.bias) own.bias = flipped[i].bias;
      if (interleaves) {
        const std::int64_t offset = offsets[i] * element_bytes(problem.type);
        own.output = results + offset;
        if (tensors.residual) own.residual = residuals + offset;
      }
      kernels[i].launch(own, for_forward.in(workspace), stream);
    }
    if (interleaves) interleave(problem, parts, results, tensors, device, stream);
  };
  return {name, kernels.front().main_loop, microseconds, scratch.layout.bytes(), run};
}

/// The kernel of the same name as `leader`, or else the most promising on its main loop.
ConvKernel companion_of(const ConvKernel& leader, const std::vector<ConvKernel>& offered,
                        std::size_t workspace_limit) {
  return std::ranges::min(offered, {}, [&](const ConvKernel& kernel) {
    return std::tuple(kernel.workspace_bytes > workspace_limit,
                      kernel.main_loop != leader.main_loop, kernel.name != leader.name,
                      kernel.predicted_microseconds);
  });
}

/// One for each kernel of the first part, which has the most taps.
std::vector<ConvKernel> kernels_for(const Forward& forward, const ConvProblem& problem, bool merged,
                                    const Device& device, std::size_t workspace_limit) {
  if (!why_unsupported(forward, problem, merged).empty()) return {};
  std::vector<Part> parts = parts_of(problem, merged);
  for (Part& part : parts) part.forward.layout = forward.operand_layout.value_or(problem.layout);
  const std::size_t taken = Scratch(problem, parts).layout.bytes() + workspace_alignment;
  const std::size_t left = workspace_limit - std::min(workspace_limit, taken);
  std::vector<std::vector<ConvKernel>> offered;
  offered.reserve(parts.size());
  for (const Part& part : parts) offered.push_back(forward.kernels(part.forward, device, left));

  const std::string how = is_one_convolution(problem.shape) ? "flipped "
                          : merged                          ? "merged "
                                                            : "phased ";
  std::vector<ConvKernel> all;
  for (const ConvKernel& leader : offered.front()) {
    std::vector<ConvKernel> kernels{leader};
    for (std::size_t i = 1; i < parts.size(); ++i)
      kernels.push_back(companion_of(leader, offered[i], left));
    all.push_back(in_sequence(how + leader.name, problem, parts, kernels, device));
  }
  return all;
}

}  // namespace

std::string why_unsupported_by(const Forward& forward, const ConvProblem& problem) {
  if (is_worth_merging(problem.shape) && why_unsupported(forward, problem, true).empty()) return "";
  return why_unsupported(forward, problem, false);
}

std::vector<ConvKernel> kernels_by(const Forward& forward, const ConvProblem& problem,
                                   const Device& device, std::size_t workspace_limit) {
  std::vector<ConvKernel> all = kernels_for(forward, problem, false, device, workspace_limit);
  if (is_worth_merging(problem.shape)) {
    std::ranges::move(kernels_for(forward, problem, true, device, workspace_limit),
                      std::back_inserter(all));
  }
  return all;
}

}  // namespace warpbook::dgrad
