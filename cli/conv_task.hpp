// From conv's flags and files to the problem that they pose, and its operands.
#pragma once

#include <vector>

#include "cli/commands/conv.hpp"
#include "cli/conv_operands.hpp"
#include "cli/output_file.hpp"
#include "common/conv_problem.hpp"

namespace warpbook::cli {

struct ConvTask {
  ConvProblem problem;
  Activation activation = Activation::none;
  ConvOperands operands;

  /// In PyTorch's order, as it is saved.
  Extents result_shape() const { return problem.result().as_stored(Layout::nchw); }
};

/// Throws BadInput if flags do not go together, or files do not, or one of the files is among the
/// `outputs`. The first of those must be able to hold the result.
ConvTask read_task(const ConvRequest& request, const std::vector<OutputFile>& outputs);

}  // namespace warpbook::cli
