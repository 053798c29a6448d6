// Decides what to pack, and cuts it into tiles.
#include "kernels/conv/implicit_gemm/packing.cuh"

#include <algorithm>

#include "common/arithmetic.hpp"
#include "kernels/conv/implicit_gemm/packing.hpp"
#include "kernels/conv/workspace.hpp"
#include "kernels/gemm/cost_model.hpp"

namespace warpbook::packing {
namespace {

constexpr int usual_tile_chunks = 1024;
constexpr int line_chunks = 8;

/// The input, or the weights.
struct Tensor {
  int images, groups, group_channels, height, width;
  HeightWidth step{1, 1};  // between the pixels that are kept
};

/// The size of the fewest even pieces of at most `most`.
std::int64_t even_piece(std::int64_t count, std::int64_t most) {
  return ceil_div(count, ceil_div(count, most));
}

Sampling sampling_of(const Tensor& tensor) {
  const bool keeps_all = tensor.step == HeightWidth{1, 1};
  const int kept_width = ceil_div(tensor.width, tensor.step.w);
  return {keeps_all,
          Divisor(tensor.width),
          Divisor(kept_width),
          Divisor(keeps_all ? 1 : ceil_div(tensor.height, tensor.step.h) * kept_width),
          Divisor(tensor.step.h),
          Divisor(tensor.step.w)};
}

struct TileSize {
  int images, chunks, pixels;
};

TileSize size_to_pad(int chunks) {
  constexpr int most = threads * padded_chunks_per_thread;
  const int tile_chunks = even_piece(chunks, most);
  return {most / tile_chunks, tile_chunks, 1};
}

/// A line of each packed pixel, and as many pixels as fill the tile. Small planes are taken whole,
/// with more channels or more images to make up for it.
TileSize size_to_transpose(int chunks, std::int64_t plane) {
  constexpr int sector_pixels = 16;
  const int least_chunks = chunks < 2 * line_chunks ? chunks : line_chunks;
  const int most_pixels = usual_tile_chunks / least_chunks;
  if (plane > 2 * most_pixels) {
    return {1, least_chunks, round_up<int>(even_piece(plane, most_pixels), sector_pixels)};
  }
  const int bands = std::clamp<int>(usual_tile_chunks / plane, least_chunks, threads);
  if (bands >= chunks) return {bands / chunks, chunks, static_cast<int>(plane)};
  return {1, bands / line_chunks * line_chunks, static_cast<int>(plane)};
}

Job job_for(const Tensor& tensor, Layout layout, int chunk) {
  const Sampling sampling = sampling_of(tensor);
  const int channels = tensor.groups * tensor.group_channels;
  const int group_chunks = ceil_div(tensor.group_channels, chunk);
  const int chunks = tensor.groups * group_chunks;
  const std::int64_t plane = std::int64_t{tensor.height} * tensor.width;
  const std::int64_t kept_plane = sampling.keeps_all ? plane : sampling.kept_pixels.value();
  const bool transposes = layout == Layout::nchw && plane > 1;
  const std::int64_t images = transposes ? tensor.images : tensor.images * kept_plane;

  const TileSize tile = transposes ? size_to_transpose(chunks, plane) : size_to_pad(chunks);
  const int bands = tile.images * tile.chunks;
  const int across_chunks = ceil_div(chunks, tile.chunks);
  const int across_plane = transposes ? ceil_div(plane, tile.pixels) : 1;
  const bool is_packed = !transposes && sampling.keeps_all && tensor.group_channels % chunk == 0;

  // Channels lie as far apart as in memory, but for whole chunks, so that each is aligned alike in
  // both. Bands lie an odd number of chunks apart, so that eight of them share no bank.
  const bool is_one_run = tile.pixels == plane;
  const int channel_pitch = is_one_run ? tile.pixels : tile.pixels + chunk + plane % chunk;
  const int run_chunks = (is_one_run ? tile.pixels : ceil_div(tile.pixels, chunk)) + 1;
  return {.transposes = transposes,
          .images = images,
          .plane = plane,
          .kept_plane = kept_plane,
          .elements = tensor.images * plane * channels,
          .channels = channels,
          .group_channels = tensor.group_channels,
          .chunks = chunks,
          .group_chunks = Divisor(group_chunks),
          .sampling = sampling,
          .tile_images = tile.images,
          .tile_chunks = Divisor(tile.chunks),
          .tile_pixels = tile.pixels,
          .tiles_across_chunks = Divisor(across_chunks),
          .tiles_across_plane = Divisor(across_plane),
          .tiles = is_packed ? 0
                             : static_cast<int>(ceil_div(images, tile.images) * across_chunks *
                                                across_plane),
          .tile_bands = Divisor(bands),
          .band_threads = Divisor(std::max(1, threads / bands)),
          .run_chunks = Divisor(run_chunks),
          .channel_pitch = channel_pitch,
          .band_pitch = ((channel_pitch + 1) | 1) * chunk};
}

std::size_t packed_bytes(const Job& job) {
  if (job.tiles == 0) return 0;
  return job.images * (job.transposes ? job.kept_plane : 1) * job.chunks * chunk_bytes;
}

std::size_t staged_elements(const Job& job) {
  return job.transposes ? job.tile_bands.value() * job.band_pitch : 0;
}

double predict(const Job& input, const Job& weights, int element, const Device& device) {
  double bytes = 0;
  for (const Job* job : {&input, &weights}) {
    if (job->tiles > 0) bytes += 1.0 * job->elements * element + packed_bytes(*job);
  }
  return bytes == 0 ? 0 : predict_simple_kernel(bytes, 0, device);
}

template <class T>
Operand<T> operand_of(Job job, const void* from, void* to) {
  const int alike = job.tile_pixels == job.plane ? job.group_channels : job.channel_pitch;
  if (is_chunk_aligned(from) && alike % chunk_elements<T> == 0)  // then so is every run
    job.run_chunks = Divisor(job.run_chunks.value() - 1);
  return {job, static_cast<const T*>(from), static_cast<Chunk<T>*>(to)};
}

template <class T>
ConvKernel after_jobs(const ConvKernel& kernel, const Job& input, const Job& weights,
                      const Device& device) {
  WorkspaceLayout layout;
  const WorkspacePart input_part = layout.add(packed_bytes(input));
  const WorkspacePart weight_part = layout.add(packed_bytes(weights));
  const WorkspacePart kernel_part = layout.add(kernel.workspace_bytes);
  const LaunchShape blocks{dim3(input.tiles + weights.tiles), threads,
                           std::max(staged_elements(input), staged_elements(weights)) * sizeof(T),
                           /*starts_early=*/true};

  const auto run = [=](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
    const Operand<T> first = operand_of<T>(input, tensors.input, input_part.in(workspace));
    const Operand<T> second = operand_of<T>(weights, tensors.weights, weight_part.in(workspace));
    if (blocks.grid.x > 0) launch(pack<T>, blocks, device, stream, first, second);
    ConvTensors packed = tensors;
    if (input.tiles > 0) packed.input = first.to;
    if (weights.tiles > 0) packed.weights = second.to;
    kernel.launch(packed, kernel_part.in(workspace), stream);
  };
  return {kernel.name + " packed", kernel.main_loop,
          kernel.predicted_microseconds + predict(input, weights, sizeof(T), device),
          layout.bytes(), run};
}

/// A tensor that is in NHWC with whole chunks, or as good as, is left where it is.
ConvKernel after_tensors(const ConvKernel& kernel, const ConvProblem& problem, const Tensor& input,
                         const Tensor& weights, const Device& device) {
  const int element = element_bytes(problem.type);
  const Job input_job = job_for(input, problem.layout, chunk_bytes / element);
  const Job weight_job = job_for(weights, problem.layout, chunk_bytes / element);
  return element == 2 ? after_jobs<std::uint16_t>(kernel, input_job, weight_job, device)
                      : after_jobs<std::uint32_t>(kernel, input_job, weight_job, device);
}

}  // namespace
}  // namespace warpbook::packing

