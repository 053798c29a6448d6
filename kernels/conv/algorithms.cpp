#include "kernels/conv/algorithms.hpp"

#include "kernels/conv/depthwise/depthwise.hpp"
#include "kernels/conv/direct.hpp"
#include "kernels/conv/fft/fft.hpp"
#include "kernels/conv/im2col.hpp"
#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"
#include "kernels/conv/winograd/winograd.hpp"

namespace warpbook {
namespace {

/// For an algorithm whose kernels need what they need, whatever the limit.
template <auto Kernels>
std::vector<ConvKernel> unchunked(const ConvProblem& problem, const Device& device,
                                  std::size_t /*workspace_limit*/) {
  return Kernels(problem, device);
}

template <auto WhyUnsupported>
std::string forward_only(const ConvProblem& problem) {
  return problem.pass == Pass::forward ? WhyUnsupported(problem) : "it has only the forward pass";
}

}  // namespace

std::span<const ConvAlgorithm> conv_algorithms() {
  // clang-format off
  static const ConvAlgorithm table[] = {
    // name            bounds            exact  why unsupported                 kernels
      {"direct",        standard_bounds,  true,  direct::why_unsupported,        unchunked<direct::kernels>},
      {"implicit_gemm", standard_bounds,  true,  forward_only<implicit_gemm::why_unsupported>, unchunked<implicit_gemm::kernels>},
      {"precomp_gemm",  standard_bounds,  true,  forward_only<implicit_gemm::why_unsupported>, unchunked<precomp_gemm::kernels>},
      {"im2col",        standard_bounds,  true,  forward_only<implicit_gemm::why_unsupported>, im2col::kernels},
      {"depthwise",     standard_bounds,  true,  depthwise::why_unsupported,     unchunked<depthwise::kernels>},
      {"winograd2",     winograd2_bounds, false, forward_only<winograd::why_unsupported<2>>,   winograd::kernels<2>},
      {"winograd4",     winograd4_bounds, false, forward_only<winograd::why_unsupported<4>>,   winograd::kernels<4>},
      {"fft",           standard_bounds,  false, forward_only<fft::why_unsupported_whole>,     fft::whole_kernels},
      {"fft_tiled",     standard_bounds,  false, forward_only<fft::why_unsupported_tiled>,     fft::tiled_kernels},
  };
  // clang-format on
  return table;
}

}  // namespace warpbook
