// The data gradient as forward convolutions of dy. Phases with equally many taps differ only in
// their weights, and in where their results go. So they make one convolution, a "part", which has
// a filter for each of their channels. Along an axis the first phases may have one tap more than
// the rest, so whatever the stride there are at most 2 × 2 parts:
//
//   7 taps at stride 3      phase 0: taps 0 3 6      a band of one phase
//                           phase 1: taps 1 4    ┐   a band of two
//                           phase 2: taps 2 5    ┘
#pragma once

#include <cuda_runtime.h>

#include <vector>

#include "common/conv_problem.hpp"
#include "kernels/conv/dgrad/phases.hpp"

namespace warpbook::dgrad {

inline constexpr int most_parts = 4;

/// Neighbouring phases of one axis.
struct Band {
  int first_phase, phases, taps;
  int padding;  // that dy needs
  int skipped;  // results at either end that are left out, since they fall outside dx
};

struct Part {
  Band down, across;
  /// Its filters are in the order (group, phase down, phase across, channel).
  ConvProblem forward;
};

/// Throws BadInput if a part would be too large to be a convolution. If `merged`, there is just one
/// part, and phases with too few taps are filled out with zeros.
std::vector<Part> parts_of(const ConvProblem& problem, bool merged);

/// Whether that takes any zeros.
bool has_uneven_phases(const ConvShape& shape);

/// Whether there is one part, and its result is dx as it stands.
bool is_one_convolution(const ConvShape& shape);

}  // namespace warpbook::dgrad
