// The sizes of dense tensors, counted in 64 bits.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/conv_shape.hpp"
#include "common/data_type.hpp"
#include "common/errors.hpp"

namespace warpbook {

/// Outermost first: neighbours along the last axis are neighbours in memory. A scalar has none.
using Extents = std::vector<std::int64_t>;

/// For example "64x3x224x224".
inline std::string describe(const Extents& extents) {
  std::string text;
  for (const std::int64_t extent : extents)
    text += (text.empty() ? "" : "x") + std::to_string(extent);
  return extents.empty() ? "a scalar" : text;
}

/// Throws BadInput if an extent is negative, or the tensor absurdly large. It may be empty.
inline std::int64_t element_count(const Extents& extents) {
  std::int64_t product = 1;
  bool is_empty = false;
  for (const std::int64_t extent : extents) {
    if (extent < 0) throw BadInput("the shape " + describe(extents) + " has a negative size");
    is_empty |= extent == 0;
    if (extent == 0) continue;
    if (product > largest_tensor / extent) {
      throw BadInput("the shape " + describe(extents) + " has more than 2^40 elements");
    }
    product *= extent;
  }
  return is_empty ? 0 : product;
}

/// From 0 to the rank. As in PyTorch, -1 is the last axis. Throws BadInput if there is no such
/// axis.
inline int checked_axis(const Extents& extents, int axis) {
  const int rank = static_cast<int>(extents.size());
  if (axis < -rank || axis >= rank) {
    throw BadInput(describe(extents) + " has no axis " + std::to_string(axis));
  }
  return axis < 0 ? axis + rank : axis;
}

/// Seen from one of its axes, every tensor has just three: [outer][length][inner].
struct AxisView {
  std::int64_t outer, length, inner;
};

inline AxisView around_axis(const Extents& extents, int axis) {
  element_count(extents);
  const auto at = extents.begin() + checked_axis(extents, axis);
  return {element_count({extents.begin(), at}), *at, element_count({at + 1, extents.end()})};
}

/// A batch of images. Its sizes are named in PyTorch's order, whatever the layout.
struct ImageShape {
  std::int64_t batch = 1, channels = 1, height = 1, width = 1;

  bool operator==(const ImageShape&) const = default;

  __host__ __device__ std::int64_t size() const { return batch * channels * height * width; }
  Extents as_stored(Layout layout) const {
    if (layout == Layout::nchw) return {batch, channels, height, width};
    return {batch, height, width, channels};
  }
};

}  // namespace warpbook
