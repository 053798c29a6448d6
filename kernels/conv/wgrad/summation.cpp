#include "kernels/conv/wgrad/summation.hpp"

#include <algorithm>
#include <set>

#include "kernels/gemm/cost_model.hpp"

namespace warpbook::wgrad {

Parts cut_into(int count, const ConvShape& shape, int step_pixels) {
  const int steps = std::max(1, ceil_div<int>(shape.out_pixels(), step_pixels));
  const int part_steps = ceil_div(steps, count);
  return {ceil_div(steps, part_steps), part_steps * step_pixels};
}

std::vector<Parts> cuts_to_try(const ConvShape& shape, const GemmSize& size, const Tile& tile,
                               int slots, int step_pixels, int deepest) {
  const double tiles =
      1.0 * size.batch * ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns);
  const int fewest = std::max(1, ceil_div<int>(shape.out_pixels(), deepest));
  if (tiles * fewest > largest_extent) return {};

  std::set<int> counts{cut_into(fewest, shape, step_pixels).count};
  for (const double waves : {0.5, 0.75, 1.0, 2.0, 3.0, 4.0}) {
    const int count = std::max<int>(fewest, waves * slots / tiles);
    counts.insert(cut_into(count, shape, step_pixels).count);
  }
  std::vector<Parts> cuts;
  cuts.reserve(counts.size());
  for (const int count : counts) cuts.push_back(cut_into(count, shape, step_pixels));
  return cuts;
}

double predict_summation(double cycles, int parts, const ConvProblem& problem,
                         const Device& device) {
  const ConvShape& shape = problem.shape;
  const double x_elements = std::min<double>(
      shape.input_size(), 1.0 * shape.out_pixels() * shape.taps() * shape.channels);
  const double elements = x_elements + shape.output_size() + shape.weight_size();
  const double sums = parts == 1 ? 0 : 1.0 * parts * shape.weight_size();
  return predict_cycles(cycles, elements * element_bytes(problem.type) + sums * sizeof(float),
                        device);
}

}  // namespace warpbook::wgrad