namespace warpbook::implicit_gemm {

std::optional<ConvProblem> packed_problem(const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  const std::int64_t group_channels =
      round_up(shape.channels_per_group(), chunk_bytes / element_bytes(problem.type));
  if (group_channels * std::max(shape.groups, shape.taps()) > largest_extent) return {};
  ConvProblem packed{shape, problem.type, Layout::nhwc, problem.pass};
  packed.shape.channels = group_channels * shape.groups;
  if (packed == problem) return {};

  if (shape.taps() == 1 && shape.padding == HeightWidth{0, 0} &&
      std::int64_t{shape.height} * shape.width <= largest_extent) {
    packed.shape.height = shape.out_height();
    packed.shape.width = shape.out_width();
    packed.shape.stride = {1, 1};
  }
  return packed;
}

ConvKernel after_packing(const ConvKernel& kernel, const ConvProblem& problem,
                         const ConvProblem& packed, const Device& device) {
  const ConvShape& shape = problem.shape;
  const int channels = shape.channels_per_group();
  const HeightWidth step = packed.shape.stride == shape.stride ? HeightWidth{1, 1} : shape.stride;
  return packing::after_tensors(
      kernel, problem, {shape.batch, shape.groups, channels, shape.height, shape.width, step},
      {shape.filters, 1, channels, shape.filter_height, shape.filter_width}, device);
}

ConvKernel after_packing_input(const ConvKernel& kernel, const ConvProblem& problem,
                               const Device& device) {
  const ConvShape& shape = problem.shape;
  const packing::Tensor nothing{0, 1, 1, 1, 1};
  return packing::after_tensors(kernel, problem,
                                {shape.batch, 1, shape.channels, shape.height, shape.width},
                                nothing, device);
}

std::optional<ConvProblem> with_filters_in_chunks(ConvProblem problem) {
  ConvShape& shape = problem.shape;
  const int chunk = chunk_bytes / element_bytes(problem.type);
  const std::int64_t filters =
      round_up<std::int64_t>(shape.filters_per_group(), chunk) * shape.groups;
  if (filters > largest_extent) return {};
  shape.filters = filters;
  return problem;
}

ConvKernel after_packing_images(const ConvKernel& kernel, const ConvProblem& problem,
                                const ConvProblem& packed, const Device& device) {
  const ConvShape& shape = problem.shape;
  const bool keeps_x = packed.layout == problem.layout && packed.shape.channels == shape.channels;
  const HeightWidth step = packed.shape.stride == shape.stride ? HeightWidth{1, 1} : shape.stride;
  if (keeps_x && problem.layout == Layout::nhwc && packed.shape.filters == shape.filters)
    return kernel;
  return packing::after_tensors(
      kernel, problem,
      {keeps_x ? 0 : shape.batch, shape.groups, shape.channels_per_group(), shape.height,
       shape.width, step},
      {shape.batch, shape.groups, shape.filters_per_group(), shape.out_height(), shape.out_width()},
      device);
}

}  // namespace warpbook::implicit_gemm
