// From a photograph to a network's input, as timm does it: resize, crop the centre, normalise.
#pragma once

#include <array>

#include "common/io/array.hpp"

namespace warpbook::cli {

inline constexpr int colours = 3;

enum class Interpolation { bilinear, bicubic };

struct Preparation {
  int side;              // of the square that the network sees
  double crop_fraction;  // the share of the photograph's shorter side that is in that square
  Interpolation interpolation = Interpolation::bicubic;
  std::array<float, colours> mean{0.485F, 0.456F, 0.406F};  // these two are ImageNet's
  std::array<float, colours> deviation{0.229F, 0.224F, 0.225F};
};

/// From 1 × C × H × W in [0, 1], C being 1 or 3, to 1 × 3 × side × side.
Array prepared(const Array& photograph, const Preparation& preparation);

}  // namespace warpbook::cli
