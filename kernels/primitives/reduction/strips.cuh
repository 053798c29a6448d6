// Rewriting columns that fill a cluster, as the instances of NHWC do. A Share hands each thread one
// column, 2 or 4 bytes at a time. Here a thread works on the very chunks that it copies, and only a
// team's leader attends to one column. The operation also needs
//
//   origin(share)                     a value near the column's mean
//   terms(x - origin, dy)             what an element adds to the column's Sums
//   summary_of(sums, origin, count)   of the tile's part of the column
//   conclude(share, total)            the function that turns x and dy into an output
#pragma once

#include <cstdint>

#include "kernels/primitives/reduction/skeleton.cuh"

namespace warpbook::reduction {

/// A chunk's Sums are added up among the lanes that have the same columns, and left in
/// warp_sums[warp][line].
template <class Terms, int Chunk>
__device__ __forceinline__ void post_warp_sums(Terms (&sums)[Chunk], int lines, Terms* warp_sums) {
#pragma unroll 1
  for (int distance = lines / Chunk; distance < warp_threads; distance *= 2) {
#pragma unroll
    for (Terms& terms : sums) {
#pragma unroll
      for (float& sum : terms.of) sum += __shfl_xor_sync(~0U, sum, distance);
    }
  }
  const int column = threadIdx.x % warp_threads * Chunk;
  if (column >= lines) return;
#pragma unroll
  for (int i = 0; i < Chunk; ++i)
    warp_sums[threadIdx.x / warp_threads * lines + column + i] = sums[i];
}

/// It has the grid and the tiles of rewrite_lines. After the tiles come rows with a summary's room
/// for each line: the cluster's board, what leaders post, and each warp's sums.
template <class T, class Op>
__global__ void __launch_bounds__(most_threads, 2)
    rewrite_strips(Op op, Tiling tiling, Tensors tensors) {
  constexpr int chunk = chunk_elements<T>;
  using Terms = decltype(op.terms(0, 0));
  const int lines = tiling.teams.lines();
  const int column = threadIdx.x * chunk & (lines - 1);
  auto* shared = dynamic_shared_memory<unsigned char>();
  auto* board = reinterpret_cast<float4*>(shared + Op::inputs * tiling.tile_bytes);
  float4* posted = board + lines;
  auto* warp_sums = reinterpret_cast<Terms*>(posted + lines);
  const Team team(tiling.teams, board);
  const Tile<T, Op::inputs> tile(tiling, shared, blockIdx.x, blockIdx.y);
  const auto piece_at = [&](int place) {
    Piece<chunk> piece{};
    unpack(tile.x + place, piece.x);
    if constexpr (Op::inputs == 2) unpack(tile.dy + place, piece.dy);
    return piece;
  };
  // Three quarters of the tile are summed while the rest is on its way.
  const int turns = (tile.length * lines - 1) / (blockDim.x * chunk) + 1;
  const Turns early{0, turns - turns / 4};
  const Turns late{early.end, turns};
  follow_previous_grid();

  tile.request(tensors, early);
  tile.request(tensors, late);
  const Share share(tile, team);
  const bool is_leader = team.member() == 0 && share.exists;
  if (is_leader) op.look_up(share.line);
  tile.prefetch_ahead(tensors);
  wait_for_chunks<1>(tiling.copies_async);
  __syncthreads();
  auto* origins = reinterpret_cast<float*>(posted);
  if (team.member() == 0) origins[team.line()] = is_leader ? op.origin(share) : 0;
  __syncthreads();

  const auto origin = reinterpret_cast<const Vector<float, chunk>&>(origins[column]);
  Terms sums[chunk] = {};
  const auto add_chunk = [&](int place, std::int64_t /*offset*/) {
    const auto piece = piece_at(place);
#pragma unroll
    for (int i = 0; i < chunk; ++i) {
      sums[i] = merge(sums[i], op.terms(piece.x[i] - origin.values[i], piece.dy[i]));
    }
  };
  tile.for_each_chunk(early, add_chunk);
  wait_for_chunks<0>(tiling.copies_async);
  tile.for_each_chunk(late, add_chunk);
  post_warp_sums(sums, lines, warp_sums);
  __syncthreads();

  auto total = Op::Summary::of_nothing();
  if (is_leader) {
    Terms all{};
    for (unsigned warp = 0; warp < blockDim.x / warp_threads; ++warp) {
      all = merge(all, warp_sums[warp * lines + team.line()]);
    }
    total = op.summary_of(all, origins[team.line()], tile.length);
  }
  total = team.merge_across_cluster(total);
  using Function = decltype(op.conclude(share, total));
  static_assert(sizeof(Function) <= summary_bytes);
  auto* functions = reinterpret_cast<Function*>(posted);
  if (team.member() == 0)
    functions[team.line()] = is_leader ? op.conclude(share, total) : Function{};
  __syncthreads();

  const auto mine = reinterpret_cast<const Vector<Function, chunk>&>(functions[column]);
  tile.for_each_chunk({0, turns}, [&](int place, std::int64_t offset) {
    auto piece = piece_at(place);
#pragma unroll
    for (int i = 0; i < chunk; ++i) piece.x[i] = mine.values[i](piece.x[i], piece.dy[i]);
    pack(piece.x, static_cast<T*>(tensors.result) + offset);
  });
  team.part();
}

/// Like `rewrite`, which takes all but a cluster's columns in whole chunks.
template <class Op>
void rewrite_in_strips(const RewritePlan& plan, const Op& op, const Tensors& tensors,
                       void* workspace, cudaStream_t stream) {
  const Plan& first = plan.summarising;
  const int chunk = chunk_bytes / element_bytes(first.type);
  const Tiling tiling = plan.on_chip.value_or(first.tiling);
  const TeamShape& teams = tiling.teams;
  if (teams.cluster_blocks == 1 || tiling.inner % chunk != 0 || !tensors.are_aligned) {
    return rewrite(plan, op, tensors, workspace, stream);
  }
  const dim3 grid(checked_grid(tiling.groups), tiling.segments);
  LaunchShape shape = launch_shape(tiling, Op::inputs, grid);
  const int rows = 2 + teams.threads() / warp_threads;
  shape.shared_bytes = Op::inputs * tiling.tile_bytes + rows * teams.lines() * summary_bytes;
  with_element_type(first.type, [&]<class T>(T) {
    launch(rewrite_strips<T, Op>, shape, first.device, stream, op, tiling, tensors);
  });
}

}  // namespace warpbook::reduction
