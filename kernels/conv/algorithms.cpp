#include "kernels/conv/algorithms.hpp"

#include "kernels/conv/depthwise/depthwise.hpp"
#include "kernels/conv/dgrad/dgrad.hpp"
#include "kernels/conv/direct.hpp"
#include "kernels/conv/fft/fft.hpp"
#include "kernels/conv/im2col.hpp"
#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"
#include "kernels/conv/wgrad/wgrad.hpp"
#include "kernels/conv/winograd/winograd.hpp"

namespace warpbook {
namespace {

/// For an algorithm whose kernels need what they need, whatever the limit.
template <auto Kernels>
std::vector<ConvKernel> unchunked(const ConvProblem& problem, const Device& device,
                                  std::size_t /*workspace_limit*/) {
  return Kernels(problem, device);
}

/// An algorithm that is written for the forward pass, and gets the data gradient from that.
template <auto WhyUnsupported, auto Kernels>
struct WithDgrad {
  static std::string why_unsupported(const ConvProblem& problem) {
    if (problem.pass == Pass::wgrad) return "it has no gradient of the weights";
    if (problem.pass == Pass::forward) return WhyUnsupported(problem);
    return dgrad::why_unsupported_by({WhyUnsupported, Kernels}, problem);
  }

  static std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device,
                                         std::size_t workspace_limit) {
    if (problem.pass == Pass::forward) return Kernels(problem, device, workspace_limit);
    return dgrad::kernels_by({WhyUnsupported, Kernels}, problem, device, workspace_limit);
  }
};

using PrecompGemm = WithDgrad<implicit_gemm::why_unsupported, unchunked<precomp_gemm::kernels>>;
using Im2col = WithDgrad<implicit_gemm::why_unsupported, im2col::kernels>;
using Winograd2 = WithDgrad<winograd::why_unsupported<2>, winograd::kernels<2>>;
using Winograd4 = WithDgrad<winograd::why_unsupported<4>, winograd::kernels<4>>;
using Fft = WithDgrad<fft::why_unsupported_whole, fft::whole_kernels>;
using FftTiled = WithDgrad<fft::why_unsupported_tiled, fft::tiled_kernels>;

/// It has kernels for the gradients alone, too.
struct ImplicitGemm {
  using General = WithDgrad<implicit_gemm::why_unsupported, unchunked<implicit_gemm::kernels>>;

  static std::string why_unsupported(const ConvProblem& problem) {
    return problem.pass == Pass::wgrad ? implicit_gemm::why_unsupported(problem)
                                       : General::why_unsupported(problem);
  }

  static std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device,
                                         std::size_t /*workspace_limit*/) {
    if (problem.pass == Pass::dgrad) return dgrad::implicit_kernels(problem, device);
    if (problem.pass == Pass::wgrad) return wgrad::kernels(problem, device);
    return implicit_gemm::kernels(problem, device);
  }
};

}  // namespace

std::span<const ConvAlgorithm> conv_algorithms() {
  // clang-format off
  static const ConvAlgorithm table[] = {
    // name            bounds            exact  why unsupported                kernels
      {"direct",        standard_bounds,  true,  direct::why_unsupported,       unchunked<direct::kernels>},
      {"implicit_gemm", standard_bounds,  true,  ImplicitGemm::why_unsupported, ImplicitGemm::kernels},
      {"precomp_gemm",  standard_bounds,  true,  PrecompGemm::why_unsupported,  PrecompGemm::kernels},
      {"im2col",        standard_bounds,  true,  Im2col::why_unsupported,       Im2col::kernels},
      {"depthwise",     standard_bounds,  true,  depthwise::why_unsupported,    unchunked<depthwise::kernels>},
      {"winograd2",     winograd2_bounds, false, Winograd2::why_unsupported,    Winograd2::kernels},
      {"winograd4",     winograd4_bounds, false, Winograd4::why_unsupported,    Winograd4::kernels},
      {"fft",           standard_bounds,  false, Fft::why_unsupported,          Fft::kernels},
      {"fft_tiled",     standard_bounds,  false, FftTiled::why_unsupported,     FftTiled::kernels},
  };
  // clang-format on
  return table;
}

}  // namespace warpbook
