// Which of wgrad's windows suit a problem, and how many rows and images each thread should take.
#include "kernels/conv/depthwise/wgrad.cuh"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "kernels/conv/depthwise/depthwise.hpp"
#include "kernels/conv/wgrad/summation.hpp"
#include "kernels/conv/workspace.hpp"
#include "kernels/gemm/cost_model.hpp"

namespace warpbook::depthwise {
namespace {

/// Taps share their inputs as outputs do, with the stride and the dilation in each other's parts.
Runs filter_rows_of(const WgradWindow& window, const ConvShape& shape) {
  return {shape.filter_height, window.height, shape.dilation.h, shape.stride.h / window.stride};
}
Runs filter_cols_of(const WgradWindow& window, const ConvShape& shape) {
  return {shape.filter_width, window.width, shape.dilation.w, shape.stride.w / window.stride};
}

/// Roughly the instructions for each element of dy, if the filter is cut into such windows.
double effort_of(const WgradWindow& window, const ConvShape& shape) {
  const bool has_its_stride = window.stride == 1 || (shape.stride == HeightWidth{2, 2} &&
                                                     shape.dilation == HeightWidth{1, 1});
  if (!has_its_stride) return INFINITY;
  const int loading = 8 + 8 * window.stride * window.stride;
  return 1.0 * filter_rows_of(window, shape).count() * filter_cols_of(window, shape).count() *
         (window.taps() + loading);
}

bool suits(const WgradWindow& window, const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const WgradWindow best = std::ranges::min(
      wgrad_windows, {}, [&](const WgradWindow& other) { return effort_of(other, shape); });
  const bool has_vectors = problem.layout == Layout::nhwc && shape.filters == shape.channels &&
                           shape.channels % window.filters == 0;
  return window.height == best.height && window.width == best.width &&
         window.stride == best.stride && (window.filters == 1 || has_vectors);
}

WgradGeometry geometry_of(const WgradWindow& window, int rows, int images,
                          const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  ConvProblem by_threads = problem;
  by_threads.shape.batch = std::max(ceil_div(shape.batch, images), 1);
  const int most_lanes = window.filters == 1 ? 32 : 64;
  const ThreadGrid grid(by_threads, {window.filters, rows, window.cols}, most_lanes);
  const Runs filter_rows = filter_rows_of(window, shape);
  const Runs filter_cols = filter_cols_of(window, shape);
  const auto x_step = [&](std::int64_t stride, std::int64_t dilation) {
    return std::lcm(stride / window.stride, dilation);
  };
  return {.grid = grid,
          .batch = shape.batch,
          .thread_images = images,
          .filter_rows = filter_rows,
          .filter_cols = filter_cols,
          .windows = Divisor(filter_rows.count() * filter_cols.count()),
          .windows_across = Divisor(filter_cols.count()),
          .x = {problem, x_shape(shape), x_step(shape.stride.h, shape.dilation.h),
                x_step(shape.stride.w, shape.dilation.w)},
          .dy = {problem, y_shape(shape), grid.rows.spacing(), grid.cols.spacing()}};
}

/// A window with every choice made. The more pixels a thread takes, the fewer parts there are to
/// add, and the fewer blocks to fill the GPU.
struct Choice {
  std::size_t index;
  int rows;
  WgradGeometry geometry;
  double microseconds = 0;

