// The twin of kernels/ptx/tma.cuh. Loads and stores happen as late as they may: at their wait.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace warpbook::sim {
void land_tma_stores(int pending);
}

namespace warpbook::ptx {

bool is_elected();
void tma_load(void* shared, const CUtensorMap& map, std::uint64_t* barrier, int x, int y, int z,
              int w = 0);
void tma_load_im2col(void* shared, const CUtensorMap& map, std::uint64_t* barrier, int channel,
                     int col, int row, int image, std::uint16_t col_offset,
                     std::uint16_t row_offset);
void tma_store(const CUtensorMap& map, const void* shared, int x, int y, int z, int w = 0);
void tma_store_commit();

template <int Pending>
void tma_store_wait() {
  sim::land_tma_stores(Pending);
}

// There is no cache to warm.
template <class... Coordinates>
void tma_prefetch(const CUtensorMap& /*map*/, Coordinates... /*coordinates*/) {}
template <class... Coordinates>
void tma_prefetch_im2col(const CUtensorMap& /*map*/, Coordinates... /*coordinates*/) {}
inline void prefetch_tensor_map(const CUtensorMap& /*map*/) {}

}  // namespace warpbook::ptx
