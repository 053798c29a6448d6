// What the simulator keeps in a CUtensorMap.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

namespace warpbook::sim {

inline constexpr int box_row_bytes = 128;  // the width of the one swizzle that is simulated

struct TensorMap {
  std::byte* address;
  std::uint64_t driver_flags;  // unused, as programs may patch this word of a real map
  CUtensorMapDataType type;
  int box_rows;
  int box_width;  // of a tiled map: the rows that follow the second axis, before the third moves on
  std::int64_t sizes[4];                           // innermost first
  std::int64_t strides[4];                         // in bytes
  int lower_corner[2], upper_corner[2], steps[2];  // of an im2col map, width first
};
static_assert(sizeof(TensorMap) <= sizeof(CUtensorMap));

}  // namespace warpbook::sim
