// Which elements of a tensor belong together, for the references of reductions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpbook::reference {

/// The indices of some elements, in ascending order.
using Group = std::vector<std::size_t>;

/// A group for each element of a tensor of shape `kept`, which is `shape` with some sizes set to 1.
inline std::vector<Group> groups_of(const std::vector<std::int64_t>& shape,
                                    const std::vector<std::int64_t>& kept) {
  std::size_t elements = 1;
  std::size_t count = 1;
  for (const std::int64_t size : shape) elements *= size;
  for (const std::int64_t size : kept) count *= size;

  std::vector<Group> groups(count);
  std::vector<std::int64_t> coordinates(shape.size(), 0);
  for (std::size_t element = 0; element < elements; ++element) {
    std::size_t group = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      group = group * kept[axis] + (kept[axis] == 1 ? 0 : coordinates[axis]);
    }
    groups[group].push_back(element);
    for (std::size_t axis = shape.size(); axis-- > 0;) {  // like an odometer
      if (++coordinates[axis] < shape[axis]) break;
      coordinates[axis] = 0;
    }
  }
  return groups;
}

/// As in PyTorch, -1 is the last axis.
inline std::vector<Group> groups_along(const std::vector<std::int64_t>& shape, int axis) {
  std::vector<std::int64_t> kept = shape;
  kept.at(axis < 0 ? axis + shape.size() : axis) = 1;
  return groups_of(shape, kept);
}

}  // namespace warpbook::reference
