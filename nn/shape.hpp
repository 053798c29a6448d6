// The sizes of a tensor, in PyTorch's order. The rank says what the axes mean:
//
//   rank 1                 channel
//   rank 2          batch, channel
//   rank 3    time, batch, channel
//   rank 4          batch, channel, row, column
//   rank 5    time, batch, channel, row, column
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "common/extents.hpp"

namespace warpbook::nn {

class Shape {
 public:
  static constexpr int most_axes = 5;

  Shape() = default;  // of a scalar
  Shape(std::initializer_list<std::int64_t> extents) : Shape(Extents(extents)) {}
  /// Throws BadInput for a negative size, too many axes, or more than 2⁴⁰ elements.
  explicit Shape(Extents extents);

  bool operator==(const Shape&) const = default;

  const Extents& extents() const { return extents_; }
  int rank() const { return static_cast<int>(extents_.size()); }
  std::int64_t size() const { return element_count(extents_); }
  /// As in PyTorch, -1 is the last axis.
  std::int64_t operator[](int axis) const { return extents_[checked_axis(extents_, axis)]; }
  Shape with(int axis, std::int64_t extent) const;

  bool has_pixels() const { return rank() >= 4; }
  int channel_axis() const { return rank() - (has_pixels() ? 3 : 1); }
  std::int64_t channels() const { return images().channels; }
  /// How kernels see it: time is part of the batch, and a vector is an image of one pixel.
  ImageShape images() const;
  /// The same time and batch, of other images.
  Shape with_images(const ImageShape& images) const;
  /// The same time and batch, of vectors.
  Shape with_vectors(std::int64_t length) const;

  /// On the device the channels are innermost, which is the order that tensor cores read.
  Extents stored() const;
  int stored_axis(int axis) const;

 private:
  Extents extents_;
};

inline std::string describe(const Shape& shape) {
  return warpbook::describe(shape.extents());
}

}  // namespace warpbook::nn
