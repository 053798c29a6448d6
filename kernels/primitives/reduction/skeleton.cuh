// The reduction skeleton: three kernels, which every reduction, softmax and normalisation share.
//
// A summary is what is remembered about some elements, such as their sum, or their largest and
// where it was. It has `of_nothing()` and `merge(a, b)`. An operation is a struct with
//
//   inputs, Summary          how many tensors it reads, and its kind of summary
//   look_up(line)            optional: loads what it will need, while the tile is on its way
//   summarise(share)         the summary of one thread's elements
//   finish(result, total)    for `run`: writes one result
//   rewrite(share, total)    for `rewrite`: turns elements into outputs, given their line's total
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "common/arithmetic.hpp"
#include "common/limits.hpp"
#include "kernels/launch.cuh"
#include "kernels/primitives/reduction/plan.hpp"
#include "kernels/primitives/reduction/share.cuh"
#include "kernels/primitives/require.hpp"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::reduction {

template <class Op>
concept Finishes = requires {
  &Op::finish;
};

/// The base of an operation that needs no total to rewrite its elements, and does so in
/// `summarise`.
struct RewritesAtOnce {};

template <class Op>
__device__ __forceinline__ void look_up_if_needed(Op& op, std::int64_t line, const Tiling& tiling) {
  if constexpr (requires { op.look_up(line); }) op.look_up(min(line, tiling.lines - 1));
}

__device__ __forceinline__ void follow_previous_grid() {
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
}

/// The blocks along y take a group's segments in turn, so the grid moves through memory as one.
/// They leave summaries[part][line] or, if that is null, finished results.
template <class T, class Op>
__global__ void __launch_bounds__(most_threads, 2)
    summarise_lines(Op op, Tiling tiling, Tensors tensors, typename Op::Summary* summaries) {
  auto* shared = dynamic_shared_memory<unsigned char>();
  const Team team(tiling.teams, shared + Op::inputs * tiling.tile_bytes);
  const std::int64_t line = std::int64_t{blockIdx.x} * tiling.teams.lines() + team.line();
  follow_previous_grid();
  look_up_if_needed(op, line, tiling);

  auto summary = Op::Summary::of_nothing();
  for (std::int64_t segment = blockIdx.y; segment < tiling.segments; segment += gridDim.y) {
    if (segment != blockIdx.y) __syncthreads();  // everyone has finished with the tile before
    const Tile<T, Op::inputs> tile(tiling, shared, blockIdx.x, segment);
    tile.request(tensors);
    const Share share(tile, team);
    tile.wait();
    if (share.exists) summary = merge(summary, op.summarise(share));
    if constexpr (std::is_base_of_v<RewritesAtOnce, Op>) tile.store(tensors);
  }
  summary = team.merge_for_leader(summary);

  if (team.member() != 0 || line >= tiling.lines) return;
  if constexpr (Finishes<Op>) {
    if (summaries == nullptr) return op.finish(line, summary);
  }
  summaries[blockIdx.y * tiling.lines + line] = summary;
}

__device__ __forceinline__ std::int64_t offset_of(const StridedAxes& axes, std::uint64_t index) {
  std::int64_t offset = 0;
  int axis = 0;
#pragma unroll 1
  for (; axis < axes.rank - 1; ++axis) {
    const std::uint64_t rest = index / axes.extents[axis];
    offset += (index - rest * axes.extents[axis]) * axes.strides[axis];
    index = rest;
  }
  return offset + index * axes.strides[axis];
}

template <class Summary, class Finisher>
__global__ void merge_summaries(Finisher finisher, Merging merging, TeamShape teams,
                                const Summary* summaries) {
  const Team team(teams, dynamic_shared_memory<unsigned char>());
  const std::int64_t result = std::int64_t{blockIdx.x} * teams.lines() + team.line();
  const bool exists = result < merging.kept.count;
  follow_previous_grid();

  Summary total = Summary::of_nothing();
  if (exists && merging.merged.count > 0) {
    const Summary* mine = summaries + offset_of(merging.kept, result);
    constexpr int batch = 4;  // loads in flight
#pragma unroll 1
    for (std::int64_t i = team.member(); i < merging.merged.count; i += batch * teams.members()) {
      Summary loaded[batch];
#pragma unroll
      for (int slot = 0; slot < batch; ++slot) {
        const std::int64_t which = i + slot * teams.members();
        loaded[slot] = which < merging.merged.count ? mine[offset_of(merging.merged, which)]
                                                    : Summary::of_nothing();
      }
#pragma unroll
      for (const Summary& summary : loaded) total = merge(total, summary);
    }
  }
  total = team.merge_for_leader(total);
  if (exists && team.member() == 0) finisher.finish(result, total);
}

