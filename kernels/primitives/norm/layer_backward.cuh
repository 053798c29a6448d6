// The whole backward pass of layer normalisation in one reading. dx needs sums along each row, and
// the parameters' gradients need sums down each column. So a block stays for many tiles, in which a
// thread always meets the same columns, and keeps their sums in its registers.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/primitives/norm.hpp"
#include "kernels/primitives/norm/gradient.cuh"
#include "kernels/primitives/reduction/skeleton.cuh"

namespace warpbook::norm {

/// Those registers leave room for few blocks, so each loads one tile while it works on another.
inline constexpr int layer_stages = 2;
/// A thread's part of each input.
inline constexpr int layer_bytes_per_thread = 64;

/// Leaves partials[blockIdx.x][column].
template <class T>
__global__ void __launch_bounds__(reduction::most_threads, 1)
    layer_backward(NormBackwardTensors arrays, reduction::Tiling tiling, reduction::Tensors tensors,
                   ParameterSums* partials) {
  using namespace reduction;
  constexpr int pieces = layer_bytes_per_thread / sizeof(T) / piece_elements;
  auto* shared = dynamic_shared_memory<unsigned char>();
  const int stage_bytes = 2 * tiling.tile_bytes;
  const Team team(tiling.teams, shared + layer_stages * stage_bytes);
  const auto tile_of = [&](std::int64_t group, int stage) {
    return Tile<T, 2>(tiling, shared + stage * stage_bytes, group, blockIdx.y);
  };
  const Tile first = tile_of(blockIdx.x, 0);
  const Along scale(arrays.scale, first.first_position, 1);
  const float inverse_count = 1 / static_cast<float>(tiling.length);
  follow_previous_grid();
  first.request(tensors);

  ParameterSums columns[pieces][piece_elements] = {};
  int stage = 0;
  for (std::int64_t group = blockIdx.x; group < tiling.groups; group += gridDim.x, stage ^= 1) {
    const Tile tile = tile_of(group, stage);
    const Share share(tile, team);
    const float mean = share.exists ? arrays.saved_mean[share.line] : 0;
    const float inverse_deviation = share.exists ? arrays.saved_inverse_deviation[share.line] : 0;
    tile.wait();  // which also shows that the other stage has been stored
    if (group + gridDim.x < tiling.groups) tile_of(group + gridDim.x, stage ^ 1).request(tensors);

    const GradientSums sums = share.exists ? gradient_sums(share, mean, scale) : GradientSums{};
    const GroupGradient row(team.merge_for_all(sums), inverse_count, mean, inverse_deviation);
    if (share.exists) {
      share.template rewrite_unrolled<pieces>([&](auto& piece, int number) {
        const auto scales = scale.at(piece);
        for (int i = 0; i < piece.size; ++i) {
          const float dy = piece.dy[i];
          columns[number][i] = merge(columns[number][i], {dy * row.standardised(piece.x[i]), dy});
          piece.x[i] = row.input(piece.x[i], dy * scales.values[i]);
        }
      });
    }
    tile.store(tensors);
    team.part();
  }

  // Each team has its own sums for every column. They are added up where the tiles were.
  auto* table = reinterpret_cast<ParameterSums*>(shared);
  const Share share(first, team);
  __syncthreads();
#pragma unroll
  for (int number = 0; number < pieces; ++number) {
    const int column = share.position_of_piece(number);
    if (column >= first.length) continue;
    for (int i = 0; i < piece_elements; ++i) {
      table[team.line() * first.length + column + i] = columns[number][i];
    }
  }
  __syncthreads();
  for (int column = threadIdx.x; column < first.length; column += blockDim.x) {
    ParameterSums sums{};
    for (int line = 0; line < tiling.teams.lines(); ++line) {
      sums = merge(sums, table[line * first.length + column]);
    }
    partials[blockIdx.x * tiling.length + first.first_position + column] = sums;
  }
}

class FusedLayerBackward {
 public:
  FusedLayerBackward(const AxisView& rows, DataType type) : type_(type) {
    const int pieces = layer_bytes_per_thread / element_bytes(type) / reduction::piece_elements;
    tiling_ = reduction::tiling_with_pieces({rows, type, 2}, pieces, layer_stages, device_);
    if (!tiling_) return;
    const int blocks = device_.multiprocessors * reduction::most_threads / tiling_->teams.threads();
    clusters_ = std::clamp<std::int64_t>(blocks / tiling_->segments, 1, tiling_->groups);
  }

  /// Rows must be whole pieces, and few enough of them for a cluster's registers.
  bool is_possible() const { return tiling_.has_value(); }
  std::size_t workspace_bytes() const {
    return clusters_ * tiling_->length * sizeof(ParameterSums);
  }

  void run(const NormBackwardTensors& arrays, void* workspace, cudaStream_t stream) const {
    auto* partials = static_cast<ParameterSums*>(workspace);
    const reduction::Tensors tensors(arrays.input, arrays.grad_output, arrays.grad_input);
    const dim3 grid(clusters_, tiling_->segments);
    with_element_type(type_, [&](auto element) {
      launch(layer_backward<decltype(element)>, launch_shape(*tiling_, 2 * layer_stages, grid),
             device_, stream, arrays, *tiling_, tensors, partials);
    });
    launch_merge(reduction::Merging::of_columns(clusters_, tiling_->length),
                 StoreParameterGradients{arrays.grad_scale, arrays.grad_shift}, partials, device_,
                 stream);
  }

 private:
  DataType type_;
  Device device_ = Device::current();
  std::optional<reduction::Tiling> tiling_;
  int clusters_ = 0;
};

}  // namespace warpbook::norm
