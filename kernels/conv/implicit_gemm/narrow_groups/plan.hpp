// Chooses the bundles, runs and tiles of the kernel for narrow groups.
#pragma once

#include <string>
#include <vector>

#include "kernels/conv/implicit_gemm/narrow_groups/geometry.cuh"
#include "kernels/launch.cuh"

namespace warpbook::narrow_groups {

struct Plan {
  std::string name;
  Geometry geometry;
  int lane_pixels;
  LaunchShape blocks;
  double predicted_microseconds = 0;
};

/// The most promising few for an input in NHWC; none if the groups are wide or nothing fits.
std::vector<Plan> plans(const ConvProblem& problem, Layout output_layout, const Device& device);

}  // namespace warpbook::narrow_groups
