// A convolution's tensors on the device, with the means to check the result. Tests, the benchmark
// and the commands all go through this. On the host, tensors are floats in PyTorch's order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "common/conv_problem.hpp"
#include "common/random.hpp"
#include "common/verify.hpp"

namespace warpbook {

struct RandomOperands {
  Seed seed = 1;
  bool small_integers = false;  // instead of standard normal
  bool with_bias = false;
  int misalignment = 0;  // every pointer is this many elements past an allocation's start
  bool with_residual = false;
  Activation activation = Activation::none;
};

class ConvTrial {
 public:
  /// Fills the operands on the device, so that they may be larger than the host's memory.
  ConvTrial(const ConvProblem& problem, const RandomOperands& operands);
  /// Each plays the part of its name in ConvTensors.
  /// Rounds these to the problem's type and puts them in its layout. `bias` and `residual` may be
  /// empty.
  ConvTrial(const ConvProblem& problem, const std::vector<float>& input,
            const std::vector<float>& weights, const std::vector<float>& bias,
            const std::vector<float>& residual = {}, Activation activation = Activation::none);
  ConvTrial(ConvTrial&&) noexcept;
  ConvTrial& operator=(ConvTrial&&) noexcept;
  ~ConvTrial();

  ConvTensors tensors() const;

  // These wait for the device.

  /// Fills the output with NaN, as it is at first.
  void clear_output();
  std::vector<float> download_output() const;
  /// Against the float64 reference of the operands as stored, which is computed once. Small
  /// problems are compared whole. Of large ones, every output must be finite, and thousands are
  /// compared, borders included. A mismatch's index is in PyTorch's order. A write just before a
  /// misaligned output fails too.
  Verdict verify(double bound) const;
  /// Passes only if every output that is compared equals the reference rounded once to its type.
  Verdict verify_exact() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpbook
