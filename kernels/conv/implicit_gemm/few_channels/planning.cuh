// What the two kernels for first layers share on the host: the size of a block, and its cost.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "kernels/conv/algorithms.hpp"
#include "kernels/conv/implicit_gemm/few_channels/staging.cuh"
#include "kernels/gemm/cost_model.hpp"

namespace warpbook::few_channels {

/// The input rows that so many rows of output read. A double, since strides may be enormous.
inline double halo_height_for(int out_rows, const ConvShape& shape) {
  return (out_rows - 1.0) * shape.stride.h + (shape.filter_height - 1.0) * shape.dilation.h + 1;
}

/// As many teams as fit, on a block for each multiprocessor. No threads, if not even one team fits.
inline LaunchShape blocks_for(double common_bytes, double team_bytes, const ConvShape& shape,
                              const Device& device) {
  const int teams = std::clamp<double>((device.shared_bytes_per_block - common_bytes) / team_bytes,
                                       0, most_teams);
  const int filter_tiles = ceil_div(shape.filters, tile_filters);
  return {dim3(filter_tiles, device.multiprocessors / filter_tiles), teams * team_threads,
          teams == 0 ? 0 : static_cast<std::size_t>(common_bytes + teams * team_bytes),
          /*starts_early=*/true};
}

/// `compute_cycles` is what a tile takes of a multiprocessor once its halo has been staged.
inline double predict_teams(const Staging& staging, const TileGrid& grid, const LaunchShape& blocks,
                            double compute_cycles, const ConvProblem& problem,
                            const Device& device) {
  constexpr double start_microseconds = 1.75;  // mostly for the weights
  constexpr double round_cycles = 270;
  constexpr double round_latency = 940;
  constexpr double lone_team_slowdown = 1.6;
  constexpr double share_of_a_round_for_one_row = 0.4;

  // In a round, each of a team's threads has some loads in flight.
  const ConvShape& shape = problem.shape;
  const double rounds = ceil_div(staging.halo_width.value() * shape.channels, team_threads) *
                        (staging.halo_height == 1 ? share_of_a_round_for_one_row
                                                  : ceil_div(staging.halo_height, rows_in_flight));
  const double tiles = ceil_div<int>(grid.count(), blocks.grid.y);
  const double waves = std::ceil(tiles * team_threads / blocks.threads);
  const double work = tiles * (rounds * round_cycles + compute_cycles);
  const double waits = waves * (rounds * round_latency + compute_cycles * lone_team_slowdown);
  const double elements = shape.input_size() + shape.output_size();
  return start_microseconds +
         predict_cycles(std::hypot(work, waits), elements * element_bytes(problem.type), device);
}

/// Plans differ only by the shape of their tiles, so one of them is enough to offer.
inline void keep_the_faster(std::vector<ConvKernel>& best, const std::optional<ConvKernel>& other) {
  if (other && (best.empty() || other->predicted_microseconds < best[0].predicted_microseconds))
    best = {*other};
}

}  // namespace warpbook::few_channels
