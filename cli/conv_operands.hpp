// From arrays as people save them to the four-dimensional tensors of a convolution.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/conv_problem.hpp"
#include "common/io/array.hpp"

namespace warpbook::cli {

/// Each plays the part of its name in ConvTensors. The shapes are those of the forward pass.
struct ConvOperands {
  Array input;     // N × C × H × W
  Array weights;   // K × C/groups × R × S
  Array bias;      // K, or no values
  Array residual;  // N × K × P × Q, or no values
  int groups = 1;
  std::vector<std::string> notes;    // whatever was assumed on the way, for the user to see
  const char* input_name = "input";  // what the user knows these two as
  const char* weights_name = "weights";
  bool is_one_filter_for_all = false;  // the weights are copies of the user's
};

/// Throws BadInput if the shapes do not go together, or do so in more than one way.
ConvOperands arrange_operands(Array input, Array weights, std::optional<Array> bias,
                              std::optional<int> groups);

/// The same for a transposed convolution, whose weights are C × K/groups × R × S.
ConvOperands arrange_transposed_operands(Array input, Array weights, std::optional<Array> bias,
                                         std::optional<int> groups);

/// Throws BadInput unless it has the output's shape, less any leading axes of size 1.
void add_residual(ConvOperands& operands, Array residual, const Extents& output_shape);

/// Likewise. It takes the place of the tensor whose gradient the problem asks for.
void add_grad_output(ConvOperands& operands, Array grad_output, const ConvProblem& problem);

}  // namespace warpbook::cli
