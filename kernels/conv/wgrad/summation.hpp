// The two halves of a weights' gradient: a kernel that sums each part of the pixels, and one that
// adds the parts up. Only the second need know how dw is laid out.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/conv/algorithms.hpp"
#include "kernels/conv/strides.hpp"
#include "kernels/device.hpp"
#include "kernels/gemm/tiles.hpp"

namespace warpbook::wgrad {

/// A kernel that makes one gradient in fp32 for each part, one after the other.
struct Summation {
  std::string name;
  MainLoop main_loop;
  double predicted_microseconds;
  int parts;
  Strides strides;  // of one part's sums, which may have gaps
  /// If there is one part and it is laid out like dw, `sums` may be null: it then rounds into dw.
  std::function<void(const ConvTensors&, float* sums, cudaStream_t)> launch;
  bool can_round = true;
};

// Each main loop's. All but the first need NHWC, with each group's channels and filters in whole
// chunks, and aligned pointers.
std::vector<Summation> on_simt(const ConvProblem& problem, const Device& device);
std::vector<Summation> on_mma(const ConvProblem& problem, const Device& device);
std::vector<Summation> on_wgmma(const ConvProblem& problem, const Device& device);

bool are_aligned(const ConvTensors& tensors);

/// For first layers. It takes x in `problem`'s layout as it is, and only dy as the others do.
std::vector<Summation> with_few_channels(const ConvProblem& problem, const Device& device);

/// The pixels, cut into runs of whole steps. The last may be shorter, but is not empty.
struct Parts {
  int count, pixels;
};

/// At most so many.
Parts cut_into(int count, const ConvShape& shape, int step_pixels);

/// The cuts that are worth trying for a product of `size`, if the GPU runs `slots` tiles at once.
/// None has a part deeper than `deepest`. The first has the fewest parts.
std::vector<Parts> cuts_to_try(const ConvShape& shape, const GemmSize& size, const Tile& tile,
                               int slots, int step_pixels, int deepest);

/// For a kernel that keeps its busiest multiprocessor for so many cycles.
double predict_summation(double cycles, int parts, const ConvProblem& problem,
                         const Device& device);

/// Where the sums of a problem's gradient lie. They may be those of a wider problem, made by
/// merging groups and padding.
struct SumsLayout {
  int parts;
  Strides strides;
  int groups, group_filters;  // of the wider problem

  std::int64_t part_floats() const { return strides.image * groups * group_filters; }
};

/// Launches the kernel that adds the parts up, and rounds the totals into dw.
void add_parts(const float* sums, const SumsLayout& layout, const ConvProblem& problem, void* dw,
               const Device& device, cudaStream_t stream);

double predict_adding(const SumsLayout& layout, const ConvProblem& problem, const Device& device);

}  // namespace warpbook::wgrad
