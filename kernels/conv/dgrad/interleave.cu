// Finding a pixel's place in the results takes far longer than moving it. So a thread finds one
// place, and moves what lies there in several images.
#include "kernels/conv/dgrad/interleave.hpp"

#include <algorithm>
#include <bit>

#include "kernels/conv/dgrad/store_element.cuh"
#include "kernels/conv/plain_gradients.cuh"
#include "kernels/conv/workspace.hpp"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/item_grid.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::dgrad {
namespace {

constexpr int most_thread_images = 32;

/// Enough loads in flight to hide the memory's latency, for pieces of so many elements.
__host__ __device__ constexpr int images_at_once(int width) {
  return width == 1 ? 16 : 4;
}

struct AxisMap {
  Divisor stride;
  int padding, dilation, phases;
  Band bands[2];
  int lengths[2];  // of their results

  struct Place {
    int band, phase, index;  // the last two within the band
    bool exists;
  };

  __device__ Place place_of(int pixel) const {
    const int padded = pixel + padding;
    int phase = dilation == 1 ? stride.divide(padded).remainder : 0;
    while (phase < phases && phase * dilation <= padded &&
           stride.divide(padded - phase * dilation).remainder != 0) {
      ++phase;
    }
    if (phase >= phases || phase * dilation > padded) return {};
    const int band = phase < bands[0].phases ? 0 : 1;
    const int index = stride.divide(padded - phase * dilation).quotient - bands[band].skipped;
    return {band, phase - bands[band].first_phase, index, is_inside(index, lengths[band])};
  }
};

/// One element of the first image, and the distance to the same in the next.
struct Trail {
  std::int64_t offset, image_stride;

  __device__ std::int64_t in(int image) const { return offset + image * image_stride; }
};

struct Map {
  AxisMap down, across;
  struct {
    std::int64_t offset;
    Strides strides;
  } results[2][2];
  Strides dx;
  Divisor group_channels;
  Layout layout;
  int batch, thread_images;

  /// The offset is negative if the pixel is in no result.
  __device__ Trail in_results(const OutputPosition& at) const {
    const AxisMap::Place row = down.place_of(at.row);
    const AxisMap::Place col = across.place_of(at.col);
    if (!row.exists || !col.exists) return {-1, 0};
    const auto [group, channel] = group_channels.divide(at.filter);
    const int phase =
        (group * down.bands[row.band].phases + row.phase) * across.bands[col.band].phases +
        col.phase;
    const auto& [offset, strides] = results[row.band][col.band];
    const int filter = phase * group_channels.value() + channel;
    return {offset + strides.offset(0, filter, row.index, col.index), strides.image};
  }

