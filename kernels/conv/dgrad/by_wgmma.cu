// The data gradient in one launch of the wgmma loop: whether a problem suits it, and its phases.
#include <algorithm>
#include <optional>

#include "kernels/conv/dgrad/dgrad.hpp"
#include "kernels/conv/dgrad/phase_epilogue.cuh"
#include "kernels/conv/dgrad/phase_loader.cuh"
#include "kernels/conv/dgrad/phases.hpp"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/gemm/wgmma_loop.cuh"

namespace warpbook::dgrad {
namespace {

using wgmma::square_side;

// Widths are whole squares: TMA is far slower when a line of weights straddles two of the cache.
// clang-format off
constexpr std::array tiles{
    //   loop             rows cols workers, in turns
    Tile{MainLoop::wgmma, 192, 128, 3},
    Tile{MainLoop::wgmma, 128, 128, 2, true},
    Tile{MainLoop::wgmma, 256,  64, 2, true},
    Tile{MainLoop::wgmma,  64, 256, 2, true},
    Tile{MainLoop::wgmma,  64, 128, 2, true},
};
// clang-format on

bool suits(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const double largest_image =
      std::max(1.0 * shape.out_height() * shape.out_width() * shape.filters, 1.0 * shape.depth());
  const int filter_multiple = shape.groups == 1 ? chunk_elements<half> : square_side;
  return device.can_run(MainLoop::wgmma, problem.type) && element_bytes(problem.type) == 2 &&
         problem.layout == Layout::nhwc && shape.batch > 0 &&
         shape.channels_per_group() % chunk_elements<half> == 0 &&
         shape.filters_per_group() % filter_multiple == 0 &&
         std::int64_t{shape.stride.h} * shape.stride.w <= most_places &&
         problem.terms_per_result() <= deepest_tensor_core_sum &&
         shape.input_size() / shape.channels <= largest_extent &&
         2 * largest_image < tma_stride_limit;
}

/// Where the first tap of a phase finds the dy of the first cell.
int first_dy_of(const Axis& axis, int phase) {
  return -floor_div(axis.first_pixel_of(phase), axis.stride);
}

int place_of(const Axis& axis, int phase) {
  return axis.first_pixel_of(phase) + first_dy_of(axis, phase) * axis.stride;
}

/// The part of dy that the first cell reads, and how far the cells go past dy's end.
struct Window {
  int first = INT_MAX, last = INT_MIN;
  std::int64_t past_last;

  explicit Window(const Axis& axis) {
    for (int phase = 0; phase < axis.phases(); ++phase) {
      const int dy = first_dy_of(axis, phase);
      first = std::min(first, dy - (axis.taps_of(phase) - 1) * axis.dy_step());
      last = std::max(last, dy);
    }
    past_last = std::int64_t{first} + ceil_div(axis.pixels, axis.stride) - axis.outputs;
  }

  bool fits_tma() const {
    return std::min<std::int64_t>(first, past_last) >= INT8_MIN &&
           std::max<std::int64_t>(first, past_last) <= INT8_MAX && last - first <= UINT8_MAX;
  }
};

struct Geometry {
  ConvShape shape;
  Cells cells;
  Walk walk;
  WindowTravel travel;

