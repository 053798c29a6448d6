// Which of dgrad's windows suit a problem, and how tall a strip each thread should take.
#include "kernels/conv/depthwise/dgrad_window.cuh"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "kernels/conv/depthwise/depthwise.hpp"

namespace warpbook::depthwise {
namespace {

bool suits(const DgradWindow& window, const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const bool has_its_filter =
      shape.filter_height == window.size && shape.filter_width == window.size &&
      shape.stride == HeightWidth{2, 2} && shape.dilation == HeightWidth{1, 1} &&
      shape.filters == shape.channels;
  const bool has_vectors =
      problem.layout == Layout::nhwc
          ? window.stored == window.channels && shape.channels % window.stored == 0
          : window.channels == 1 && shape.width % window.stored == 0;
  return has_its_filter && has_vectors;
}

double predict(const DgradWindow& window, int rows, const ThreadGrid& grid,
               const ConvProblem& problem, const Device& device) {
  const int taps = window.size * window.size;
  const int values = window.cols * window.channels;
  const int stores = values / window.stored;
  const double issue_cycles = 60 + (0.25 * taps + 3) * values + 6 * stores;
  // In NCHW, each of a thread's several stores touches all the sectors of its warp's rows.
  const double store_cycles = problem.layout == Layout::nchw ? 15 * stores * window.cols : 0;
  const double step_cycles = std::max(issue_cycles, store_cycles);
  const BlockCost cost{.busy_cycles = 300 + 6 * taps * window.channels + rows * step_cycles,
                       .waiting_cycles = 500 * (window.reach() + rows / 2.0),
                       .resident = window.blocks};
  return predict_blocks(problem, grid.blocks(), cost, device);
}

template <class T, std::size_t... Index>
auto compiled(std::index_sequence<Index...> /*indices*/) {
  return std::array{dgrad_window_kernel<T, Index>...};
}

/// `unaligned` takes over if the pointers do not suit the window's vectors.
ConvKernel kernel_of(std::size_t index, int rows, const ConvKernel& unaligned,
                     const ConvProblem& problem, const Device& device) {
  constexpr int most_lanes = 64;
  const DgradWindow window = dgrad_windows[index];
  const ThreadGrid grid =
      ThreadGrid::over_input(problem, {window.channels, rows, window.cols}, most_lanes);
  const Lattice dy(problem, y_shape(problem.shape));
  const auto run = [=, run_unaligned = unaligned.launch](const ConvTensors& tensors,
                                                         void* workspace, cudaStream_t stream) {
    with_element_type(problem.type, [&]<class T>(T) {
      const Epilogue<T> epilogue(tensors);
      const int loaded =
          std::min(widest_vector<T>(tensors.input, 0), widest_vector<T>(tensors.weights, 0));
      if (loaded < window.channels || epilogue.widest_store(0) < window.stored) {
        return run_unaligned(tensors, workspace, stream);
      }
      launch(compiled<T>(std::make_index_sequence<std::size(dgrad_windows)>())[index],
             grid.launch_shape(grid.slab_filters() * problem.shape.taps() * sizeof(T)), device,
             stream, grid, dy, problem.shape.padding, static_cast<const T*>(tensors.input),
             static_cast<const T*>(tensors.weights), epilogue);
    });
  };
  const std::string name = "window " + std::to_string(window.channels) + "x" +
                           std::to_string(rows) + "x" + std::to_string(window.cols) + " by " +
                           std::to_string(window.stored);
  return {name, MainLoop::simt, predict(window, rows, grid, problem, device), 0, run};
}

}  // namespace

std::vector<ConvKernel> dgrad_window_kernels(const ConvProblem& problem, const Device& device) {
  constexpr int most_row_pairs = 32;  // whole pairs keep a warp's threads in the same phase
  constexpr std::size_t offered = 4;
  std::vector<ConvKernel> all;
  ConvKernel unaligned{};
  for (std::size_t index = 0; index < std::size(dgrad_windows); ++index) {
    if (!suits(dgrad_windows[index], problem)) continue;
    std::vector<ConvKernel> heights;
    for (const int pairs : even_strip_heights(ceil_div(problem.shape.height, 2), most_row_pairs)) {
      heights.push_back(kernel_of(index, 2 * pairs, unaligned, problem, device));
    }
    std::ranges::stable_sort(heights, {}, &ConvKernel::predicted_microseconds);
    if (all.empty()) unaligned = heights.front();
    all.insert(all.end(), heights.begin(), heights.begin() + std::min(offered, heights.size()));
  }
  return all;
}

}  // namespace warpbook::depthwise