  /// Calls visit(position, end_image, trail in dx) for each thread's `width` channels. The position
  /// is in the first of its images.
  template <class Visit>
  __device__ __forceinline__ void for_each(const ItemGrid<4>& grid, int width, Visit visit) const {
    ptx::wait_for_previous_grid();
    ptx::let_next_grid_start();
    grid.for_each([&](int images, int outer, int middle, int inner) {
      const int image = images * thread_images;
      const OutputPosition at = layout == Layout::nhwc
                                    ? OutputPosition{image, inner * width, outer, middle}
                                    : OutputPosition{image, outer, middle, inner};
      visit(at, min(batch, image + thread_images),
            Trail{dx.offset(0, at.filter, at.row, at.col), dx.image});
    });
  }
};

template <class T>
__global__ void __launch_bounds__(item_block_threads)
    deal_kernel(const __grid_constant__ Map map, const ItemGrid<4> grid, const T* residual,
                T* residuals) {
  map.for_each(grid, 1, [&](const OutputPosition& at, int end_image, const Trail& from) {
    const Trail to = map.in_results(at);
    if (to.offset < 0) return;
    for (int image = at.image; image < end_image; ++image)
      residuals[to.in(image)] = residual[from.in(image)];
  });
}

/// Copies a piece of each of `Images` images, or writes zeros if `from` is null. Returns whether
/// there was a NaN.
template <int Images, int Width, class T>
__device__ __forceinline__ bool copy_images(const T* from, std::int64_t from_stride, T* to,
                                            std::int64_t to_stride) {
  using Piece = Vector<T, Width>;
  Piece pieces[Images]{};  // all loads start before the first store has to wait for one
  if (from) {
#pragma unroll
    for (int i = 0; i < Images; ++i, from += from_stride)
      pieces[i] = *reinterpret_cast<const Piece*>(from);
  }
  bool has_nan = false;
#pragma unroll
  for (int i = 0; i < Images; ++i, to += to_stride) {
    *reinterpret_cast<Piece*>(to) = pieces[i];
#pragma unroll
    for (const T value : pieces[i].values) has_nan |= isnan(static_cast<float>(value));
  }
  return has_nan;
}

/// Where the weights were filled out with zeros, a NaN may be only 0 · Inf, and is summed again.
template <class T>
struct Mending {
  bool is_needed;
  PlainDgrad<T> definition;
};

template <class T, int Width>
__global__ void __launch_bounds__(item_block_threads, 4)
    interleave_kernel(const __grid_constant__ Map map, const ItemGrid<4> grid, const T* results,
                      const ConvTensors tensors, const __grid_constant__ Mending<T> mending) {
  constexpr int many = images_at_once(Width);
  T* const dx = static_cast<T*>(tensors.output);

  map.for_each(grid, Width, [&](const OutputPosition& at, int end_image, const Trail& to) {
    const Trail from = map.in_results(at);
    const bool is_reached = from.offset >= 0;
    if (is_reached && !results) return;

    bool has_nan = false;
#pragma unroll 1
    for (int image = at.image; image < end_image;) {
      const T* const source = is_reached ? results + from.in(image) : nullptr;
      const bool has_many = image + many <= end_image;
      has_nan |= has_many ? copy_images<many, Width>(source, from.image_stride, dx + to.in(image),
                                                     to.image_stride)
                          : copy_images<1, Width>(source, 0, dx + to.in(image), 0);
      image += has_many ? many : 1;
    }

    // Every activation leaves a zero as it is.
    const bool is_final =
        is_reached ? !has_nan || !mending.is_needed : !tensors.bias && !tensors.residual;
    if (is_final) return;
#pragma unroll 1
    for (int i = 0; i < (end_image - at.image) * Width; ++i) {
      const OutputPosition element{at.image + i / Width, at.filter + i % Width, at.row, at.col};
      const std::int64_t offset = to.in(element.image) + i % Width;
      if (is_reached && !isnan(static_cast<float>(dx[offset]))) continue;
      store_element<T>(tensors, offset, element.filter,
                       is_reached ? mending.definition.at(element) : 0);
    }
  });
}

AxisMap axis_map(const Axis& axis, const Band& first, int first_length, const Band& last,
                 int last_length) {
  return {Divisor(axis.stride), axis.padding,  axis.dilation,
          axis.phases(),        {first, last}, {first_length, last_length}};
}

Map map_of(const ConvProblem& problem, const std::vector<Part>& parts, int width,
           const Device& device) {
  constexpr int enough_threads = 4096;  // for each multiprocessor
  const ConvShape& shape = problem.shape;
  const Part& first = parts.front();
  const Part& last = parts.back();
  const std::int64_t spare = shape.input_size() / width / enough_threads / device.multiprocessors;
  const std::uint64_t thread_images =
      std::clamp<std::int64_t>(spare, images_at_once(width), most_thread_images);
  Map map{.down = axis_map(Axis::down(shape), first.down, first.forward.shape.out_height(),
                           last.down, last.forward.shape.out_height()),
          .across = axis_map(Axis::across(shape), first.across, first.forward.shape.out_width(),
                             last.across, last.forward.shape.out_width()),
          .results = {},
          .dx = input_strides(shape, problem.layout),
          .group_channels = Divisor(shape.channels_per_group()),
          .layout = problem.layout,
          .batch = shape.batch,
          .thread_images = static_cast<int>(std::bit_floor(thread_images))};
  const std::vector<std::int64_t> offsets = result_offsets(parts);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    map.results[part.down.first_phase > 0 ? 1 : 0][part.across.first_phase > 0 ? 1 : 0] = {
        offsets[i], output_strides(part.forward.shape, problem.layout)};
  }
  return map;
}

