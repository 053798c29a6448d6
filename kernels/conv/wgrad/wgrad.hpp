// The weights' gradient as one product for each group. Its depth is the pixels of the whole batch:
//
//   dw[filter][tap, channel] = Σ over pixels   dy[pixel][filter] · im2col[pixel][tap, channel]
//
// So both operands are transposed, and the product is very deep but has few tiles. To fill the GPU
// the pixels are cut into parts, whose sums a second kernel adds up in a fixed order.
#pragma once

#include "kernels/conv/algorithms.hpp"

namespace warpbook::wgrad {

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device);

}  // namespace warpbook::wgrad
