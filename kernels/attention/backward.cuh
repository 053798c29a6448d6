// Fused attention's gradients. The weights P were never stored, so they are computed again:
//
//   P = 2^(exponent_scale · Q Kᵀ − log_sum)     dP = dO Vᵀ      dS = P ∘ (dP − mean)
//   dQ = scale · dS K                           dK = scale · dSᵀ Q       dV = Pᵀ dO
//
// A query's mean is Σ P · dP over all keys, which is also dO · O and so needs none of them.
//
// dQ sums over keys, and dK and dV over queries. One kernel for all three would need atomics, whose
// order varies. Two kernels take seven products in place of five, and give the same bits each time.
#pragma once

#include <cmath>

#include "kernels/attention/tiles.cuh"
#include "kernels/conv/workspace.hpp"
#include "kernels/ptx/exp2.cuh"

namespace warpbook::attention {

/// One kernel keeps Q and dO, and streams K and V. The other does the opposite.
template <class Engine>
struct BackwardShared {
  TileOf<Engine, own_tokens<Engine>> first, second;
  Stream<Engine, Engine::streamed_backward> stream;
};

/// What a score's gradient needs to know of its query. One past the last has no weights.
struct QueryTotals {
  float log_sum = INFINITY;
  float mean = 0;
};

/// Turns a score into its weight, and the weight's gradient into the score's.
__device__ __forceinline__ void differentiate(float& score, float& gradient, bool is_seen,
                                              const QueryTotals& totals, float exponent_scale) {
  score = is_seen ? ptx::exp2(fmaf(score, exponent_scale, -totals.log_sum)) : 0;
  gradient = score * (gradient - totals.mean);
}

/// A quad works out one query's totals, and leaves the mean for the other kernel.
template <class T>
__device__ __forceinline__ QueryTotals compute_totals(const Backward<T>& task, float* means,
                                                      int head, int query) {
  const bool exists = query < task.queries.tokens;
  float share = 0;
  if (exists) {
    const T *const output = task.output[head][query], *const grad = task.grad_output[head][query];
    for (int i = threadIdx.x % quad_lanes; i < task.output.size; i += quad_lanes)
      share += static_cast<float>(output[i]) * static_cast<float>(grad[i]);
  }
  const float mean = quad_sum(share);
  if (!exists) return {};
  if (column_in_fragment() == 0) means[task.row_of(head, query)] = mean;
  return {task.log_sums[task.row_of(head, query)], mean};
}

template <class Engine>
__global__ void __launch_bounds__(block_threads<Engine>)
    query_gradient_kernel(const Backward<typename Engine::Element> task, float* means) {
  if constexpr (Engine::is_built) {
    constexpr int streamed = Engine::streamed_backward;
    auto& shared = *dynamic_shared_memory<BackwardShared<Engine>>();
    const Share share = share_of_block<Engine>(task.queries.tokens, /*last_first=*/true);
    Engine::load(shared.first, task.queries[share.head], share.first_token);
    Engine::load(shared.second, task.grad_output[share.head], share.first_token);

    const int first_query = share.first_token + first_token_of_warp();
    const QueryTotals totals[lane_rows] = {
        compute_totals(task, means, share.head, first_query + row_in_warp(0)),
        compute_totals(task, means, share.head, first_query + row_in_warp(1))};
    Fragments<Engine::size> grad_queries{};
    const int end = task.mask.end_for(share.first_token + own_tokens<Engine> - 1);
    shared.stream.for_each_tile(
        task.keys[share.head], task.values[share.head], 0, end,
        [&](int first_key, const auto& keys, const auto& values) {
          Fragments<streamed> scores, gradients;
          Engine::dot(scores, shared.first, keys);
          Engine::dot(gradients, shared.second, values);
          for_each_pair(scores, gradients, [&](float& score, float& gradient, int row, int key) {
            const bool is_seen =
                first_key + key < task.mask.end_for(first_query + row_in_warp(row));
            differentiate(score, gradient, is_seen, totals[row], task.exponent_scale);
          });
          Engine::mix(grad_queries, gradients, keys);
        });
    store_rows<Engine::is_aligned>(task.grad_queries[share.head], first_query, grad_queries,
                                   {task.scale, task.scale});
  }
}

/// Here the rows are keys and the columns queries, so both products come out transposed already.
template <class Engine>
__global__ void __launch_bounds__(block_threads<Engine>)
    key_gradient_kernel(const Backward<typename Engine::Element> task, const float* means) {
  if constexpr (Engine::is_built) {
    constexpr int streamed = Engine::streamed_backward;
    auto& shared = *dynamic_shared_memory<BackwardShared<Engine>>();
    const Share share = share_of_block<Engine>(task.keys.tokens, /*last_first=*/false);
    Engine::load(shared.first, task.keys[share.head], share.first_token);
    Engine::load(shared.second, task.values[share.head], share.first_token);

    const auto totals_of = [&](int query) {
      if (query >= task.queries.tokens) return QueryTotals{};
      const int row = task.row_of(share.head, query);
      return QueryTotals{task.log_sums[row], means[row]};
    };
    const int first_key = share.first_token + first_token_of_warp();
    Fragments<Engine::size> grad_keys{}, grad_values{};
    const int begin = task.mask.is_causal ? share.first_token : 0;
    shared.stream.for_each_tile(
        task.queries[share.head], task.grad_output[share.head], begin, task.queries.tokens,
        [&](int first_query, const auto& queries, const auto& grad_output) {
          Fragments<streamed> scores, gradients;
          Engine::dot(scores, shared.first, queries);
          Engine::dot(gradients, shared.second, grad_output);
          for_each_pair(scores, gradients, [&](float& score, float& gradient, int row, int column) {
            const int query = first_query + column;
            const bool is_seen = first_key + row_in_warp(row) < task.mask.end_for(query);
            differentiate(score, gradient, is_seen, totals_of(query), task.exponent_scale);
          });
          Engine::mix(grad_values, scores, grad_output);
          Engine::mix(grad_keys, gradients, queries);
        });
    store_rows<Engine::is_aligned>(task.grad_keys[share.head], first_key, grad_keys,
                                   {task.scale, task.scale});
    store_rows<Engine::is_aligned>(task.grad_values[share.head], first_key, grad_values, {1, 1});
  }
}

template <class Engine>
void run_backward(const Call& call, const AttentionGradients& gradients) {
  using Shared = BackwardShared<Engine>;
  const Backward<typename Engine::Element> task(call, gradients);
  float* const means = WorkspacePart{}.in<float>(call.workspace);
  launch_shares<Engine, Shared>(query_gradient_kernel<Engine>, call, call.problem.queries, task,
                                means);
  launch_shares<Engine, Shared>(key_gradient_kernel<Engine>, call, call.problem.keys, task,
                                static_cast<const float*>(means));
}

}  // namespace warpbook::attention