  double blocks() const { return 1.0 * geometry.grid.blocks() * geometry.windows.value(); }
  wgrad::SumsLayout parts() const {
    const ThreadGrid& grid = geometry.grid;
    return {.parts = static_cast<int>(grid.blocks() / grid.slabs().value()),
            .strides = weight_strides(grid.shape, Layout::nchw),  // with one channel, either layout
            .groups = grid.shape.groups,
            .group_filters = grid.shape.filters_per_group()};
  }
  std::size_t part_bytes() const { return parts().parts * parts().part_floats() * sizeof(float); }
};

/// How many cache lines a warp touches at once. In NCHW, that is more the wider its strips are, and
/// the fewer of them lie side by side.
double lines_per_load(const WgradWindow& window, const ThreadGrid& grid,
                      const ConvProblem& problem) {
  constexpr double line_bytes = 128;
  const double element_lines = warp_threads * element_bytes(problem.type) / line_bytes;
  if (problem.layout == Layout::nhwc) return std::max(1.0, element_lines * window.filters);
  return element_lines * window.cols * problem.shape.stride.w +
         1.0 * warp_threads / grid.cols.count();
}

double predict(const Choice& choice, const ConvProblem& problem, const Device& device) {
  const WgradWindow window = wgrad_windows[choice.index];
  const int images = choice.geometry.thread_images;
  const double steps = images * (choice.rows + window.open_rows() - 1);
  const double products = images * choice.rows * window.taps() * window.filters * window.cols;
  const int loads = window.stride * window.input_cols() + window.cols;
  const double issue_cycles =
      45 + (5 + window.filters) * loads + window.open_rows() * window.cols * window.filters;
  const double load_cycles = 2.1 * loads * lines_per_load(window, choice.geometry.grid, problem);
  const double adding = window.sums() * (8 + 0.3 * choice.geometry.grid.lanes());
  const BlockCost cost{
      .busy_cycles =
          700 + adding + overlapped(products + steps * issue_cycles, steps * load_cycles),
      .waiting_cycles = 2000 + 300 * steps,
      .resident = window.blocks};
  return predict_blocks(problem, choice.blocks(), cost, device) +
         wgrad::predict_adding(choice.parts(), problem, device);
}

/// The best first.
std::vector<Choice> choices_of(std::size_t index, const ConvProblem& problem,
                               const Device& device) {
  constexpr int tallest = 64;
  constexpr int most_terms = 4096;  // that one float sums, well within fp32's bound
  const WgradWindow window = wgrad_windows[index];
  const int height = problem.shape.out_height();
  const std::vector<int> heights = even_strip_heights(height, tallest);
  std::vector<Choice> choices;
  for (const int rows : heights) {
    // A taller strip costs less than another image.
    const int most_images = rows == heights.back() ? most_terms / (rows * window.cols) : 1;
    for (const int images : even_strip_heights(std::max(problem.shape.batch, 1), most_images)) {
      Choice choice{index, rows, geometry_of(window, rows, images, problem)};
      if (choice.blocks() > INT_MAX) continue;
      choice.microseconds = predict(choice, problem, device);
      choices.push_back(choice);
    }
  }
  if (choices.empty()) throw Unsupported("it would need more blocks than a grid holds");
  std::ranges::stable_sort(choices, {}, &Choice::microseconds);
  return choices;
}

template <class T, std::size_t... Index>
auto compiled(std::index_sequence<Index...> /*indices*/) {
  return std::array{wgrad_kernel<T, Index>...};
}

template <class T>
void run(const Choice& choice, const ConvProblem& problem, const ConvTensors& tensors, float* parts,
         const Device& device, cudaStream_t stream) {
  const WgradWindow window = wgrad_windows[choice.index];
  const LaunchShape blocks{dim3(choice.blocks()), sliding_threads,
                           sizeof(float) * window.sums() * wgrad_sums_pitch,
                           /*starts_early=*/true};
  launch(compiled<T>(std::make_index_sequence<std::size(wgrad_windows)>())[choice.index], blocks,
         device, stream, choice.geometry, static_cast<const T*>(tensors.input),
         static_cast<const T*>(tensors.weights), parts);
  wgrad::add_parts(parts, choice.parts(), problem, tensors.output, device, stream);
}

/// `unaligned` takes over if the pointers do not suit the window's vectors.
ConvKernel kernel_of(const Choice& choice, const Choice& unaligned, const ConvProblem& problem,
                     const Device& device) {
  const WgradWindow window = wgrad_windows[choice.index];
  WorkspaceLayout layout;
  const WorkspacePart parts =
      layout.add(std::max(choice.part_bytes(), window.filters == 1 ? 0 : unaligned.part_bytes()));
  const auto launch = [=](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
    with_element_type(problem.type, [&]<class T>(T) {
      const int loaded =
          std::min(widest_vector<T>(tensors.input, 0), widest_vector<T>(tensors.weights, 0));
      run<T>(loaded < window.filters ? unaligned : choice, problem, tensors,
             parts.in<float>(workspace), device, stream);
    });
  };
  using std::to_string;
  const std::string name = "window " + to_string(window.filters) + "x" + to_string(choice.rows) +
                           "x" + to_string(window.cols) + "x" +
                           to_string(choice.geometry.thread_images) + " of " +
                           to_string(window.height) + "x" + to_string(window.width);
  return {name, MainLoop::simt, choice.microseconds, layout.bytes(), launch};
}

}  // namespace

std::vector<ConvKernel> wgrad_kernels(const ConvProblem& problem, const Device& device) {
  constexpr std::size_t offered = 4;
  std::vector<ConvKernel> all;
  std::optional<Choice> unaligned;
  for (std::size_t index = 0; index < std::size(wgrad_windows); ++index) {
    if (!suits(wgrad_windows[index], problem)) continue;
    const std::vector<Choice> choices = choices_of(index, problem, device);
    if (!unaligned) unaligned = choices.front();
    for (std::size_t rank = 0; rank < std::min(offered, choices.size()); ++rank) {
      all.push_back(kernel_of(choices[rank], *unaligned, problem, device));
    }
  }
  return all;
}

}  // namespace warpbook::depthwise
