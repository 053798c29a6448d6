// Chooses the shape of a tile for the mma.sync kernel for first layers, and launches it.
#include "kernels/conv/implicit_gemm/few_channels/by_mma.cuh"

#include <optional>

#include "kernels/conv/implicit_gemm/conv_output.cuh"
#include "kernels/conv/implicit_gemm/few_channels/planning.cuh"
#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"

namespace warpbook::few_channels::by_mma {
namespace {

constexpr int most_channels = 16;  // beyond which whole chunks waste little

double predict(const Geometry& geometry, const LaunchShape& blocks, const ConvProblem& problem,
               const Device& device) {
  // For a run of pixels.
  constexpr double slice_cycles = 25;
  constexpr double split_slice_cycles = 64;
  const bool fills_sectors = geometry.out_width % run_pixels == 0;  // in NCHW
  const double store_cycles = problem.layout == Layout::nhwc ? 40 : fills_sectors ? 150 : 500;

  const double per_slice =
      problem.type == DataType::fp32 ? split_slice_cycles * tf32_slowdown(device) : slice_cycles;
  return predict_teams(geometry, geometry.grid, blocks,
                       geometry.runs * (per_slice * geometry.slices + store_cycles), problem,
                       device);
}

/// Nothing, if tiles of this shape do not fit in shared memory.
template <class T, bool Split>
std::optional<ConvKernel> with_tiles_of(int runs, int runs_across, const ConvProblem& problem,
                                        const Device& device) {
  const ConvShape& shape = problem.shape;
  const HeightWidth tile{runs / runs_across, runs_across * run_pixels};
  // The halo is one stride wider than it need be. Then the taps of a slice that turns a corner fall
  // in the same banks as if the row went on.
  const double halo_height = halo_height_for(tile.h, shape);
  const double halo_width =
      1.0 * tile.w * shape.stride.w + (shape.filter_width - 1.0) * shape.dilation.w + 1;
  const int planes = ceil_div(shape.channels, piece_channels<T>);
  const int slices = ceil_div(planes * shape.taps(), pieces_per_slice);
  const double common_bytes = 1.0 * ceil_div(slices, slices_per_step) * sizeof(WeightStep<T>) +
                              tile_filters * sizeof(float) +
                              1.0 * slices * pieces_per_slice * sizeof(int);
  const LaunchShape blocks = blocks_for(
      common_bytes, (planes * halo_height * halo_width + 1) * sizeof(Piece), shape, device);
  if (blocks.threads == 0) return {};

  const HeightWidth halo{static_cast<int>(halo_height), static_cast<int>(halo_width)};
  const GemmSize images{
      .rows = shape.out_height(), .columns = shape.out_width(), .batch = shape.batch};
  const Geometry geometry{Staging(problem, halo),
                          images.rows,
                          images.columns,
                          runs,
                          Divisor(runs_across),
                          TileGrid(images, tile.h, tile.w),
                          halo.h * halo.w,
                          planes * halo.h * halo.w,
                          slices};
  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    launch(kernel<T, Split>, blocks, device, stream, geometry, static_cast<const T*>(tensors.input),
           static_cast<const T*>(tensors.weights),
           Destination<T>(conv_output<T>(shape, problem.layout, tensors), problem));
  };
  return ConvKernel{Split ? "mma few channels split" : "mma few channels", MainLoop::mma,
                    predict(geometry, blocks, problem, device), 0, run};
}

template <class T, bool Split = false>
std::vector<ConvKernel> best_kernel(const ConvProblem& problem, const Device& device) {
  std::vector<ConvKernel> best;
  for (int runs = team_runs; runs <= 4 * team_runs; runs *= 2) {
    for (int across = 1; across <= runs; across *= 2) {
      keep_the_faster(best, with_tiles_of<T, Split>(runs, across, problem, device));
    }
  }
  return best;
}

}  // namespace

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  if (problem.shape.channels > most_channels || !Staging::can_stage(problem, device) ||
      !device.can_run(MainLoop::mma, problem.type)) {
    return {};
  }
  if (problem.type == DataType::fp32) return best_kernel<float, /*Split=*/true>(problem, device);
  return with_element_type(
      problem.type, [&](auto element) { return best_kernel<decltype(element)>(problem, device); });
}

}  // namespace warpbook::few_channels::by_mma
