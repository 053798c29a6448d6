#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"

#include "kernels/conv/implicit_gemm/narrow_groups.hpp"
#include "kernels/conv/implicit_gemm/packing.hpp"

namespace warpbook::implicit_gemm {
namespace {

std::vector<ConvKernel> typed_kernels(const ConvProblem& problem, Layout output_layout,
                                      const Device& device) {
  return with_element_type(problem.type, [&](auto element) {
    return tiled_kernels<decltype(element)>(problem, output_layout, device);
  });
}

}  // namespace

std::string why_unsupported(const ConvProblem& problem) {
  // The main loops count rows in an int.
  if (problem.shape.out_pixels() <= largest_extent) return "";
  return "the output has more than 2^30 pixels; split the batch";
}

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  std::vector<ConvKernel> all = typed_kernels(problem, problem.layout, device);
  for (ConvKernel& kernel : few_channels::kernels(problem, device))
    all.push_back(std::move(kernel));
  for (ConvKernel& kernel : narrow_groups::kernels(problem, device))
    all.push_back(std::move(kernel));

  if (const std::optional<ConvProblem> packed = packed_problem(problem)) {
    for (const ConvKernel& kernel : typed_kernels(*packed, problem.layout, device)) {
      if (kernel.main_loop == MainLoop::simt) continue;  // it reads any layout as it is
      all.push_back(after_packing(kernel, problem, *packed, device));
    }
  }
  return all;
}

}  // namespace warpbook::implicit_gemm

namespace warpbook::precomp_gemm {

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  return with_element_type(problem.type, [&](auto element) {
    return tiled_kernels<decltype(element)>(problem, device);
  });
}

}  // namespace warpbook::precomp_gemm
