// For each group, a part's weights are a matrix of filters × depth. Neighbours in the layer's
// weights are mostly in neighbouring rows of it, so a block turns a square of it round in shared
// memory.
#include "kernels/conv/dgrad/flip.hpp"

#include <algorithm>

#include "kernels/conv/dgrad/flipped_weights.cuh"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/launch.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/prefetch.cuh"

namespace warpbook::dgrad {
namespace {

constexpr int side = 64;
constexpr int threads = 256;
constexpr int lines_at_once = threads / side;
constexpr int thread_lines = side / lines_at_once;

/// T is an unsigned integer of the element's size.
template <class T>
struct Jobs {
  struct Job {
    FlippedWeights<T> weights;
    TileGrid squares;
    FlipTarget target;
  } of_part[most_parts];
};

/// blockIdx.x picks the square, and blockIdx.y the part.
template <class T>
__global__ void __launch_bounds__(threads)
    kernel(const __grid_constant__ Jobs<T> jobs, const T* bias) {
  using Share = typename FlippedWeights<T>::Share;
  __shared__ Share depths[side];
  __shared__ T square[side][side + sizeof(float) / sizeof(T)];  // padded by a bank

  const auto& [weights, squares, target] = jobs.of_part[blockIdx.y];
  if (static_cast<int>(blockIdx.x) >= squares.count()) return;
  const TileCorner tile = squares.corner(blockIdx.x);
  const int place = threadIdx.x % side;
  const int first_line = threadIdx.x / side;
  const Share row = weights.row(tile.batch, tile.row + place);
  if (first_line == 0) depths[place] = weights.at_depth(tile.column + place);
  __syncthreads();

  // This kernel is little but latency, so all that it can do early overlaps the grid before.
  const T* sources[thread_lines];
#pragma unroll
  for (int i = 0; i < thread_lines; ++i) {
    const Share depth = depths[first_line + i * lines_at_once];
    sources[i] = weights.has(row, depth) ? weights.address(row, depth) : nullptr;
    if (sources[i]) ptx::prefetch(sources[i]);
  }
  ptx::let_next_grid_start();
  ptx::wait_for_previous_grid();

  T values[thread_lines];  // all loads start before the first store has to wait for one
#pragma unroll
  for (int i = 0; i < thread_lines; ++i) values[i] = sources[i] ? *sources[i] : 0;
#pragma unroll
  for (int i = 0; i < thread_lines; ++i) square[place][first_line + i * lines_at_once] = values[i];
  __syncthreads();

  const std::int64_t first_filter = std::int64_t{tile.batch} * weights.rows + tile.row;
  const int rows = min(side, weights.rows - tile.row);
  const int depth = weights.depth;
  if (tile.column + place < depth) {
    T* const top = static_cast<T*>(target.weights) + (first_filter * depth + tile.column + place);
#pragma unroll 4
    for (int line = first_line; line < rows; line += lines_at_once)
      top[std::int64_t{line} * depth] = square[line][place];
  }
  if (bias && tile.column == 0 && first_line == 0 && place < rows) {
    const int channel = weights.channels.divide(tile.row + place).remainder;
    static_cast<T*>(target.bias)[first_filter + place] =
        bias[tile.batch * weights.channels.value() + channel];
  }
}

TileGrid squares_of(const Part& part) {
  const ConvShape& shape = part.forward.shape;
  return {{.rows = shape.filters_per_group(), .columns = shape.depth(), .batch = shape.groups},
          side,
          side};
}

}  // namespace

void flip_weights(const ConvProblem& problem, const std::vector<Part>& parts,
                  const ConvTensors& tensors, const std::vector<FlipTarget>& targets,
                  const Device& device, cudaStream_t stream) {
  int squares = 0;
  for (const Part& part : parts) squares = std::max(squares, squares_of(part).count());
  const LaunchShape blocks{dim3(squares, parts.size()), threads, 0, /*starts_early=*/true};
  const auto run = [&]<class T>(T) {
    const auto job = [&](std::size_t index) -> typename Jobs<T>::Job {
      index = std::min(index, parts.size() - 1);  // no block takes those that repeat the last
      return {{tensors.weights, problem, parts[index]}, squares_of(parts[index]), targets[index]};
    };
    launch(kernel<T>, blocks, device, stream, Jobs<T>{{job(0), job(1), job(2), job(3)}},
           static_cast<const T*>(tensors.bias));
  };
  element_bytes(problem.type) == 2 ? run(std::uint16_t{}) : run(std::uint32_t{});
}

double predict_flip(const std::vector<Part>& parts, const Device& device) {
  constexpr double instructions_per_element = 25;
  double bytes = 0;
  double squares = 0;
  for (const Part& part : parts) {
    bytes += 2.0 * part.forward.shape.weight_size() * element_bytes(part.forward.type);
    squares += squares_of(part).count();
  }
  return predict_simple_kernel(bytes, squares * side * side * instructions_per_element, device);
}

}  // namespace warpbook::dgrad
