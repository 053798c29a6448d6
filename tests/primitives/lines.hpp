// Shapes that take each path through the reduction skeleton.
#pragma once

#include <string>
#include <vector>

#include "tests/primitives/support.hpp"

namespace warpbook::test {

/// Each is [outer][length][inner], and is reduced along the middle axis.
inline const std::vector<Extents> small_lines{
    {1, 1, 1},    {5, 1, 3},   {70, 2, 1}, {37, 49, 1},  // rows that start anywhere in a chunk
    {67, 64, 1},  {41, 24, 1},                           // swizzled rows
    {3, 1031, 1},                                        // a team of several warps
    {3, 50, 24},  {2, 37, 7},  {9, 5, 64},               // columns, in chunks and not
};
/// These need a cluster to stay on chip, and are summed in parts.
inline const std::vector<Extents> long_lines{{2, 25013, 1}, {1, 1601, 16}};
/// These cannot stay on chip.
inline const std::vector<Extents> endless_lines{{1, 950001, 1}, {1, 60001, 16}};

inline Extents random_lines(Dice& dice) {
  const auto size = [&](int bits) { return dice(1, 1 << dice(0, bits)) << dice(0, 3); };
  while (true) {
    const Extents extents{size(6), size(12), dice(0, 1) == 0 ? 1 : size(5)};
    if (element_count(extents) < 200000) return extents;
  }
}

inline std::string describe_case(const Extents& extents, DataType type, int misalignment) {
  return describe(extents) + " " + std::string(name_of(type)) + ", misaligned by " +
         std::to_string(misalignment);
}

}  // namespace warpbook::test
