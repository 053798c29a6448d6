// warpbook conv: convolves your own image or tensor, verifies the result and saves it.
#pragma once

#include <optional>
#include <string>

#include "common/errors.hpp"

namespace warpbook::cli {

/// The flags, as they were typed.
struct ConvRequest {
  std::string input, weights, output;
  std::optional<std::string> bias, residual, grad_output, grad_bias, output_padding,
      workspace_limit;
  std::string stride = "1", pad = "0", dilation = "1";
  std::optional<int> groups;
  std::string algorithm = "auto", type = "fp32", layout = "nchw", pass = "forward";
  std::string activation = "none";
  bool transposed = false;
  bool contain_non_finite = false;
  bool find = false, retune = false;
};

ExitStatus conv(const ConvRequest& request);

}  // namespace warpbook::cli
