#include "kernels/gemm/cost_model.hpp"

#include <algorithm>
#include <cmath>

namespace warpbook {
namespace {

// The rates are fitted to the times of single kernels on an H200: see docs/performance-fp32.md.
constexpr double cycles_per_microsecond = 1700;
constexpr double launch_microseconds = 2;

// What one multiprocessor does in a cycle.
constexpr double memory_bytes_per_cycle = 17;
constexpr double cache_bytes_per_cycle = 56;
constexpr double epilogue_bytes_per_cycle = 40;
constexpr double tma_zero_bytes_per_cycle = 10;  // a box that hangs over the tensor's edge is slow
constexpr double thread_instructions_per_cycle = 100;
constexpr double simt_multiply_adds_per_cycle = 51;
constexpr double wgmma_operand_bytes_per_cycle = 4096;  // multiply-adds × the element's size

constexpr double small_tile_efficiency = 0.8;  // of simt, with 64 rows instead of 128
constexpr double instructions_per_gathered_element = 40;
constexpr double lone_producer_slowdown = 1.8;  // in the wgmma loop only one warpgroup gathers

// A split product's time, in tf32 products. A narrow tile splits A more often for the same work.
constexpr double wide_split_products = 2.9;
constexpr double narrow_split_products = 3.75;
constexpr double split_epilogue_bytes_per_cycle = 21;

double products_of(const Tile& tile, const Device& device) {
  if (!tile.split) return 1;
  return (tile.columns < 128 ? narrow_split_products : wide_split_products) * tf32_slowdown(device);
}

double multiply_adds_per_cycle(const Tile& tile, int element_bytes, const Device& device) {
  const double wgmma = wgmma_operand_bytes_per_cycle / element_bytes / products_of(tile, device);
  if (tile.loop == MainLoop::wgmma) return wgmma;
  return simt_multiply_adds_per_cycle * (tile.rows < 128 ? small_tile_efficiency : 1);
}

double copies_of_b(const Tile& tile) {
  return takes_b_in_halves(tile) ? 2 : 1;
}

double load_cycles(const Tile& tile, const ProductCost& product) {
  const double elements = (tile.rows + copies_of_b(tile) * tile.columns) * product.padded_depth;
  const double from_cache = elements * product.element_bytes / cache_bytes_per_cycle;
  if (tile.loop != MainLoop::wgmma || product.by_element) return from_cache;

  const GemmSize& size = product.size;
  const double columns_in_tile = 1.0 * size.columns / ceil_div(size.columns, tile.columns);
  const double zeros = 1.0 * tile.rows * (product.padded_depth - size.depth) +
                       (tile.columns - columns_in_tile) * product.padded_depth;
  return from_cache + zeros * product.element_bytes / tma_zero_bytes_per_cycle;
}

double main_loop_cycles(const Tile& tile, const ProductCost& product, const Device& device) {
  const double multiply_adds = 1.0 * tile.rows * tile.columns * product.padded_depth;
  const double cycles =
      std::max(multiply_adds / multiply_adds_per_cycle(tile, product.element_bytes, device),
               load_cycles(tile, product));
  if (!product.by_element || tile.loop == MainLoop::simt) return cycles;

  const double instructions =
      instructions_per_gathered_element * (tile.rows + tile.columns) * product.padded_depth;
  return cycles + instructions / thread_instructions_per_cycle * lone_producer_slowdown;
}

/// In the mma loop the same warps copy, multiply and store, so those times add up.
double mma_cycles(const Tile& tile, const ProductCost& product, double waves,
                  const Device& device) {
  constexpr double sums_per_cycle = 39.5;  // that a step adds to
  constexpr double copied_bytes_per_cycle = 63.5;
  constexpr double stored_sums_per_cycle = 8.8;
  constexpr double start_cycles = 130;
  constexpr double lone_step_cycles = 225;  // the waits that a second block would have hidden
  constexpr double split_slowdown = 3.75;
  constexpr double cycles_per_gathered_element = 0.2;

  const double sums = 1.0 * tile.rows * tile.columns;
  const double rows = tile.rows + tile.columns;
  const double steps = 1.0 * product.padded_depth * product.element_bytes / stage_row_bytes;
  double step = sums / sums_per_cycle + rows * stage_row_bytes / copied_bytes_per_cycle;
  if (tile.split) step *= split_slowdown * tf32_slowdown(device);
  if (waves == 1) step += lone_step_cycles;
  const double gathered = product.by_element ? rows * product.padded_depth : 0;
  return waves * (start_cycles + steps * step + gathered * cycles_per_gathered_element +
                  sums / stored_sums_per_cycle);
}

/// The longer of two times, and somewhat more where they are close, since no overlap is perfect.
double overlapped(double first, double second) {
  constexpr double sharpness = 4;
  return std::pow(std::pow(first, sharpness) + std::pow(second, sharpness), 1 / sharpness);
}

}  // namespace

std::vector<int> cluster_sizes(const Tile& tile, const GemmSize& size, int steps,
                               const Device& device) {
  if (!tile.in_cluster) return {1};
  const double tiles =
      1.0 * size.batch * ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns);
  std::vector<int> sizes;
  for (const int blocks : {2, 3, 4, 6, 8}) {
    if (blocks <= steps && tiles * blocks <= 2 * device.multiprocessors) sizes.push_back(blocks);
  }
  return sizes;
}

double predict_product(const Tile& tile, const ProductCost& product, const Device& device) {
  const GemmSize& size = product.size;
  const double tiles =
      1.0 * size.batch * ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns);
  // simt hides latency behind another block's work, so one block takes as long as two.
  const double waves =
      std::ceil(tiles / device.multiprocessors) + (tile.loop == MainLoop::simt ? 1 : 0);
  const double main_loop = main_loop_cycles(tile, product, device);
  const double epilogue = 1.0 * tile.rows * tile.columns * product.element_bytes /
                          (tile.split ? split_epilogue_bytes_per_cycle : epilogue_bytes_per_cycle);
  const double cycles = tile.loop == MainLoop::mma ? mma_cycles(tile, product, waves, device)
                        : tile.in_turns ? waves * std::max(main_loop, epilogue) + epilogue
                                        : waves * (main_loop + epilogue);
  const double elements = product.a_elements + 1.0 * size.batch * size.columns *
                                                   (copies_of_b(tile) * size.depth + size.rows);
  const double memory_cycles =
      elements * product.element_bytes / memory_bytes_per_cycle / device.multiprocessors;
  return launch_microseconds + overlapped(cycles, memory_cycles) / cycles_per_microsecond;
}

double predict_thin_product(const GemmSize& size, int element_bytes, const Device& device) {
  constexpr double instructions_per_output = 150;
  constexpr double instructions_per_product = 30;
  const double outputs = 1.0 * size.batch * size.rows * size.columns;
  const double operands = 1.0 * size.batch * (size.rows + size.columns) * size.depth;
  return predict_simple_kernel(
      (operands + outputs) * element_bytes,
      outputs * (instructions_per_output + instructions_per_product * size.depth), device);
}

double predict_simple_kernel(double bytes, double thread_instructions, const Device& device) {
  const double cycles =
      std::max(bytes / memory_bytes_per_cycle, thread_instructions / thread_instructions_per_cycle);
  return launch_microseconds + cycles / device.multiprocessors / cycles_per_microsecond;
}

}  // namespace warpbook
