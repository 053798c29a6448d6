// Tensor cores are fed fast only from NHWC with channels in whole 16-byte chunks. For any other
// problem it usually pays to copy input and weights into that form first, in the workspace.
#pragma once

#include <optional>

#include "kernels/conv/algorithms.hpp"

namespace warpbook::implicit_gemm {

/// The problem in NHWC with each group's channels padded; nothing if it is like that already.
/// Of a strided 1×1 filter's input, only the pixels that it reads are left.
std::optional<ConvProblem> packed_problem(const ConvProblem& problem);

/// Makes a kernel for `packed` into one for `problem`.
ConvKernel after_packing(const ConvKernel& kernel, const ConvProblem& problem,
                         const ConvProblem& packed, const Device& device);

/// The same for a kernel that wants the input in NHWC, with no padding between the groups, and
/// reads the weights as they are.
ConvKernel after_packing_input(const ConvKernel& kernel, const ConvProblem& problem,
                               const Device& device);

/// The problem with each group's filters padded; nothing if there would be too many.
std::optional<ConvProblem> with_filters_in_chunks(ConvProblem problem);

/// For the weights' gradient, whose two operands are both images. dy goes into NHWC with each
/// group's filters padded, and x too unless `packed` has it as it is.
ConvKernel after_packing_images(const ConvKernel& kernel, const ConvProblem& problem,
                                const ConvProblem& packed, const Device& device);

}  // namespace warpbook::implicit_gemm
