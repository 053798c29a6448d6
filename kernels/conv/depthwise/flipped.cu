// At stride 1, dgrad is a forward pass over dy, with each filter turned by half a circle.
// dgrad/by_forward.cpp does that for any algorithm, but gives each group's weights a block to
// transpose them. Here there is nothing to transpose, and a group may have just nine.
#include <algorithm>

#include "kernels/conv/depthwise/depthwise.hpp"
#include "kernels/conv/workspace.hpp"
#include "kernels/item_grid.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::depthwise {
namespace {

/// With one channel in each, filters are alike in both layouts.
template <class Bits>
__global__ void __launch_bounds__(item_block_threads)
    flip(const ItemGrid<2> grid, const int taps, const Bits* weights, Bits* flipped) {
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  grid.for_each([&](std::int64_t filter, int tap) {
    flipped[filter * taps + tap] = weights[filter * taps + (taps - 1 - tap)];
  });
}

template <class Bits>
void launch_flip(const ConvShape& shape, const void* weights, void* flipped, const Device& device,
                 cudaStream_t stream) {
  const ItemGrid<2> grid({shape.filters, shape.taps()});
  LaunchShape blocks = grid.launch_shape();
  blocks.starts_early = true;
  launch(flip<Bits>, blocks, device, stream, grid, shape.taps(), static_cast<const Bits*>(weights),
         static_cast<Bits*>(flipped));
}

}  // namespace

std::vector<ConvKernel> flipped_kernels(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const HeightWidth reach{shape.dilation.h * (shape.filter_height - 1),
                          shape.dilation.w * (shape.filter_width - 1)};
  ConvShape over_dy = shape;
  over_dy.height = shape.out_height();
  over_dy.width = shape.out_width();
  over_dy.padding = {reach.h - shape.padding.h, reach.w - shape.padding.w};
  const bool is_valid = std::min(over_dy.padding.h, over_dy.padding.w) >= 0 &&
                        std::max(shape.height + reach.h, shape.width + reach.w) <= largest_extent;
  if (shape.stride != HeightWidth{1, 1} || shape.filters != shape.channels || !is_valid) return {};

  WorkspaceLayout layout;
  const WorkspacePart flipped = layout.add(shape.weight_size() * element_bytes(problem.type));
  const auto run_flip =
      element_bytes(problem.type) == 2 ? launch_flip<std::uint16_t> : launch_flip<std::uint32_t>;
  constexpr double flip_microseconds = 1.5;

  std::vector<ConvKernel> all = kernels({over_dy, problem.type, problem.layout}, device);
  for (ConvKernel& kernel : all) {
    kernel.name = "flipped " + kernel.name;
    kernel.predicted_microseconds += flip_microseconds;
    kernel.workspace_bytes = layout.bytes();
    kernel.launch = [=, forward = kernel.launch](ConvTensors tensors, void* workspace,
                                                 cudaStream_t stream) {
      run_flip(shape, tensors.weights, flipped.in(workspace), device, stream);
      tensors.weights = flipped.in(workspace);
      forward(tensors, nullptr, stream);
    };
  }
  return all;
}

}  // namespace warpbook::depthwise
