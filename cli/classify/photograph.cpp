// timm resizes with Pillow: along the rows and then down the columns, rounding to 8 bits after
// each. We round where it does, and so get the same pixels.
#include "cli/classify/photograph.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace warpbook::cli {
namespace {

constexpr float white = 255;
constexpr double weight_steps = 1 << 22;  // Pillow's weights are in fixed point

int reach_of(Interpolation interpolation) {
  return interpolation == Interpolation::bilinear ? 1 : 2;
}

/// A triangle, or the Catmull-Rom cubic.
double weight_at(Interpolation interpolation, double distance) {
  const double d = std::abs(distance);
  if (d >= reach_of(interpolation)) return 0;
  if (interpolation == Interpolation::bilinear) return 1 - d;
  return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
}

/// The neighbouring old pixels that a new one is mixed from.
struct Taps {
  std::int64_t first;
  std::vector<double> weights;

  std::int64_t end() const { return first + std::ssize(weights); }

  template <class Pixel>
  float mix(const Pixel& old_pixel) const {
    double sum = 0;
    for (std::int64_t at = first; at < end(); ++at) sum += weights[at - first] * old_pixel(at);
    return std::clamp<float>(std::round(sum), 0, white);
  }
};

/// Along one axis, and only for the pixels that the crop keeps.
std::vector<Taps> taps_of(std::int64_t old_size, std::int64_t new_size, const Preparation& how) {
  const double scale = static_cast<double>(old_size) / new_size;
  const double stretch = std::max(scale, 1.0);  // antialiasing: the filter widens as we shrink
  const double reach = reach_of(how.interpolation) * stretch;
  const std::int64_t margin = std::llrint((new_size - how.side) / 2.0);  // a half goes to even

  std::vector<Taps> all(how.side);
  for (int pixel = 0; pixel < how.side; ++pixel) {
    auto& [first, weights] = all[pixel];
    const double centre = (margin + pixel + 0.5) * scale;
    first = std::max<std::int64_t>(std::llround(centre - reach), 0);
    const auto end = std::min<std::int64_t>(std::llround(centre + reach), old_size);
    for (std::int64_t at = first; at < end; ++at)
      weights.push_back(weight_at(how.interpolation, (at + 0.5 - centre) / stretch));
    const double total = std::reduce(weights.begin(), weights.end());
    for (double& weight : weights)
      weight = std::round(weight / total * weight_steps) / weight_steps;
  }
  return all;
}

/// Of one colour, in levels from 0 to 255.
std::vector<float> resized(const float* plane, std::int64_t width, const std::vector<Taps>& rows,
                           const std::vector<Taps>& cols) {
  const std::int64_t top = rows.front().first;
  std::vector<float> narrowed;
  for (std::int64_t row = top; row < rows.back().end(); ++row) {
    const auto in_row = [&](std::int64_t col) {
      return std::rint(plane[row * width + col] * white);
    };
    for (const Taps& taps : cols) narrowed.push_back(taps.mix(in_row));
  }
  std::vector<float> square;
  for (const Taps& taps : rows) {
    for (std::size_t col = 0; col < cols.size(); ++col) {
      const auto in_col = [&](std::int64_t row) {
        return narrowed[(row - top) * cols.size() + col];
      };
      square.push_back(taps.mix(in_col));
    }
  }
  return square;
}

}  // namespace

Array prepared(const Array& photograph, const Preparation& how) {
  const std::int64_t channels = photograph.shape[1];
  const std::int64_t height = photograph.shape[2];
  const std::int64_t width = photograph.shape[3];
  const auto shorter_side = static_cast<std::int64_t>(how.side / how.crop_fraction);
  const auto taps_along = [&](std::int64_t size) {
    return taps_of(size, shorter_side * size / std::min(height, width), how);
  };
  const std::vector<Taps> rows = taps_along(height);
  const std::vector<Taps> cols = taps_along(width);

  Array input{{1, colours, how.side, how.side}};
  for (int colour = 0; colour < colours; ++colour) {
    const float* plane = &photograph.values[colour % channels * height * width];  // grey: the same
    for (const float level : resized(plane, width, rows, cols))
      input.values.push_back((level / white - how.mean[colour]) / how.deviation[colour]);
  }
  return input;
}

}  // namespace warpbook::cli
