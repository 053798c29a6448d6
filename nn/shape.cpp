#include "nn/shape.hpp"

#include <algorithm>
#include <utility>

namespace warpbook::nn {

Shape::Shape(Extents extents) : extents_(std::move(extents)) {
  if (rank() > most_axes) throw BadInput("the shape " + describe(*this) + " has more than 5 axes");
  element_count(extents_);
}

Shape Shape::with(int axis, std::int64_t extent) const {
  Extents changed = extents_;
  changed[checked_axis(extents_, axis)] = extent;
  return Shape(changed);
}

ImageShape Shape::images() const {
  if (rank() == 0) return {};
  const AxisView view = around_axis(extents_, channel_axis());
  if (!has_pixels()) return {view.outer, view.length};
  return {view.outer, view.length, (*this)[-2], (*this)[-1]};
}

Shape Shape::with_images(const ImageShape& images) const {
  Extents changed = with_vectors(images.channels).extents();
  changed.insert(changed.end(), {images.height, images.width});
  return Shape(changed);
}

Shape Shape::with_vectors(std::int64_t length) const {
  Extents changed(extents_.begin(), extents_.begin() + std::max(channel_axis(), 0));
  changed.push_back(length);
  return Shape(changed);
}

Extents Shape::stored() const {
  Extents stored(rank());
  for (int axis = 0; axis < rank(); ++axis) stored[stored_axis(axis)] = extents_[axis];
  return stored;
}

int Shape::stored_axis(int axis) const {
  axis = checked_axis(extents_, axis);
  if (axis == channel_axis()) return rank() - 1;
  return axis < channel_axis() ? axis : axis - 1;
}

}  // namespace warpbook::nn
