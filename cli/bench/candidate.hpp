// One way to compute a layer, ours or the peer's, and what has been measured of it.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <limits>
#include <string>

#include "common/conv_problem.hpp"

namespace warpbook::bench {

/// A sum or a ratio that takes this in is not measured either.
inline constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

struct Result {
  std::string algorithm;  // "implicit_gemm", "cuDNN plan"
  std::string kernel;     // "wgmma 128x256", "engine 7"
  Layout layout = Layout::nchw;
  std::size_t workspace_bytes = 0;
  double microseconds = not_measured;
  double error = not_measured;
  std::string fault;  // why it did not run, or how its output was wrong

  bool failed() const { return !fault.empty(); }
  bool is_verified() const { return !failed() && error >= 0; }
  std::string name() const { return kernel.empty() ? algorithm : algorithm + " " + kernel; }
  std::string name_and_layout() const { return name() + ", " + std::string(name_of(layout)); }
  /// For ranking, in which a result that failed or was never timed comes last.
  double cost() const {
    return !failed() && microseconds >= 0 ? microseconds : std::numeric_limits<double>::infinity();
  }
};

struct Candidate {
  Result result;
  double error_bound = 0;
  std::function<void(const ConvTensors&, void* workspace, cudaStream_t)> launch;
  std::string kind;  // of a peer's: the name of our algorithm of the same kind, if there is one
  bool rounds_partial_sums = false;  // of a peer's, by its own account
};

}  // namespace warpbook::bench
