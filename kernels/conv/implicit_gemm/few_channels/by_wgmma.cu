// Lays out the halo for the wgmma kernel for first layers, and launches it.
#include "kernels/conv/implicit_gemm/few_channels/by_wgmma.cuh"

#include <optional>

#include "kernels/conv/implicit_gemm/conv_output.cuh"
#include "kernels/conv/implicit_gemm/few_channels/planning.cuh"
#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"

namespace warpbook::few_channels::by_wgmma {
namespace {

constexpr int most_patches = 5;  // in a tile

// What a patch takes.
constexpr double slice_cycles = 61;
constexpr double store_cycles = 83;

void describe_slices(Geometry& geometry) {
  const Lines& lines = geometry.lines;
  std::vector<unsigned> offsets(geometry.shape.filter_height * lines.filter_chunks);  // in the halo
  for (int row = 0; row < geometry.shape.filter_height; ++row) {
    for (int index = 0; index < lines.filter_chunks; ++index) {
      offsets[row * lines.filter_chunks + lines.place_in_filter(index)] =
          row * geometry.shape.dilation.h * lines.row_chunks() + lines.place_in_halo(index);
    }
  }
  offsets.push_back(offsets.back());  // for the spare taps, if the last slice has any
  for (int slice = 0; slice < geometry.slices; ++slice) {
    const unsigned first = offsets[slice * chunks_per_slice];
    const unsigned second = offsets[slice * chunks_per_slice + 1];
    const unsigned in_weights = slice / slices_per_step * tile_filters * chunks_per_row +
                                slice % slices_per_step * chunks_per_slice;
    geometry.slice_offsets[slice] = {in_weights, wgmma::chunks_at(first, second)};
  }
}

/// Nothing, if tiles of so many patches do not fit in shared memory.
template <class T>
std::optional<ConvKernel> with_tiles_of(int patches, const ConvProblem& problem,
                                        const Device& device) {
  const ConvShape& shape = problem.shape;
  const Lines lines = lines_for<T>(shape, patches * patch_width);
  const int slices = ceil_div(shape.filter_height * lines.filter_chunks, chunks_per_slice);
  const double halo_height = halo_height_for(patch_height, shape);
  const LaunchShape blocks = blocks_for(
      1.0 * ceil_div(slices, slices_per_step) * sizeof(WeightStep<T>),
      sizeof(Box<T>) + halo_height * lines.phases.value() * lines.line_chunks * chunk_bytes, shape,
      device);
  if (slices > most_slices || blocks.threads == 0) return {};

  const GemmSize images{
      .rows = shape.out_height(), .columns = shape.out_width(), .batch = shape.batch};
  Geometry geometry{
      Staging(problem, {static_cast<int>(halo_height), lines.line_chunks * shape.stride.w}), lines,
      patches, TileGrid(images, patch_height, patches * patch_width), slices};
  describe_slices(geometry);
  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    launch(kernel<T>, blocks, device, stream,
           halo::PatchDestination<T>(conv_output<T>(shape, problem.layout, tensors), shape,
                                     patch_height),
           geometry, PlainSum<T>(problem, tensors));
  };
  const double microseconds =
      predict_teams(geometry, geometry.grid, blocks,
                    patches * (slice_cycles * slices + store_cycles), problem, device);
  return ConvKernel{"wgmma few channels", MainLoop::wgmma, microseconds, 0, run};
}

}  // namespace

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  std::vector<ConvKernel> best;
  if (problem.type == DataType::fp32 || problem.layout != Layout::nhwc ||
      shape.channels > chunk_bytes / element_bytes(problem.type) || shape.dilation.w != 1 ||
      !Staging::can_stage(problem, device) || !device.can_run(MainLoop::wgmma, problem.type)) {
    return best;
  }
  with_element_type(problem.type, [&](auto element) {
    for (int patches = 1; patches <= most_patches; ++patches) {
      keep_the_faster(best, with_tiles_of<decltype(element)>(patches, problem, device));
    }
  });
  return best;
}

}  // namespace warpbook::few_channels::by_wgmma