/// A block for each tile. If `totals` is null, a cluster holds whole lines and works them out.
/// Otherwise this is the second reading, and it goes backwards: the first left the end in L2.
template <class T, class Op>
__global__ void __launch_bounds__(most_threads, 2)
    rewrite_lines(Op op, Tiling tiling, Tensors tensors, const typename Op::Summary* totals) {
  auto* shared = dynamic_shared_memory<unsigned char>();
  const Team team(tiling.teams, shared + Op::inputs * tiling.tile_bytes);
  std::int64_t segment = blockIdx.z * gridDim.y + blockIdx.y;
  if (segment >= tiling.segments) return;
  if (totals != nullptr) segment = tiling.segments - 1 - segment;
  const Tile<T, Op::inputs> tile(tiling, shared, blockIdx.x, segment);
  follow_previous_grid();

  tile.request(tensors);
  const Share share(tile, team);
  look_up_if_needed(op, share.line, tiling);
  auto total = Op::Summary::of_nothing();
  if (totals != nullptr && share.exists) total = totals[share.line];
  tile.prefetch_ahead(tensors);
  tile.wait();
  if (totals == nullptr) total = team.merge_for_all(share.exists ? op.summarise(share) : total);
  if (share.exists) op.rewrite(share, total);
  tile.store(tensors);
  team.part();
}

inline LaunchShape launch_shape(const Tiling& tiling, int tiles, dim3 grid) {
  const std::size_t shared_bytes = tiles * tiling.tile_bytes + tiling.teams.board_bytes();
  return {grid, tiling.teams.threads(), shared_bytes, true, tiling.teams.cluster_blocks};
}

/// The first step of a plan.
template <class Op>
void launch_summarise(const Plan& plan, const Op& op, const Tensors& tensors,
                      typename Op::Summary* summaries, cudaStream_t stream) {
  if (plan.parts == 0) return;
  const dim3 grid(checked_grid(plan.tiling.groups), plan.parts);
  with_element_type(plan.type, [&](auto element) {
    launch(summarise_lines<decltype(element), Op>, launch_shape(plan.tiling, Op::inputs, grid),
           plan.device, stream, op, plan.tiling, tensors, summaries);
  });
}

/// The second step. A finisher is anything with a `finish`.
template <class Summary, class Finisher>
void launch_merge(const Merging& merging, const Finisher& finisher, const Summary* summaries,
                  const Device& device, cudaStream_t stream) {
  if (merging.kept.count == 0) return;
  const TeamShape teams = merging.teams();
  const dim3 grid(checked_grid(ceil_div(merging.kept.count, teams.lines())));
  const LaunchShape shape{grid, teams.threads(), std::size_t(teams.board_bytes()), true};
  launch(merge_summaries<Summary, Finisher>, shape, device, stream, finisher, merging, teams,
         summaries);
}

/// Both steps, through a workspace of plan.summaries_bytes().
template <class Op, class Finisher>
void run(const Plan& plan, const Op& op, const Finisher& finisher, const Tensors& tensors,
         void* workspace, cudaStream_t stream) {
  auto* summaries = static_cast<typename Op::Summary*>(workspace);
  launch_summarise(plan, op, tensors, summaries, stream);
  launch_merge(plan.merging, finisher, summaries, plan.device, stream);
}

/// As few steps as will do, through a workspace of plan.workspace_bytes().
template <Finishes Op>
void run(const Plan& plan, const Op& op, const Tensors& tensors, void* workspace,
         cudaStream_t stream) {
  check_workspace(workspace, plan.workspace_bytes());
  if (plan.is_one_step()) return launch_summarise(plan, op, tensors, nullptr, stream);
  run(plan, op, op, tensors, workspace, stream);
}

template <class Summary>
struct KeepTotals {
  Summary* totals;
  __device__ void finish(std::int64_t line, const Summary& total) const { totals[line] = total; }
};

/// Summarises each line and rewrites it. The tensors must not be empty.
template <class Op>
void rewrite(const RewritePlan& plan, const Op& op, const Tensors& tensors, void* workspace,
             cudaStream_t stream) {
  using Summary = typename Op::Summary;
  const Plan& first = plan.summarising;
  check_workspace(workspace, plan.workspace_bytes());
  const Summary* totals = nullptr;
  if (!plan.on_chip) {
    auto* kept =
        reinterpret_cast<Summary*>(static_cast<char*>(workspace) + first.summaries_bytes());
    run(first, op, KeepTotals<Summary>{kept}, tensors, workspace, stream);
    totals = kept;
  }
  const Tiling tiling = plan.on_chip.value_or(first.tiling);
  constexpr std::int64_t tallest_grid = 65535;
  const std::int64_t layers = ceil_div(tiling.segments, tallest_grid);
  const dim3 grid(checked_grid(tiling.groups), ceil_div(tiling.segments, layers), layers);
  with_element_type(first.type, [&](auto element) {
    launch(rewrite_lines<decltype(element), Op>, launch_shape(tiling, Op::inputs, grid),
           first.device, stream, op, tiling, tensors, totals);
  });
}

}  // namespace warpbook::reduction
