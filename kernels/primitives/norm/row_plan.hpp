// How the kernels of layer_rows.cuh divide a matrix. The blocks along the grid's x take rows in
// turn. If a row is too long for one, the blocks along y, a cluster, take a segment each.
#pragma once

#include <climits>
#include <cstdint>
#include <optional>

#include "kernels/primitives/reduction/tiling.hpp"

namespace warpbook::norm {

/// What a thread has on its way from memory.
inline constexpr int slot_bytes_per_thread = 128;

/// What a kernel can take.
struct RowLimits {
  int columns_per_thread;
  int cluster_blocks = 1;
  int turns = INT_MAX;    // rows for each team
  int bytes_per_row = 0;  // of shared memory, for the kernel's own use
};

struct RowPlan {
  std::int64_t rows;
  int length;
  reduction::TeamShape teams;
  std::int64_t blocks;  // along x
  int turns;            // the most rows that a team gets
  int shared_bytes;     // the slots, the teams' board, and then the kernel's own
  bool copies_async;

  /// Nothing, unless the rows are whole chunks, and fit.
  static std::optional<RowPlan> of(const AxisView& view, DataType type, const RowLimits& limits,
                                   const Device& device);

  __host__ __device__ int slots_bytes() const { return teams.threads() * slot_bytes_per_thread; }
};

}  // namespace warpbook::norm
