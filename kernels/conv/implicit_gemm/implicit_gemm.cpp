#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"

#include "kernels/conv/implicit_gemm/narrow_groups/narrow_groups.hpp"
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
  const ConvKernel takes_anything = all.front();
  const auto add = [&](const std::vector<ConvKernel>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  add(few_channels::by_mma::kernels(problem, device));
  add(few_channels::by_wgmma::kernels(problem, device));
  add(halo::kernels(problem, device, takes_anything));
  add(planar::kernels(problem, device, takes_anything));
  add(narrow_groups::kernels(problem, device));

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
