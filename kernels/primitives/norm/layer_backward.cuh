// The whole backward pass of layer normalisation in one reading. dx needs sums along each row, and
// the parameters' gradients need sums down each column, which a thread keeps in its registers.
#pragma once

#include <optional>

#include "kernels/primitives/norm.hpp"
#include "kernels/primitives/norm/gradient.cuh"
#include "kernels/primitives/norm/layer_rows.cuh"

namespace warpbook::norm {

/// For each thread. A column takes five registers: x, dy, the scale and two sums.
inline constexpr int backward_columns = 16;

/// Brings the mean and inverse deviation of all the block's rows to shared memory, as [turn][team].
/// Loaded one at a time, each would have to queue behind the requests for later rows.
template <class Rows>
__device__ __forceinline__ const float2* stage_statistics(const NormBackwardTensors& arrays,
                                                          const RowPlan& plan, const Rows& rows) {
  auto* staged = reinterpret_cast<float2*>(dynamic_shared_memory<unsigned char>() +
                                           plan.slots_bytes() + plan.teams.board_bytes());
  const int teams = plan.teams.lines();
#pragma unroll 1
  for (int i = threadIdx.x; i < plan.turns * teams; i += blockDim.x) {
    const std::int64_t line = min(rows.line_of(i / teams, i % teams), plan.rows - 1);
    staged[i] = make_float2(arrays.saved_mean[line], arrays.saved_inverse_deviation[line]);
  }
  __syncthreads();
  return staged;
}

/// Leaves partials[blockIdx.x][column].
template <class T>
__global__ void __launch_bounds__(reduction::most_threads, 1)
    layer_backward(NormBackwardTensors arrays, RowPlan plan, reduction::Tensors tensors,
                   ParameterSums* partials) {
  const LayerRows<T, 2, backward_columns> rows(plan, tensors);
  const auto scale = rows.load(arrays.scale, 1);
  const float inverse_count = 1 / static_cast<float>(plan.length);
  const float2* saved = stage_statistics(arrays, plan, rows);

  ParameterSums columns[backward_columns] = {};
  rows.for_each([&](const auto& row) {
    const auto [mean, inverse_deviation] = saved[row.turn * plan.teams.lines() + rows.team.line()];
    const GroupGradient gradient(rows.team.merge_for_all(gradient_sums(row, mean, scale)),
                                 inverse_count, mean, inverse_deviation);
    row.rewrite([&](auto& piece) {
      const auto scales = scale.at(piece);
      for (int i = 0; i < piece.size; ++i) {
        const float dy = piece.dy[i];
        ParameterSums& column = columns[piece.position + i];
        column = merge(column, {dy * gradient.standardised(piece.x[i]), dy});
        piece.x[i] = gradient.input(piece.x[i], dy * scales.values[i]);
      }
    });
    rows.team.part();
  });

  // Each team has its own sums for every column. They are added up where the slots were.
  static_assert(sizeof(columns) <= slot_bytes_per_thread);
  auto* table = dynamic_shared_memory<ParameterSums>();
  const int width = plan.teams.members() * backward_columns;
  const int first = blockIdx.y * width;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < backward_columns; ++i) {
    table[rows.team.line() * width + rows.column_of(i) - first] = columns[i];
  }
  __syncthreads();
  for (int column = threadIdx.x; column < min(width, plan.length - first); column += blockDim.x) {
    ParameterSums sums{};
#pragma unroll 1
    for (int team = 0; team < plan.teams.lines(); ++team) {
      sums = merge(sums, table[team * width + column]);
    }
    partials[std::int64_t{blockIdx.x} * plan.length + first + column] = sums;
  }
}

class FusedLayerBackward {
 public:
  FusedLayerBackward(const AxisView& rows, DataType type)
      : type_(type),
        plan_(RowPlan::of(rows, type,
                          {.columns_per_thread = backward_columns,
                           .cluster_blocks = reduction::most_cluster_blocks(device_),
                           .bytes_per_row = sizeof(float2)},
                          device_)) {}

  bool is_possible() const { return plan_.has_value(); }
  std::size_t workspace_bytes() const {
    return sizeof(ParameterSums) * plan_->blocks * plan_->length;
  }

  void run(const NormBackwardTensors& arrays, void* workspace, cudaStream_t stream) const {
    auto* partials = static_cast<ParameterSums*>(workspace);
    const reduction::Tensors tensors(arrays.input, arrays.grad_output, arrays.grad_input);
    with_element_type(type_, [&](auto element) {
      launch(layer_backward<decltype(element)>, launch_shape(*plan_), device_, stream, arrays,
             *plan_, tensors, partials);
    });
    const StoreParameterGradients parameters{arrays.grad_scale, arrays.grad_shift};
    if (!parameters.are_wanted()) return;
    launch_merge(reduction::Merging::of_columns(plan_->blocks, plan_->length), parameters, partials,
                 device_, stream);
  }

 private:
  DataType type_;
  Device device_ = Device::current();
  std::optional<RowPlan> plan_;
};

}  // namespace warpbook::norm
