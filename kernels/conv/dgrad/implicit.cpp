// Implicit GEMM has kernels that are made for the data gradient, besides those of its forward pass.
#include <algorithm>
#include <iterator>

#include "kernels/conv/dgrad/dgrad.hpp"
#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"
#include "kernels/conv/implicit_gemm/packing.hpp"

namespace warpbook::dgrad {
namespace {

std::vector<ConvKernel> any_kernels(const ConvProblem& part, const Device& device,
                                    std::size_t /*workspace_limit*/) {
  return implicit_gemm::kernels(part, device);
}

std::vector<ConvKernel> kernels_into_nchw(const ConvProblem& part, const Device& device,
                                          std::size_t /*workspace_limit*/) {
  return with_element_type(part.type, [&](auto element) {
    return implicit_gemm::tiled_kernels<decltype(element)>(part, Layout::nchw, device);
  });
}

/// In NCHW each part would pack dy again, and then its flipped weights too. These kernels pack dy
/// once, and flip the weights straight into NHWC. They replace their namesakes.
void pack_only_once(std::vector<ConvKernel>& all, const ConvProblem& problem,
                    const Device& device) {
  const ConvShape& shape = problem.shape;
  const ConvShape over_dy{.batch = shape.batch,
                          .channels = shape.filters,
                          .height = shape.out_height(),
                          .width = shape.out_width(),
                          .filters = shape.groups,
                          .groups = shape.groups};
  const bool needs_padding =
      implicit_gemm::packed_problem({over_dy, problem.type, Layout::nhwc}).has_value();
  if (problem.layout != Layout::nchw || needs_padding) return;

  const Forward from_nhwc{implicit_gemm::why_unsupported, kernels_into_nchw, Layout::nhwc};
  for (const ConvKernel& kernel : kernels_by(from_nhwc, problem, device, SIZE_MAX)) {
    const ConvKernel packed =
        implicit_gemm::after_packing_input(kernel, {over_dy, problem.type, Layout::nchw}, device);
    const auto namesake = std::ranges::find(all, packed.name, &ConvKernel::name);
    if (namesake != all.end()) *namesake = packed;
  }
}

}  // namespace

std::vector<ConvKernel> implicit_kernels(const ConvProblem& problem, const Device& device) {
  std::vector<ConvKernel> all =
      kernels_by({implicit_gemm::why_unsupported, any_kernels}, problem, device, SIZE_MAX);
  pack_only_once(all, problem, device);
  const ConvKernel takes_anything = simt_kernel(problem, device);
  all.push_back(takes_anything);
  std::ranges::move(wgmma_kernels(problem, device, takes_anything), std::back_inserter(all));
  return all;
}

}  // namespace warpbook::dgrad