template <class T, class... Rest>
void launch_over_dx(void (*kernel)(Map, ItemGrid<4>, const T*, Rest...), int width,
                    const ConvProblem& problem, const std::vector<Part>& parts,
                    const Device& device, cudaStream_t stream, const void* from,
                    const Rest&... rest) {
  const ConvShape& shape = problem.shape;
  const Map map = map_of(problem, parts, width, device);
  const int images = ceil_div(shape.batch, map.thread_images);
  const ItemGrid<4> grid(problem.layout == Layout::nhwc
                             ? std::array{images, shape.height, shape.width, shape.channels / width}
                             : std::array{images, shape.channels, shape.height, shape.width});
  LaunchShape blocks = grid.launch_shape();
  blocks.starts_early = true;
  launch(kernel, blocks, device, stream, map, grid, static_cast<const T*>(from), rest...);
}

bool has_whole_chunks(const ConvProblem& problem) {
  return problem.layout == Layout::nhwc &&
         problem.shape.channels_per_group() % (chunk_bytes / element_bytes(problem.type)) == 0;
}

}  // namespace

std::vector<std::int64_t> result_offsets(const std::vector<Part>& parts) {
  std::vector<std::int64_t> offsets{0};
  for (const Part& part : parts)
    offsets.push_back(offsets.back() +
                      round_up(part.forward.shape.output_size(), workspace_alignment));
  return offsets;
}

void deal_residual(const ConvProblem& problem, const std::vector<Part>& parts, const void* residual,
                   void* residuals, const Device& device, cudaStream_t stream) {
  // The parts read a residual for their results outside dx too.
  const std::size_t bytes = result_offsets(parts).back() * element_bytes(problem.type);
  CUDA_CHECK(cudaMemsetAsync(residuals, 0, bytes, stream));
  const auto run = [&]<class T>(T) {
    launch_over_dx(deal_kernel<T>, 1, problem, parts, device, stream, residual,
                   static_cast<T*>(residuals));
  };
  element_bytes(problem.type) == 2 ? run(std::uint16_t{}) : run(std::uint32_t{});
}

void interleave(const ConvProblem& problem, const std::vector<Part>& parts, const void* results,
                const ConvTensors& tensors, const Device& device, cudaStream_t stream) {
  const bool is_merged = parts.size() == 1 && has_uneven_phases(problem.shape);
  const bool in_chunks = has_whole_chunks(problem) && is_chunk_aligned(tensors.output);
  with_element_type(problem.type, [&]<class T>(T) {
    launch_over_dx(in_chunks ? interleave_kernel<T, chunk_elements<T>> : interleave_kernel<T, 1>,
                   in_chunks ? chunk_elements<T> : 1, problem, parts, device, stream, results,
                   tensors, Mending<T>{is_merged, {problem, tensors}});
  });
}

double predict_interleave(const ConvProblem& problem, const std::vector<Part>& parts,
                          const Device& device) {
  constexpr double instructions_per_piece = 22;
  const int bytes = element_bytes(problem.type);
  const double elements = problem.shape.input_size();
  const double pieces = has_whole_chunks(problem) ? elements * bytes / chunk_bytes : elements;
  return predict_simple_kernel((elements + result_offsets(parts).back()) * bytes,
                               pieces * instructions_per_piece, device);
}

}  // namespace warpbook::dgrad
