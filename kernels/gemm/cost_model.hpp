// Predicts times well enough to put kernels in order. Its rates are those of Hopper; on another
// GPU the microseconds are off, but the trade-offs between tiles are much the same.
#pragma once

#include <vector>

#include "kernels/device.hpp"
#include "kernels/gemm/tiles.hpp"

namespace warpbook {

inline constexpr double cycles_per_microsecond = 1700;

struct ProductCost {
  GemmSize size;
  int element_bytes;
  int padded_depth;       // as the loop walks it, with the zeros that fill out its steps
  bool by_element;        // the operands cannot be copied in whole chunks
  double a_elements = 0;  // in memory, which for an im2col operand is fewer than rows × depth
  int cluster_blocks = 1;
};

/// How much slower than Hopper's its tf32 is, beside its plain fp32.
inline double tf32_slowdown(const Device& device) {
  return device.has_fast_tf32 ? 1 : 4;
}

/// The longer of two times, and somewhat more where they are close, since no overlap is perfect.
double overlapped(double first, double second);

/// The microseconds of a kernel that keeps its busiest multiprocessor for so many cycles, while it
/// moves so many bytes to or from memory.
double predict_cycles(double cycles, double bytes, const Device& device);

/// The numbers of blocks that are worth trying on each tile of a product.
std::vector<int> cluster_sizes(const Tile& tile, const GemmSize& size, int steps,
                               const Device& device);

/// Of the busiest multiprocessor, if memory kept up.
double product_cycles(const Tile& tile, const ProductCost& product, const Device& device);

double predict_product(const Tile& tile, const ProductCost& product, const Device& device);

double predict_thin_product(const GemmSize& size, int element_bytes, const Device& device);

/// A kernel that is limited by the traffic to memory, or by the instructions that its threads run.
double predict_simple_kernel(double bytes, double thread_instructions, const Device& device);

}  // namespace warpbook
