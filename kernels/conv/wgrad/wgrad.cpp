// Reshapes a problem to suit the main loops, and makes whole kernels of their summations.
#include "kernels/conv/wgrad/wgrad.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "kernels/conv/implicit_gemm/packing.hpp"
#include "kernels/conv/wgrad/summation.hpp"
#include "kernels/conv/workspace.hpp"

namespace warpbook::wgrad {
namespace {

/// Narrow groups would leave most of a tile empty, and have no whole chunks. So neighbours are
/// taken for one group, of whose gradient only the blocks on the diagonal are kept.
ConvProblem with_groups_merged(ConvProblem problem) {
  constexpr int narrowest_tile = 64;
  ConvShape& shape = problem.shape;
  const int width = std::max(shape.channels_per_group(), shape.filters_per_group());
  int merged = std::max(1, narrowest_tile / width);
  while (shape.groups % merged != 0) --merged;
  if (std::int64_t{merged} * shape.depth() <= largest_extent) shape.groups /= merged;
  return problem;
}

bool is_like_dw(const SumsLayout& layout, const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const Strides dw = weight_strides(shape, problem.layout);
  return layout.parts == 1 && layout.part_floats() == shape.weight_size() &&
         layout.strides.image == dw.image &&
         (shape.taps() == 1 ||
          (layout.strides.channel == dw.channel && layout.strides.col == dw.col));
}

/// Makes a summation for `wider` into a kernel for `problem`, given the operands that it wants.
std::optional<ConvKernel> completed(const Summation& summation, const ConvShape& wider,
                                    const ConvProblem& problem, const Device& device) {
  const SumsLayout layout{summation.parts, summation.strides, wider.groups,
                          wider.filters_per_group()};
  if (summation.can_round && is_like_dw(layout, problem)) {
    const auto run = [sum = summation.launch](const ConvTensors& tensors, void* /*workspace*/,
                                              cudaStream_t stream) {
      sum(tensors, nullptr, stream);
    };
    return ConvKernel{summation.name, summation.main_loop, summation.predicted_microseconds, 0,
                      run};
  }
  if (problem.shape.weight_size() > INT_MAX) return {};  // add_parts counts them in an int

  WorkspaceLayout workspace_layout;
  const WorkspacePart sums =
      workspace_layout.add(layout.parts * layout.part_floats() * sizeof(float));
  const auto run = [=, sum = summation.launch](const ConvTensors& tensors, void* workspace,
                                               cudaStream_t stream) {
    sum(tensors, sums.in<float>(workspace), stream);
    add_parts(sums.in<float>(workspace), layout, problem, tensors.output, device, stream);
  };
  return ConvKernel{summation.name + " in " + std::to_string(layout.parts) +
                        (layout.parts == 1 ? " part" : " parts"),
                    summation.main_loop,
                    summation.predicted_microseconds + predict_adding(layout, problem, device),
                    workspace_layout.bytes(), run};
}

bool is_faster(const ConvKernel& left, const ConvKernel& right) {
  return left.predicted_microseconds < right.predicted_microseconds;
}

/// Of the summations that differ only in their parts, the most promising few, and any that needs no
/// workspace.
std::vector<ConvKernel> best_of(const std::vector<Summation>& summations, const ConvShape& wider,
                                const ConvProblem& problem, const Device& device) {
  constexpr std::size_t cuts_to_keep = 2;
  std::map<std::string, std::vector<ConvKernel>> by_tile;
  for (const Summation& summation : summations) {
    if (const auto kernel = completed(summation, wider, problem, device))
      by_tile[summation.name].push_back(*kernel);
  }
  std::vector<ConvKernel> best;
  for (auto& [name, cuts] : by_tile) {
    std::stable_sort(cuts.begin(), cuts.end(), is_faster);
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      if (i < cuts_to_keep || cuts[i].workspace_bytes == 0) best.push_back(cuts[i]);
    }
  }
  return best;
}

/// A plan cannot know how its pointers will be aligned. If they are not, the fastest of
/// `any_address` that fits in the kernel's workspace takes over.
ConvKernel if_aligned(ConvKernel kernel, const std::vector<ConvKernel>& any_address) {
  const auto other = std::find_if(any_address.begin(), any_address.end(), [&](const auto& other) {
    return other.workspace_bytes <= kernel.workspace_bytes;
  });
  kernel.launch = [fast = kernel.launch, slow = other->launch](
                      const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
    (are_aligned(tensors) ? fast : slow)(tensors, workspace, stream);
  };
  return kernel;
}

/// These read any layout at any address. One needs no workspace. The fastest comes first.
std::vector<ConvKernel> simt_kernels(const ConvProblem& problem, const Device& device) {
  const ConvProblem merged = with_groups_merged(problem);
  std::vector<ConvKernel> all = best_of(on_simt(merged, device), merged.shape, problem, device);
  if (merged != problem)
    all.push_back(*completed(on_simt(problem, device).front(), problem.shape, problem, device));
  std::stable_sort(all.begin(), all.end(), is_faster);
  return all;
}

}  // namespace

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  const std::vector<ConvKernel> any_address = simt_kernels(problem, device);
  std::vector<ConvKernel> all = any_address;

  const ConvProblem merged = with_groups_merged(problem);
  const std::optional<ConvProblem> padded = implicit_gemm::with_filters_in_chunks(merged);
  if (!padded) return all;
  const auto offer = [&](const std::vector<Summation>& summations, const ConvProblem& wider) {
    for (const ConvKernel& kernel : best_of(summations, wider.shape, problem, device)) {
      all.push_back(if_aligned(implicit_gemm::after_packing_images(kernel, merged, wider, device),
                               any_address));
    }
  };
  const ConvProblem packed = implicit_gemm::packed_problem(*padded).value_or(*padded);
  offer(on_mma(packed, device), packed);
  offer(on_wgmma(packed, device), packed);
  offer(with_few_channels(*padded, device), *padded);
  return all;
}

}  // namespace warpbook::wgrad
