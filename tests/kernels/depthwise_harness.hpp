// What the depthwise tests of all three passes share.
#pragma once

#include <algorithm>
#include <vector>

#include "common/backend.hpp"
#include "tests/kernels/harness.hpp"

namespace warpbook::test {

inline std::vector<ConvPlan> depthwise_plans(const ConvProblem& problem) {
  return ConvPlan::all(problem, {.algorithm = "depthwise"});
}

inline ConvShape random_depthwise_shape(Seed seed) {
  RandomRange between(seed);
  const auto rarely_above_one = [&](int most) { return between(0, 3) == 0 ? between(1, most) : 1; };
  ConvShape shape;
  shape.batch = between(1, on_gpu ? 20 : 3);
  shape.channels = shape.groups = between(1, on_gpu ? 40 : 3) << between(0, 2);
  shape.filters = shape.channels * rarely_above_one(3);
  if (between(0, 1) == 0) {  // for a window
    shape.filter_height = shape.filter_width = 2 * between(1, 3) + 1;
    shape.stride.h = shape.stride.w = between(1, 2);
  } else {
    shape.filter_height = between(1, 14);
    shape.filter_width = between(1, 20);
    shape.stride = {rarely_above_one(4), rarely_above_one(6)};
  }
  shape.dilation = {rarely_above_one(3), rarely_above_one(4)};
  shape.padding = {between(0, shape.filter_height), between(0, shape.filter_width)};
  const auto extent = [&](int taps, int dilation, int padding) {
    return std::max(0, dilation * (taps - 1) - 2 * padding) + between(1, on_gpu ? 70 : 30);
  };
  shape.height = extent(shape.filter_height, shape.dilation.h, shape.padding.h);
  shape.width = extent(shape.filter_width, shape.dilation.w, shape.padding.w);
  return shape;
}

}  // namespace warpbook::test
