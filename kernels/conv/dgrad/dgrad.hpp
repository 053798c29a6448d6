// The kernels of the data gradient. phases.hpp has the idea.
#pragma once

#include <optional>

#include "kernels/conv/algorithms.hpp"

namespace warpbook::dgrad {

/// The forward pass of a row of the algorithm table.
struct Forward {
  decltype(ConvAlgorithm::why_unsupported) why_unsupported;
  decltype(ConvAlgorithm::kernels_within) kernels;
  /// That of dy and the flipped weights, where it is not the problem's.
  std::optional<Layout> operand_layout;
};

// Any forward algorithm can compute the gradient, from weights that are flipped in the workspace.
std::string why_unsupported_by(const Forward& forward, const ConvProblem& problem);
std::vector<ConvKernel> kernels_by(const Forward& forward, const ConvProblem& problem,
                                   const Device& device, std::size_t workspace_limit);

/// Implicit GEMM's: those, and the two kinds below, which need no workspace.
std::vector<ConvKernel> implicit_kernels(const ConvProblem& problem, const Device& device);

ConvKernel simt_kernel(const ConvProblem& problem, const Device& device);

/// Hopper's kernels for NHWC in 16 bits, if the problem suits them. They take one launch, and leave
/// pointers that TMA cannot take to `if_unaligned`.
std::vector<ConvKernel> wgmma_kernels(const ConvProblem& problem, const Device& device,
                                      const ConvKernel& if_unaligned);

}  // namespace warpbook::dgrad
