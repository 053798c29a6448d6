// Convolution as one product for each group, without ever storing the im2col matrix:
//
//   output[pixel][filter] = Σ over depth   im2col[pixel][depth] · weights[filter][depth]
#pragma once

#include "kernels/conv/algorithms.hpp"

namespace warpbook::implicit_gemm {

std::string why_unsupported(const ConvProblem& problem);
std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device);

/// The main loops' kernels. The output's layout may differ from the operands'.
/// Each element type is compiled in a file of its own, so that the three build side by side.
template <class T>
std::vector<ConvKernel> tiled_kernels(const ConvProblem& problem, Layout output_layout,
                                      const Device& device);

}  // namespace warpbook::implicit_gemm

/// The same, with a table of offsets in the workspace in place of the divisions that find them.
namespace warpbook::precomp_gemm {

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device);

template <class T>
std::vector<ConvKernel> tiled_kernels(const ConvProblem& problem, const Device& device);

}  // namespace warpbook::precomp_gemm

// These two read their operands by TMA alone, and leave pointers that it cannot take to
// `if_unaligned`.

/// The kernels that load each pixel once for all the taps, if the problem suits them.
namespace warpbook::halo {
std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device,
                                const ConvKernel& if_unaligned);
}

/// The kernels that read NCHW as it lies, if the filter is 1 × 1.
namespace warpbook::planar {
std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device,
                                const ConvKernel& if_unaligned);
}

/// The kernels for first layers, if the problem is one.
namespace warpbook::few_channels {
namespace by_mma {
std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device);
}
namespace by_wgmma {
std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device);
}
}  // namespace warpbook::few_channels
