#include "kernels/gemm/cost_model.hpp"

#include <algorithm>
#include <cmath>

namespace warpbook {
namespace {

// The rates are fitted to the times of single kernels on an H200: see docs/tuning.md.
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
  constexpr double lone_step_cycles = 225;   // the waits that a second block would have hidden
  constexpr double rounding_slowdown = 1.2;  // in tf32
  constexpr double split_slowdown = 3.75;
  constexpr double cycles_per_gathered_element = 0.25;

  const double sums = 1.0 * tile.rows * tile.columns;
  const double rows = tile.rows + tile.columns;
  const double steps = 1.0 * product.padded_depth * product.element_bytes / stage_row_bytes;
  double step = sums / sums_per_cycle + rows * stage_row_bytes / copied_bytes_per_cycle;
  if (product.element_bytes == sizeof(float))
    step *= tile.split ? split_slowdown * tf32_slowdown(device) : rounding_slowdown;
  if (waves == 1) step += lone_step_cycles;
  const double gathered = product.by_element ? rows * product.padded_depth : 0;
  return waves * (start_cycles + steps * step + gathered * cycles_per_gathered_element +
                  sums / stored_sums_per_cycle);
}

/// The wgmma loop fed by TMA, in a cluster or not. A busy GPU runs its products more slowly, for
/// lack of power, and has its loads queue for the L2 cache.
double tma_cycles(const Tile& tile, const ProductCost& product, double tiles,
                  const Device& device) {
  constexpr double sums_per_cycle = 33.8;  // that a step adds to
  constexpr double busy_slowdown = 0.17;
  constexpr double row_cycles = 0.26;
  constexpr double busy_row_cycles = 1.6;
  constexpr double cut_row_cycles = 9.6;  // TMA is slow to make the zeros past a tensor's edge
  constexpr double absent_row_cycles = 3.5;
  constexpr double least_step_cycles = 200;
  constexpr double stored_bytes_per_cycle = 31;
  constexpr double ragged_store_slowdown = 1.3;
  constexpr double last_store_slowdown = 1.45;  // which no other consumer's products hide
  constexpr double cluster_row_slowdown = 1.1;  // neighbours no longer ask for the same rows
  constexpr double cluster_cycles = 1000;
  constexpr double shared_sums_per_cycle = 3.8;
  constexpr double share_that_clusters_fill = 0.85;  // a cluster must fit in one part of the chip

  const GemmSize& size = product.size;
  const double blocks = tiles * product.cluster_blocks;
  const double busy = std::min(1.0, blocks / device.multiprocessors);
  const double waves = std::ceil(blocks / device.multiprocessors /
                                 (product.cluster_blocks > 2 ? share_that_clusters_fill : 1));
  const double steps = std::ceil(1.0 * product.padded_depth * product.element_bytes /
                                 stage_row_bytes / product.cluster_blocks);
  const double sums = 1.0 * tile.rows * tile.columns;

  const double absent_columns =
      tile.columns - 1.0 * size.columns / std::max(1, ceil_div(size.columns, tile.columns));
  const double loads = (tile.rows + tile.columns) * (row_cycles + busy * busy_row_cycles) *
                           (tile.in_cluster ? cluster_row_slowdown : 1) +
                       tile.rows * cut_row_cycles * (1 - 1.0 * size.depth / product.padded_depth) +
                       absent_columns * absent_row_cycles;
  const double products = sums / sums_per_cycle * (1 + busy * busy_slowdown);
  const double main_loop = steps * overlapped(overlapped(products, loads), least_step_cycles);
  if (tile.in_cluster) return waves * (main_loop + sums / shared_sums_per_cycle) + cluster_cycles;

  const bool has_ragged_rows = size.columns % (stage_row_bytes / product.element_bytes) != 0;
  const double stores = sums * product.element_bytes / stored_bytes_per_cycle *
                        (has_ragged_rows ? ragged_store_slowdown : 1);
  return tile.in_turns ? waves * overlapped(main_loop, stores) + stores * last_store_slowdown
                       : waves * (main_loop + stores);
}

/// The simt loop, and the wgmma loop when it gathers or splits.
double other_cycles(const Tile& tile, const ProductCost& product, double waves,
                    const Device& device) {
  const double epilogue = 1.0 * tile.rows * tile.columns * product.element_bytes /
                          (tile.split ? split_epilogue_bytes_per_cycle : epilogue_bytes_per_cycle);
  // simt hides latency behind another block's work, so one block takes as long as two.
  return (waves + (tile.loop == MainLoop::simt ? 1 : 0)) *
         (main_loop_cycles(tile, product, device) + epilogue);
}

}  // namespace

double overlapped(double first, double second) {
  constexpr double sharpness = 4;
  return std::pow(std::pow(first, sharpness) + std::pow(second, sharpness), 1 / sharpness);
}

double predict_cycles(double cycles, double bytes, const Device& device) {
  const double memory_cycles = bytes / memory_bytes_per_cycle / device.multiprocessors;
  return launch_microseconds + overlapped(cycles, memory_cycles) / cycles_per_microsecond;
}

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

double product_cycles(const Tile& tile, const ProductCost& product, const Device& device) {
  const GemmSize& size = product.size;
  const double tiles =
      1.0 * size.batch * ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns);
  const double waves = std::ceil(tiles / device.multiprocessors);
  const bool is_plain_tma = tile.loop == MainLoop::wgmma && !tile.split && !product.by_element;
  return is_plain_tma                 ? tma_cycles(tile, product, tiles, device)
         : tile.loop == MainLoop::mma ? mma_cycles(tile, product, waves, device)
                                      : other_cycles(tile, product, waves, device);
}

double predict_product(const Tile& tile, const ProductCost& product, const Device& device) {
  const GemmSize& size = product.size;
  const double elements = product.a_elements + 1.0 * size.batch * size.columns *
                                                   (copies_of_b(tile) * size.depth + size.rows);
  return predict_cycles(product_cycles(tile, product, device), elements * product.element_bytes,
                        device);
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
