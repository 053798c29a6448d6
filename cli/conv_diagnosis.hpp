// A verification can fail though the kernel is right, when the user's numbers do not fit the type.
#pragma once

#include <string>
#include <vector>

#include "cli/conv_operands.hpp"
#include "kernels/conv/conv.hpp"

namespace warpbook::cli {

/// What in the data explains a failed verification, and what to do about it. Empty if nothing does.
std::string cause_in_data(const ConvOperands& operands, const std::vector<float>& output,
                          const ConvPlan& plan);

/// The same for the bias's gradient, `sums`, given wgrad's operands.
std::string cause_in_grad_output(const ConvOperands& operands, const std::vector<float>& sums,
                                 const ConvProblem& problem);

}  // namespace warpbook::cli
