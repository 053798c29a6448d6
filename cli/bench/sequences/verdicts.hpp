// How a result gets its error, or a fault.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/bench/candidate.hpp"
#include "cli/bench/primitives/operands.hpp"

namespace warpbook::bench::sequences {

using primitives::Sample;
using primitives::Tensor;
using primitives::Values;

/// A tensor, with some of its values and what those should be.
struct Evidence {
  std::string name;
  Tensor tensor;
  Values sample;
  std::vector<Expected> expected;
};

/// All of the tensor must be finite, and the sample within `bound`. The result keeps the largest
/// error and the first fault of all that it has been judged on.
void judge(Result& result, const Evidence& evidence, double bound);

/// What `step` throws becomes the result's fault, so that the other results are still measured.
/// Only Unsupported is let through, since it is the options that are wrong.
void attempt(Result& result, const std::function<void()>& step);

}  // namespace warpbook::bench::sequences
