// The kernel for groups of a few channels, and for whole layers that are as narrow.
#pragma once

#include "kernels/conv/algorithms.hpp"

namespace warpbook::narrow_groups {

/// None, unless the problem is of that kind.
std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device);

}  // namespace warpbook::narrow_groups
