// In the halo kernel and those for first layers, a block keeps 64 filters, and works through many
// tiles of pixels with them. blockIdx.x picks the filters, and blockIdx.y the first tile.
#pragma once

#include <cuda_runtime.h>

namespace warpbook {

inline constexpr int tile_filters = 64;

__device__ inline int first_filter() {
  return blockIdx.x * tile_filters;
}

}  // namespace warpbook