  /// Of one phase.
  GemmSize size() const {
    return {cells.count, shape.channels_per_group(), shape.filters_per_group(), shape.groups};
  }
};

Cells cells_of(const ConvShape& shape) {
  const int down = ceil_div(shape.height, shape.stride.h);
  const int across = ceil_div(shape.width, shape.stride.w);
  return {shape.batch * down * across,
          Divisor(down),
          Divisor(across),
          {shape.height, shape.width},
          shape.stride};
}

std::optional<Geometry> geometry_of(const ConvShape& shape) {
  const Axis down = Axis::down(shape);
  const Axis across = Axis::across(shape);
  const Window rows(down);
  const Window cols(across);
  if (!rows.fits_tma() || !cols.fits_tma()) return {};

  std::vector<HeightWidth> phases;
  for (int row = 0; row < down.phases(); ++row) {
    for (int col = 0; col < across.phases(); ++col) phases.push_back({row, col});
  }
  const auto taps_of = [&](HeightWidth phase) {
    return down.taps_of(phase.h) * across.taps_of(phase.w);
  };
  std::ranges::stable_sort(phases, std::greater(), taps_of);

  Cells cells = cells_of(shape);
  Walk walk{.window = {rows.first, cols.first},
            .tap_step = {down.tap_step() * across.taps, across.tap_step()},
            .dy_step = {down.dy_step(), across.dy_step()},
            .filters = shape.filters_per_group()};
  for (const HeightWidth phase : phases) {
    walk.phases[cells.phases] = {.steps = taps_of(phase) * ceil_div(walk.filters, square_side),
                                 .first_tap = phase.h * across.taps + phase.w,
                                 .taps_across = across.taps_of(phase.w),
                                 .first_offset = {first_dy_of(down, phase.h) - rows.first,
                                                  first_dy_of(across, phase.w) - cols.first}};
    cells.places[cells.phases++] = {place_of(down, phase.h), place_of(across, phase.w)};
  }
  HeightWidth* end = cells.places + cells.phases;
  for (int index = 0; index < cells.places_in_cell(); ++index) {
    const HeightWidth place{index / across.stride, index % across.stride};
    if (std::find(cells.places, end, place) == end) *end++ = place;
  }
  const HeightWidth past_last{static_cast<int>(rows.past_last), static_cast<int>(cols.past_last)};
  return Geometry{shape, cells, walk, {walk.window, past_last, {1, 1}}};
}

template <class T>
PhaseDestination<T> destination_of(const Geometry& geometry, const ConvTensors& tensors) {
  const ConvShape& shape = geometry.shape;
  const int pixels = shape.input_size() / shape.channels;
  const int channels = shape.channels_per_group();
  Output<T> output =
      Output<T>::row_major(static_cast<T*>(tensors.output), static_cast<const T*>(tensors.bias),
                           pixels, channels, shape.channels, channels);
  output.residual = static_cast<const T*>(tensors.residual);
  output.activation = tensors.activation;
  const Matrices groups{output.data,  result_type<T>, pixels,  channels,
                        shape.groups, shape.channels, channels};
  return {matrix_map(groups, fragment_rows), output, geometry.cells,
          geometry.cells.places_in_cell() == 1};
}

template <class T, Tile Shape>
void run(const Geometry& geometry, const ConvTensors& tensors, const Device& device,
         cudaStream_t stream) {
  using C = wgmma::Config<T, Shape.rows, Shape.columns, Shape.workers, Shape.in_turns>;
  const ConvShape& shape = geometry.shape;
  const Images dy{tensors.input,      operand_type<T>,   shape.batch,
                  shape.out_height(), shape.out_width(), shape.filters};
  const Matrices taps{.data = tensors.weights,
                      .type = operand_type<T>,
                      .rows = shape.filters,
                      .columns = shape.channels_per_group(),
                      .batch = shape.taps(),
                      .row_stride = shape.depth(),
                      .batch_stride = shape.channels_per_group()};
  PhaseLoader<Shape.columns / square_side> loader{im2col_map(dy, geometry.travel, Shape.rows),
                                                  matrix_map(taps, square_side), geometry.cells,
                                                  geometry.walk};

  const int phases = geometry.cells.phases;
  const TileGrid grid(geometry.size(), Shape.rows, Shape.columns, order_for(geometry.size()));
  int blocks = std::min(grid.count() * phases, device.multiprocessors);
  const int fewer =
      wgmma::blocks_that_keep_b(geometry.walk.phases[0].steps, C::stages, grid, blocks);
  if (fewer > 0 && phases == 1 && shape.groups == 1) {
    loader.b_loads = C::stages;
    blocks = fewer;
  }
  wgmma::launch_loop<C>(loader, destination_of<T>(geometry, tensors),
                        PhaseGrid(grid, phases, blocks), blocks, device, stream);
}

/// As one product, with the rows of all the phases and their mean depth.
double predict(const Tile& tile, const Geometry& geometry, const Device& device) {
  const ConvShape& shape = geometry.shape;
  const Cells& cells = geometry.cells;
  GemmSize size = geometry.size();
  size.batch *= cells.phases;
  size.depth = shape.taps() * size.depth / cells.phases;
  const int padded_depth =
      shape.taps() * round_up(shape.filters_per_group(), square_side) / cells.phases;
  const double unreached = shape.input_size() * (1 - 1.0 * cells.phases / cells.places_in_cell());
  return predict_product(
      tile, {size, sizeof(half), padded_depth, false, shape.output_size() + unreached}, device);
}

template <std::size_t... Indices>
auto runners_for(DataType type, std::index_sequence<Indices...> /*indices*/) {
  return type == DataType::fp16 ? std::array{&run<half, tiles[Indices]>...}
                                : std::array{&run<nv_bfloat16, tiles[Indices]>...};
}

}  // namespace

std::vector<ConvKernel> wgmma_kernels(const ConvProblem& problem, const Device& device,
                                      const ConvKernel& if_unaligned) {
  const auto geometry = suits(problem, device) ? geometry_of(problem.shape) : std::nullopt;
  if (!geometry) return {};

  const auto runners = runners_for(problem.type, std::make_index_sequence<tiles.size()>());
  std::vector<ConvKernel> kernels;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const auto launch = [=, run_tile = runners[i]](const ConvTensors& tensors, void* /*workspace*/,
                                                   cudaStream_t stream) {
      const bool is_aligned = is_chunk_aligned(tensors.input) &&
                              is_chunk_aligned(tensors.weights) && is_chunk_aligned(tensors.output);
      if (!is_aligned) return if_unaligned.launch(tensors, nullptr, stream);
      run_tile(*geometry, tensors, device, stream);
    };
    kernels.push_back(
        {name_of(tiles[i]), MainLoop::wgmma, predict(tiles[i], *geometry, device), 0, launch});
  }
  return kernels;
}

}  // namespace warpbook::dgrad
