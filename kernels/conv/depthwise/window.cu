// Which windows suit a problem, and how tall a strip each thread should take.
#include "kernels/conv/depthwise/window.cuh"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "kernels/conv/depthwise/depthwise.hpp"

namespace warpbook::depthwise {
namespace {

bool suits(const Window& window, const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const bool has_its_filter = shape.filter_height == window.size &&
                              shape.filter_width == window.size &&
                              shape.stride == HeightWidth{window.stride, window.stride};
  // Only at stride 1 are a dilated filter's taps as far apart as a run's outputs.
  const int most_dilation = window.stride == 1 ? 1 << 10 : 1;
  const bool has_vectors = problem.layout == Layout::nhwc && shape.filters == shape.channels &&
                           shape.channels % window.filters == 0;
  return has_its_filter && std::max(shape.dilation.h, shape.dilation.w) <= most_dilation &&
         std::int64_t{shape.dilation.w} * shape.channels < largest_extent &&  // for TapBytes
         (window.filters == 1 || has_vectors);
}

/// A window and the height of its strips. Tall strips waste fewer steps on filling the window, and
/// short ones make more blocks to share out.
struct Choice {
  int rows;
  ThreadGrid grid;
  double microseconds;
};

Choice choice_of(const Window& window, int rows, const ConvProblem& problem, const Device& device) {
  const int taps = window.size * window.size;
  const int most_lanes = window.size == 3 ? 80 : 48;  // each adds weights for the block to stage
  const ThreadGrid grid(problem, {window.filters, rows, window.cols}, most_lanes);

  const double issue_cycles =
      10 + 1.05 * taps * window.filters * window.cols + 17 * window.stride * window.input_cols();
  // In NCHW, the wider the strips, the more stores there are and the more sectors each touches.
  const double store_cycles = problem.layout == Layout::nchw ? 22 * window.cols * window.cols : 0;
  const double step_cycles = std::max(issue_cycles, store_cycles);
  const int steps = rows + window.open_rows() - 1;
  const BlockCost cost{.busy_cycles = 160 + 6 * taps * window.filters + steps * step_cycles,
                       .waiting_cycles = 500.0 * steps,
                       .resident = window.blocks};
  return {rows, grid, predict_blocks(problem, grid.blocks(), cost, device)};
}

std::vector<Choice> best_choices(const Window& window, const ConvProblem& problem,
                                 const Device& device) {
  constexpr int tallest = 64;
  constexpr std::size_t offered = 5;
  std::vector<Choice> choices;
  for (const int rows : even_strip_heights(problem.shape.out_height(), tallest)) {
    choices.push_back(choice_of(window, rows, problem, device));
  }
  std::ranges::stable_sort(choices, {}, &Choice::microseconds);
  choices.erase(choices.begin() + std::min(offered, choices.size()), choices.end());
  return choices;
}

template <class T>
using KernelPointer = decltype(&window_kernel<T, 0>);

template <class T, std::size_t... Index>
std::array<KernelPointer<T>, sizeof...(Index)> compiled(std::index_sequence<Index...> /*indices*/) {
  return {window_kernel<T, Index>...};
}

template <class T>
std::vector<ConvKernel> kernels_of(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const auto pointers = compiled<T>(std::make_index_sequence<std::size(windows)>());
  std::vector<ConvKernel> all;
  ConvKernel unaligned{};  // the best that moves single elements; the table has those first
  for (std::size_t index = 0; index < pointers.size(); ++index) {
    const Window window = windows[index];
    if (!suits(window, problem)) continue;
    const Strides stride = input_strides(shape, problem.layout);
    const TapBytes tap_bytes{shape.dilation.h * stride.row * element_bytes(problem.type),
                             static_cast<unsigned>(shape.dilation.w * stride.col * sizeof(T))};
    for (const Choice& choice : best_choices(window, problem, device)) {
      const auto run = [=, grid = choice.grid, kernel = pointers[index]](
                           const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
        const Epilogue<T> epilogue(tensors);
        const int width =
            std::min({widest_vector<T>(tensors.input, 0), widest_vector<T>(tensors.weights, 0),
                      epilogue.widest_store(0)});
        if (width < window.filters) return unaligned.launch(tensors, workspace, stream);
        launch(kernel, grid.launch_shape(grid.slab_filters() * shape.taps() * sizeof(T)), device,
               stream, grid, tap_bytes, static_cast<const T*>(tensors.input),
               static_cast<const T*>(tensors.weights), epilogue);
      };
      const std::string name = "window " + std::to_string(window.filters) + "x" +
                               std::to_string(choice.rows) + "x" + std::to_string(window.cols);
      all.push_back({name, MainLoop::simt, choice.microseconds, 0, run});
      const bool is_best =
          !unaligned.launch || choice.microseconds < unaligned.predicted_microseconds;
      if (window.filters == 1 && is_best) unaligned = all.back();
    }
  }
  return all;
}

}  // namespace

std::vector<ConvKernel> window_kernels(const ConvProblem& problem, const Device& device) {
  return with_element_type(
      problem.type, [&](auto element) { return kernels_of<decltype(element)>(problem, device); });
}

}  // namespace warpbook::depthwise
