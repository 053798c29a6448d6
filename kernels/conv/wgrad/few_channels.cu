// Lays out the halo for the weights' gradient of first layers, and launches it.
#include "kernels/conv/wgrad/few_channels.cuh"

#include "kernels/conv/implicit_gemm/few_channels/planning.cuh"
#include "kernels/conv/wgrad/summation.hpp"

namespace warpbook::wgrad {
namespace first_layer {
namespace {

bool suits(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  return device.can_run(MainLoop::wgmma, problem.type) && element_bytes(problem.type) == 2 &&
         few_channels::Staging::can_stage(problem, device) &&
         shape.channels <= chunk_elements<half> && shape.dilation.w == 1 &&
         shape.filter_height <= most_filter_rows &&
         std::min(shape.out_height(), shape.out_width()) >= tile_side;
}

template <class T>
void run(const Geometry& geometry, dim3 blocks, const ConvTensors& tensors, float* sums,
         const Device& device, cudaStream_t stream) {
  launch(kernel<T>, {blocks, threads, sizeof(Ring<T>), /*starts_early=*/true}, device, stream,
         geometry, static_cast<const T*>(tensors.input), static_cast<const T*>(tensors.weights),
         sums);
}

}  // namespace
}  // namespace first_layer

std::vector<Summation> with_few_channels(const ConvProblem& problem, const Device& device) {
  using namespace first_layer;
  constexpr double tile_cycles = 2800;
  if (!suits(problem, device)) return {};
  const ConvShape& shape = problem.shape;
  const Lines lines = few_channels::lines_for<half>(shape, tile_side);
  const double halo_height = few_channels::halo_height_for(tile_side, shape);
  const double spare_rows = 1.0 * (most_filter_rows - shape.filter_height) * shape.dilation.h;
  const double halo_chunks = (halo_height + spare_rows) * lines.phases.value() * lines.line_chunks;
  if (halo_chunks > most_halo_chunks) return {};

  const GemmSize images{
      .rows = shape.out_height(), .columns = shape.out_width(), .batch = shape.batch};
  const Geometry geometry{few_channels::Staging(problem, {static_cast<int>(halo_height),
                                                          lines.line_chunks * shape.stride.w}),
                          lines,
                          TileGrid(images, tile_side, tile_side),
                          images.rows,
                          images.columns,
                          static_cast<int>(halo_chunks)};

  // As many whole waves as keep each block's sums shallow enough.
  dim3 blocks(ceil_div(shape.filters, tile_filters), 1,
              ceil_div(lines.filter_chunks, block_chunks));
  const int tiles = std::max(1, geometry.grid.count());
  const int parts_in_wave = std::max<int>(1, device.multiprocessors / (blocks.x * blocks.z));
  const int waves = ceil_div(tiles, parts_in_wave * (deepest_tensor_core_sum / tile_pixels));
  const int parts = std::min(tiles, waves * parts_in_wave);
  blocks.y = parts;

  const auto launch = [=](const ConvTensors& tensors, float* sums, cudaStream_t stream) {
    (problem.type == DataType::fp16 ? run<half> : run<nv_bfloat16>)(geometry, blocks, tensors, sums,
                                                                    device, stream);
  };
  const double cycles = waves * (ceil_div(tiles, parts) + 1) * tile_cycles;
  return {{"wgmma few channels", MainLoop::wgmma, predict_summation(cycles, parts, problem, device),
           parts,
           Strides::of(Layout::nhwc, fragment_columns / lines.pixels_per_chunk, shape.filter_height,
                       lines.filter_chunks * lines.pixels_per_chunk),
           launch, /*can_round=*/false}};
}

}  // namespace warpbook::wgrad
