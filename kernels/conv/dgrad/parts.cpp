#include "kernels/conv/dgrad/parts.hpp"

#include <algorithm>

namespace warpbook::dgrad {
namespace {

Band band_of(const Axis& axis, int first_phase, int end_phase) {
  const int taps = axis.taps_of(first_phase);
  const int reach = (taps - 1) * axis.dy_step();
  // With `reach` of padding, the results would run from 0 to `last`. These fall within dx.
  const int last = axis.outputs + reach - 1;
  const int first_used = -floor_div(axis.first_pixel_of(end_phase - 1), axis.stride);
  const int last_used = floor_div(axis.pixels - 1 - axis.first_pixel_of(first_phase), axis.stride);
  const int skipped = std::max(0, std::min({first_used, last - last_used, reach, last / 2}));
  return {first_phase, end_phase - first_phase, taps, reach - skipped, skipped};
}

bool is_uneven(const Axis& axis) {
  return axis.taps_of(0) != axis.taps_of(axis.phases() - 1);
}

std::vector<Band> bands_of(const Axis& axis, bool merged) {
  if (merged || !is_uneven(axis)) return {band_of(axis, 0, axis.phases())};
  const int longer_phases = axis.taps % axis.tap_step();
  return {band_of(axis, 0, longer_phases), band_of(axis, longer_phases, axis.phases())};
}

}  // namespace

std::vector<Part> parts_of(const ConvProblem& problem, bool merged) {
  const ConvShape& shape = problem.shape;
  const Axis rows = Axis::down(shape);
  const Axis cols = Axis::across(shape);
  std::vector<Part> parts;
  for (const Band& down : bands_of(rows, merged)) {
    for (const Band& across : bands_of(cols, merged)) {
      require_product("the channels of the phases", {shape.channels, down.phases, across.phases},
                      largest_extent);
      const ConvShape forward{
          .batch = shape.batch,
          .channels = shape.filters,
          .height = rows.outputs,
          .width = cols.outputs,
          .filters = shape.channels * down.phases * across.phases,
          .filter_height = down.taps,
          .filter_width = across.taps,
          .padding = {down.padding, across.padding},
          .dilation = {down.taps > 1 ? rows.dy_step() : 1, across.taps > 1 ? cols.dy_step() : 1},
          .groups = shape.groups};
      validate(forward);
      parts.push_back({down, across, {forward, problem.type, problem.layout}});
    }
  }
  return parts;
}

bool has_uneven_phases(const ConvShape& shape) {
  return is_uneven(Axis::down(shape)) || is_uneven(Axis::across(shape));
}

bool is_one_convolution(const ConvShape& shape) {
  return std::ranges::all_of(std::array{Axis::down(shape), Axis::across(shape)}, [](Axis axis) {
    return axis.stride == 1 && axis.padding <= (axis.taps - 1) * axis.dilation;
  });
}

}  // namespace warpbook::dgrad
