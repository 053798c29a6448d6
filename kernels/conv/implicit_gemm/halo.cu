// Decides whether a problem suits the halo kernel, and how to launch it.
#include "kernels/conv/implicit_gemm/halo.cuh"

#include <algorithm>
#include <string>

#include "kernels/conv/implicit_gemm/conv_output.cuh"
#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"
#include "kernels/gemm/cost_model.hpp"

namespace warpbook::halo {
namespace {

bool suits(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const int bytes = element_bytes(problem.type);
  const double largest_image =
      std::max(1.0 * shape.height * shape.width * shape.channels,
               1.0 * shape.out_height() * shape.out_width() * shape.filters);
  return device.can_run(MainLoop::wgmma, problem.type) && problem.type != DataType::fp32 &&
         problem.layout == Layout::nhwc && shape.groups == 1 && shape.taps() > 1 &&
         shape.stride == HeightWidth{1, 1} && shape.channels % (chunk_bytes / bytes) == 0 &&
         shape.depth() <= deepest_tensor_core_sum && largest_image * bytes < tma_stride_limit &&
         ceil_div(shape.filters, tile_filters) <= device.multiprocessors;
}

double predict(const Geometry& geometry, int patch_height, dim3 grid, int element_bytes,
               const Device& device) {
  constexpr double start_cycles = 500;
  constexpr double slice_cycles = 31;
  constexpr double slice_cycles_per_patch_row = 3.13;
  constexpr double loaded_row_cycles = 2.45;
  constexpr double cut_row_cycles = 3.5;  // TMA is slow to make the zeros past the last channel
  constexpr double stored_bytes_per_cycle = 31;

  const ConvShape& shape = geometry.shape;
  const int pixel_bytes = shape.channels * element_bytes;
  const double halos = ceil_div(pixel_bytes, stage_row_bytes);
  const double halo_pixels = geometry.halo.h * geometry.halo.w;
  const double slices =
      shape.taps() * round_up(ceil_div(pixel_bytes, slice_bytes), slices_per_step / 2);
  const double products = slices * (slice_cycles + slice_cycles_per_patch_row * patch_height);
  const double loads =
      halos * (halo_pixels + (geometry.keeps_weights ? 0 : shape.taps() * tile_filters)) *
          loaded_row_cycles +
      (pixel_bytes % stage_row_bytes != 0 ? halo_pixels * cut_row_cycles : 0);
  const double stores =
      tile_filters * patch_height * patch_width * element_bytes / stored_bytes_per_cycle;
  const double waves = ceil_div<int>(geometry.patches.count(), std::max(1U, grid.y));
  const double elements = shape.input_size() + shape.weight_size() + shape.output_size();
  return predict_cycles(
      start_cycles + waves * overlapped(overlapped(products, loads), stores) + stores,
      elements * element_bytes, device);
}

template <class T, int PatchHeight>
void offer_if_it_fits(std::vector<ConvKernel>& kernels, const ConvProblem& problem,
                      const Device& device, const ConvKernel& if_unaligned) {
  constexpr int largest_box_extent = 256;
  const ConvShape& shape = problem.shape;
  const HeightWidth halo{PatchHeight + (shape.filter_height - 1) * shape.dilation.h,
                         patch_width + (shape.filter_width - 1) * shape.dilation.w};
  if (std::max(halo.h, halo.w) > largest_box_extent ||
      halo.h * halo.w > Shared<T, PatchHeight>::most_halo_pixels) {
    return;
  }

  const GemmSize planes{
      .rows = shape.out_height(), .columns = shape.out_width(), .batch = shape.batch};
  const Geometry geometry{
      .shape = shape,
      .patches = TileGrid(planes, PatchHeight, patch_width),
      .halo = halo,
      .keeps_weights = shape.taps() * ceil_div(shape.channels, stage_depth<T>) <= weight_stages};
  const int filter_tiles = ceil_div(shape.filters, tile_filters);
  const LaunchShape blocks{
      dim3(filter_tiles, std::min(geometry.patches.count(), device.multiprocessors / filter_tiles)),
      threads, sizeof(Shared<T, PatchHeight>), /*starts_early=*/true};

  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    if (!is_chunk_aligned(tensors.input) || !is_chunk_aligned(tensors.weights)) {
      return if_unaligned.launch(tensors, nullptr, stream);
    }
    const Maps maps{patch_map({tensors.input, operand_type<T>, shape.batch, shape.height,
                               shape.width, shape.channels},
                              halo),
                    matrix_map({tensors.weights, operand_type<T>, shape.filters, shape.depth(), 1,
                                shape.depth(), shape.weight_size()},
                               tile_filters)};
    launch(kernel<T, PatchHeight>, blocks, device, stream, maps,
           PatchDestination<T>(conv_output<T>(shape, Layout::nhwc, tensors), shape, PatchHeight),
           geometry);
  };
  kernels.push_back(
      {"wgmma halo " + std::to_string(PatchHeight) + "x" + std::to_string(patch_width),
       MainLoop::wgmma, predict(geometry, PatchHeight, blocks.grid, sizeof(T), device), 0, run});
}

}  // namespace

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device,
                                const ConvKernel& if_unaligned) {
  std::vector<ConvKernel> all;
  if (!suits(problem, device)) return all;
  with_element_type(problem.type, [&](auto element) {
    using T = decltype(element);
    // Most networks' planes are a power of two high, or seven times one.
    offer_if_it_fits<T, 32>(all, problem, device, if_unaligned);
    offer_if_it_fits<T, 28>(all, problem, device, if_unaligned);
    offer_if_it_fits<T, 16>(all, problem, device, if_unaligned);
  });
  return all;
}

}  // namespace warpbook::halo
