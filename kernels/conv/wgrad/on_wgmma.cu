// The wgmma loop's tiles for the weights' gradient, and what each costs.
#include "kernels/conv/wgrad/on_wgmma.cuh"

#include <cmath>

#include "kernels/gemm/cost_model.hpp"
#include "kernels/gemm/wgmma_cluster.cuh"

namespace warpbook::wgrad {
namespace {

GemmSize size_in_squares(const ConvShape& shape, const Parts& parts) {
  GemmSize size = size_of(shape, parts);
  size.columns = shape.taps() * tap_columns(shape);
  return size;
}

bool suits(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  return device.can_run(MainLoop::wgmma, problem.type) && element_bytes(problem.type) == 2 &&
         x_operand<half>(problem, {}).has_whole_chunks() && window_fits_tma(shape) &&
         input_strides(shape, Layout::nhwc).image < tma_stride_limit / 2 &&
         std::int64_t{shape.taps()} * tap_columns(shape) <= largest_extent &&
         std::int64_t{shape.taps()} * tap_columns(shape) * shape.filters < tma_stride_limit / 4;
}

/// The share of a box that lies past a tensor's last channel.
double cut_share(int channels) {
  return std::max(0.0, 1 - 1.0 * channels / square_side);
}

double cycles_of(const Tile& tile, const ConvShape& shape, const Parts& parts, int cluster_blocks,
                 const Device& device) {
  constexpr double sums_per_cycle = 33.8;  // that a step adds to
  constexpr double slab_cycles = 3;
  constexpr double line_cycles = 1.7;
  constexpr double cut_line_cycles = 4.5;  // TMA is slow to make zeros
  constexpr double stored_bytes_per_cycle = 30;
  constexpr double cluster_line_slowdown = 1.4;
  constexpr double cluster_cycles = 1500;
  constexpr double share_that_clusters_fill = 0.85;

  const GemmSize size = size_in_squares(shape, parts);
  const double blocks = 1.0 * cluster_blocks * size.batch * ceil_div(size.rows, tile.rows) *
                        ceil_div(size.columns, tile.columns);
  const double waves = std::ceil(blocks / device.multiprocessors /
                                 (cluster_blocks > 2 ? share_that_clusters_fill : 1));
  const double steps = ceil_div(parts.pixels / square_side, cluster_blocks);
  const double sums = tile.rows * tile.columns;
  const double products = sums / sums_per_cycle + slab_cycles * tile.rows / wgmma::slab_rows;
  const double loads =
      (tile.rows + tile.columns) * line_cycles +
      (tile.rows * cut_share(shape.filters) + tile.columns * cut_share(shape.channels)) *
          cut_line_cycles;
  if (tile.in_cluster)
    return waves * (steps * overlapped(products, loads * cluster_line_slowdown) + cluster_cycles);
  const double stored_bytes = sums * (parts.count == 1 ? sizeof(half) : sizeof(float));
  return waves * (steps * overlapped(products, loads) + stored_bytes / stored_bytes_per_cycle);
}

template <class T, int Rows, int Columns>
void run_tiles(const ConvShape& shape, const GemmSize& size, const ConvTensors& tensors,
               float* sums, int /*cluster_blocks*/, const Device& device, cudaStream_t stream) {
  using Config = wgmma::Config<T, Rows, Columns, std::min(2, Rows / wgmma::slab_rows), false>;
  const TileGrid grid(size, Rows, Columns, order_for(size));
  wgmma::launch_loop<Config>(SquareLoader<T, Rows, Columns>(shape, size, tensors),
                             SumsDestination<T>(size, tensors, sums), grid,
                             std::min(grid.count(), device.multiprocessors), device, stream);
}

template <class T, int Rows, int Columns>
void run_clusters(const ConvShape& shape, const GemmSize& size, const ConvTensors& tensors,
                  float* sums, int cluster_blocks, const Device& device, cudaStream_t stream) {
  wgmma::launch_clusters<wgmma::ClusterConfig<T, Rows, Columns>>(
      SquareLoader<T, Rows, Columns>(shape, size, tensors),
      SumsOutput<T, /*InVectors=*/true>(size, tensors, sums),
      TileGrid(size, Rows, Columns, order_for(size)), cluster_blocks, device, stream);
}

struct CompiledTile {
  Tile tile;
  decltype(&run_tiles<half, 64, 64>) run;
};

template <class T, int Rows, int Columns>
constexpr CompiledTile lone{{MainLoop::wgmma, Rows, Columns}, run_tiles<T, Rows, Columns>};
template <class T, int Rows, int Columns>
constexpr CompiledTile clustered{cluster_tile(Rows, Columns), run_clusters<T, Rows, Columns>};

template <class T>
constexpr std::array tiles{lone<T, 128, 192>,   lone<T, 128, 128>, lone<T, 128, 64>,
                           lone<T, 64, 192>,    lone<T, 64, 128>,  lone<T, 64, 64>,
                           clustered<T, 64, 64>};

void offer(std::vector<Summation>& all, const CompiledTile& compiled, int cluster_blocks,
           const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const Tile& tile = compiled.tile;
  const Strides strides =
      Strides::of(Layout::nhwc, tap_columns(shape), shape.filter_height, shape.filter_width);
  std::string name = name_of(tile);
  if (tile.in_cluster) name += " cluster of " + std::to_string(cluster_blocks);

  for (const Parts& parts : cuts_to_try(shape, size_in_squares(shape, {1, 0}), tile,
                                        device.multiprocessors / cluster_blocks, square_side,
                                        deepest_tensor_core_sum * cluster_blocks)) {
    // A cluster is slower than parts, and is there to do without a workspace.
    if (tile.in_cluster && (parts.count > 1 || parts.pixels < cluster_blocks * square_side))
      continue;
    const GemmSize size = size_in_squares(shape, parts);
    const auto run = [=](const ConvTensors& tensors, float* sums, cudaStream_t stream) {
      compiled.run(shape, size, tensors, sums, cluster_blocks, device, stream);
    };
    const double cycles = cycles_of(tile, shape, parts, cluster_blocks, device);
    all.push_back({name, tile.loop, predict_summation(cycles, parts.count, problem, device),
                   parts.count, strides, run});
  }
}

}  // namespace

std::vector<Summation> on_wgmma(const ConvProblem& problem, const Device& device) {
  std::vector<Summation> all;
  if (!suits(problem, device)) return all;
  const GemmSize size = size_in_squares(problem.shape, {1, 0});
  for (const CompiledTile& compiled :
       problem.type == DataType::fp16 ? tiles<half> : tiles<nv_bfloat16>) {
    const Tile& tile = compiled.tile;
    // A whole square of every tile would go to waste.
    if (tile.rows - square_side >= size.rows || tile.columns - square_side >= size.columns)
      continue;
    for (const int blocks : tile.in_cluster ? std::vector{2, 4, 8} : std::vector{1})
      offer(all, compiled, blocks, problem, device);
  }
  return all;
}

}  // namespace warpbook::wgrad
