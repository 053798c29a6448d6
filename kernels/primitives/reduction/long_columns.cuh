// Long columns need no tile, if the operation can take its elements one at a time. A tile hands
// each thread one column, 2 or 4 bytes at a time. Here a thread loads a chunk of neighbouring
// columns straight into registers, and follows them all down the tensor. The operation also needs
//
//   Running                      what it remembers of a column on the way
//   start(position)              that, for a thread whose first element is there
//   add(running, x, position)    takes in one more element
//   summary_of(running)
#pragma once

#include <bit>
#include <cstdint>

#include "common/conv_shape.hpp"
#include "kernels/conv/depthwise/packed.cuh"
#include "kernels/primitives/reduction/skeleton.cuh"

namespace warpbook::reduction {

/// It has the grid and the results of summarise_lines.
template <class T, class Op>
__global__ void __launch_bounds__(most_threads, 2)
    summarise_long_columns(Op op, Tiling tiling, const T* x, typename Op::Summary* summaries) {
  constexpr int chunk = chunk_elements<T>;
  constexpr int batch = 4;  // loads in flight; 8 are slower
  using Chunk = depthwise::Packed<T, chunk>;
  const TeamShape& teams = tiling.teams;
  const std::int64_t first_line = std::int64_t{blockIdx.x} * teams.lines();
  const std::int64_t column = first_line + (threadIdx.x * chunk & (teams.lines() - 1));
  const std::int64_t outer = static_cast<std::uint64_t>(column) / tiling.inner;
  const int length = column < tiling.lines ? tiling.length : 0;
  const int step = gridDim.y * teams.members() * chunk;
  const std::int64_t stride = step * tiling.inner;
  int position = (blockIdx.y * blockDim.x + threadIdx.x) * chunk >> teams.line_bits;
  x += (outer * (tiling.length - 1) + position) * tiling.inner + column;
  follow_previous_grid();

  typename Op::Running running[chunk];
  for (auto& one : running) one = op.start(position);
#pragma unroll 1
  while (position < length) {
    Chunk loaded[batch];
#pragma unroll
    for (int slot = 0; slot < batch; ++slot, x += stride) {
      loaded[slot] = Chunk::load(x, position + slot * step < length);
    }
#pragma unroll
    for (int slot = 0; slot < batch; ++slot, position += step) {
      if (position >= length) break;
#pragma unroll
      for (int i = 0; i < chunk; ++i) op.add(running[i], loaded[slot][i], position);
    }
  }

  // What the threads remember forms a short tile of columns, and teams take over from there.
  auto* tile = dynamic_shared_memory<typename Op::Running>();
#pragma unroll
  for (int i = 0; i < chunk; ++i) tile[threadIdx.x * chunk + i] = running[i];
  __syncthreads();
  auto summary = Op::Summary::of_nothing();
#pragma unroll
  for (int i = 0; i < chunk; ++i) {
    summary = merge(summary, op.summary_of(tile[i * blockDim.x + threadIdx.x]));
  }
  const Team team(teams, tile + chunk * blockDim.x);
  summary = team.merge_for_leader(summary);

  const std::int64_t line = first_line + team.line();
  if (team.member() != 0 || line >= tiling.lines) return;
  if (summaries == nullptr) return op.finish(line, summary);
  summaries[blockIdx.y * tiling.lines + line] = summary;
}

/// The largest blocks, each with a cache line of whole columns, leave nothing to merge. That is
/// quicker, if they all run at once and every multiprocessor has one.
inline Plan in_one_step_if_quicker(Plan plan) {
  const int strip = cache_line_bytes / element_bytes(plan.type);
  const std::int64_t groups = ceil_div(plan.tiling.lines, strip);
  const bool reduces_one_axis = plan.merging.merged.count == plan.parts;
  const int multiprocessors = plan.device.multiprocessors;
  if (!reduces_one_axis || groups < multiprocessors || groups > 2 * multiprocessors) return plan;
  plan.tiling.teams.line_bits = std::countr_zero<unsigned>(strip);
  plan.tiling.teams.member_bits = std::countr_zero<unsigned>(most_threads / strip);
  plan.tiling.groups = groups;
  plan.parts = 1;
  plan.merging.merged = {};
  return plan;
}

/// Like `run`, which takes all but long columns in whole chunks.
template <Finishes Op>
void run_in_registers(const Plan& usual, const Op& op, const void* x, void* workspace,
                      cudaStream_t stream) {
  const int chunk = chunk_bytes / element_bytes(usual.type);
  const bool is_long = usual.tiling.segments > 1 && usual.tiling.length <= largest_extent;
  if (!is_long || usual.tiling.inner % chunk != 0 || !is_chunk_aligned(x)) {
    return run(usual, op, {x}, workspace, stream);
  }
  check_workspace(workspace, usual.workspace_bytes());
  const Plan plan = in_one_step_if_quicker(usual);
  auto* summaries = plan.is_one_step() ? nullptr : static_cast<typename Op::Summary*>(workspace);
  const TeamShape& teams = plan.tiling.teams;
  const LaunchShape shape{
      .grid = dim3(checked_grid(plan.tiling.groups), plan.parts),
      .threads = teams.threads(),
      .shared_bytes = sizeof(typename Op::Running) * chunk * teams.threads() + teams.board_bytes(),
      .starts_early = true};
  with_element_type(plan.type, [&]<class T>(T) {
    launch(summarise_long_columns<T, Op>, shape, plan.device, stream, op, plan.tiling,
           static_cast<const T*>(x), summaries);
  });
  if (summaries != nullptr) launch_merge(plan.merging, op, summaries, plan.device, stream);
}

}  // namespace warpbook::reduction
