// For each group, the new weights are a matrix of filters × depth. Neighbours in the old weights
// are mostly in neighbouring rows of it, so a block turns a square of it round in shared memory.
#include "kernels/conv/dgrad/flip.hpp"

#include "kernels/conv/strides.hpp"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/launch.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::dgrad {
namespace {

constexpr int side = 64;
constexpr int threads = 256;
constexpr int lines_at_once = threads / side;

/// What a row, or a place along the depth, adds to the position of an old weight.
struct Share {
  std::int64_t offset;
  HeightWidth tap;
};

struct Flip {
  ConvShape shape;
  Strides strides;
  Layout layout;
  HeightWidth first_phase, last_tap, tap_step;
  int rows, depth;
  Divisor channels, phases_across;
  Divisor inner_extent;  // of the depth: the old filters in NHWC, the taps in NCHW
  Divisor taps_across;

  __device__ Share of_row(int group, int row) const {
    const auto [phase, channel] = channels.divide(min(row, rows - 1));
    const auto [down, across] = phases_across.divide(phase);
    return share(group * shape.filters_per_group(), channel,
                 {first_phase.h + down, first_phase.w + across});
  }

  __device__ Share of_depth(int index) const {
    const auto [outer, inner] = inner_extent.divide(min(index, depth - 1));
    const auto [down, across] = taps_across.divide(layout == Layout::nhwc ? outer : inner);
    return share(layout == Layout::nhwc ? inner : outer, 0,
                 {(last_tap.h - down) * tap_step.h, (last_tap.w - across) * tap_step.w});
  }

  __device__ Share share(int filter, int channel, HeightWidth tap) const {
    return {strides.offset(filter, channel, tap.h, tap.w), tap};
  }
};

/// T is an unsigned integer of the element's size.
template <class T>
__global__ void __launch_bounds__(threads)
    kernel(const Flip flip, const TileGrid grid, const T* weights, const T* bias, T* new_weights,
           T* new_bias) {
  __shared__ Share depths[side];
  __shared__ T square[side][side + sizeof(float) / sizeof(T)];  // padded by a bank

  const TileCorner tile = grid.corner(blockIdx.x);
  const int place = threadIdx.x % side;
  const int first_line = threadIdx.x / side;
  const Share row = flip.of_row(tile.batch, tile.row + place);
  if (first_line == 0) depths[place] = flip.of_depth(tile.column + place);
  __syncthreads();
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();

  T values[side / lines_at_once];
#pragma unroll
  for (int i = 0; i < side / lines_at_once; ++i) {
    const Share depth = depths[first_line + i * lines_at_once];
    const bool exists = row.tap.h + depth.tap.h < flip.shape.filter_height &&
                        row.tap.w + depth.tap.w < flip.shape.filter_width;
    const T value = weights[exists ? row.offset + depth.offset : 0];
    values[i] = exists ? value : 0;
  }
#pragma unroll
  for (int i = 0; i < side / lines_at_once; ++i)
    square[place][first_line + i * lines_at_once] = values[i];
  __syncthreads();

  const std::int64_t first_filter = std::int64_t{tile.batch} * flip.rows + tile.row;
  const int rows = min(side, flip.rows - tile.row);
  if (tile.column + place < flip.depth) {
    T* const top = new_weights + (first_filter * flip.depth + tile.column + place);
#pragma unroll 4
    for (int line = first_line; line < rows; line += lines_at_once)
      top[std::int64_t{line} * flip.depth] = square[line][place];
  }
  if (bias && tile.column == 0 && first_line == 0 && place < rows) {
    const int channel = flip.channels.divide(tile.row + place).remainder;
    new_bias[first_filter + place] = bias[tile.batch * flip.channels.value() + channel];
  }
}

}  // namespace

void flip_weights(const ConvProblem& problem, const Part& part, const ConvTensors& tensors,
                  void* weights, void* bias, const Device& device, cudaStream_t stream) {
  const ConvShape& shape = problem.shape;
  const ConvShape& forward = part.forward.shape;
  const Flip flip{.shape = shape,
                  .strides = weight_strides(shape, problem.layout),
                  .layout = problem.layout,
                  .first_phase = {part.down.first_phase, part.across.first_phase},
                  .last_tap = {part.down.taps - 1, part.across.taps - 1},
                  .tap_step = {Axis::down(shape).tap_step(), Axis::across(shape).tap_step()},
                  .rows = forward.filters_per_group(),
                  .depth = forward.depth(),
                  .channels = Divisor(shape.channels_per_group()),
                  .phases_across = Divisor(part.across.phases),
                  .inner_extent = Divisor(problem.layout == Layout::nhwc ? shape.filters_per_group()
                                                                         : forward.taps()),
                  .taps_across = Divisor(part.across.taps)};
  const TileGrid grid({.rows = flip.rows, .columns = flip.depth, .batch = shape.groups}, side,
                      side);
  const auto run = [&]<class T>(T) {
    launch(kernel<T>, {dim3(grid.count()), threads, 0, /*starts_early=*/true}, device, stream, flip,
           grid, static_cast<const T*>(tensors.weights), static_cast<const T*>(tensors.bias),
           static_cast<T*>(weights), static_cast<T*>(bias));
  };
  element_bytes(problem.type) == 2 ? run(std::uint16_t{}) : run(std::uint32_t{});
}

double predict_flip(const Part& part, const Device& device) {
  constexpr double instructions_per_element = 25;
  const ConvShape& shape = part.forward.shape;
  const double in_squares = 1.0 * shape.groups * round_up(shape.filters_per_group(), side) *
                            round_up(shape.depth(), side);
  return predict_simple_kernel(2.0 * shape.weight_size() * element_bytes(part.forward.type),
                               in_squares * instructions_per_element, device);
}

}  // namespace warpbook::dgrad
