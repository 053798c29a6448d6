// Turns the tile table into kernels, for any operand.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "kernels/gemm/cost_model.hpp"
#include "kernels/gemm/mma_loop.cuh"
#include "kernels/gemm/simt_loop.cuh"
#include "kernels/gemm/wgmma_cluster.cuh"
#include "kernels/gemm/wgmma_loop.cuh"

namespace warpbook {

template <const auto& Tiles, std::size_t Index, class A>
void run_tile(const Product<A>& product, [[maybe_unused]] int cluster_blocks, const Device& device,
              cudaStream_t stream) {
  constexpr Tile tile = Tiles[Index];
  if constexpr (tile.loop == MainLoop::simt) {
    simt::run_product<tile.rows, tile.columns>(product, device, stream);
  } else if constexpr (tile.split && !std::is_same_v<typename A::Element, float>) {
    return;  // never offered, and so not compiled
  } else if constexpr (tile.loop == MainLoop::mma) {
    mma::run_product<tile.rows, tile.columns, tile.workers, tile.split>(product, device, stream);
  } else if constexpr (tile.split) {
    wgmma::run_split<tile.rows, tile.columns, tile.workers>(product, device, stream);
  } else if constexpr (tile.in_cluster) {
    wgmma::run_in_clusters<tile.rows, tile.columns>(product, cluster_blocks, device, stream);
  } else {
    wgmma::run_product<tile.rows, tile.columns, tile.workers, tile.in_turns>(product, device,
                                                                             stream);
  }
}

template <const auto& Tiles, class A, std::size_t... Indices>
auto tile_runners(std::index_sequence<Indices...> /*indices*/) {
  return std::array{&run_tile<Tiles, Indices, A>...};
}

/// Whether the tile keeps the accuracy of `type` over this depth.
inline bool is_accurate(const Tile& tile, DataType type, int depth) {
  if (tile.loop == MainLoop::simt) return true;
  if (type != DataType::fp32) return !tile.split && depth <= deepest_tensor_core_sum;
  const int partial_sum_bytes = tile.loop == MainLoop::mma ? slice_bytes : stage_row_bytes;
  return tile.split && depth <= most_partial_sums * (partial_sum_bytes / element_bytes(type));
}

/// The kernels that can compute products like `model`, whose pointers are null and so aligned.
template <const auto& Tiles, class A>
std::vector<ProductKernel<A>> product_kernels(const Product<A>& model, DataType type,
                                              const Device& device) {
  const auto runners = tile_runners<Tiles, A>(std::make_index_sequence<Tiles.size()>());
  const bool has_tma = wgmma::TmaLoader<A>::can_load(model);
  const int depth = model.size.depth;
  constexpr int step = stage_depth<typename A::Element>;

  std::vector<ProductKernel<A>> kernels;
  const auto offer = [&](const Tile& tile, bool is_gathered, int padded_depth, auto run,
                         int cluster_blocks = 1) {
    if (!device.can_run(tile.loop, type) || !is_accurate(tile, type, depth)) return;
    const ProductCost cost{model.size,
                           element_bytes(type),
                           padded_depth,
                           is_gathered,
                           model.a.elements_in_memory(model.size.batch),
                           cluster_blocks};
    std::string name = name_of(tile) + (is_gathered ? " gathered" : "");
    if (tile.in_cluster) name += " cluster of " + std::to_string(cluster_blocks);
    kernels.push_back(
        {name, tile.loop, predict_product(tile, cost, device), run, takes_b_in_halves(tile)});
  };
  for (std::size_t i = 0; i < Tiles.size(); ++i) {
    const Tile& tile = Tiles[i];
    const auto runner = [run = runners[i]](int cluster_blocks = 1) {
      return [=](const Product<A>& product, const Device& device, cudaStream_t stream) {
        run(product, cluster_blocks, device, stream);
      };
    };
    if (tile.loop == MainLoop::simt) {
      offer(tile, false, round_up(depth, simt_step_depth), runner());
    } else if (tile.loop == MainLoop::mma) {
      offer(tile, !model.a.has_whole_chunks(), round_up(depth, step), runner());
    } else if (has_tma) {
      const int steps = wgmma::TmaOperand<A>::steps(model.a);
      for (const int blocks : cluster_sizes(tile, model.size, steps, device)) {
        offer(tile, false, steps * step, runner(blocks), blocks);
      }
    }
  }
  if (!has_tma) offer(wgmma_gather_tile, true, round_up(depth, step), &wgmma::run_gathered<A>);
  return kernels;
}

}  // namespace warpbook
