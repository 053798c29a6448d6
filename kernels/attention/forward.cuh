// Fused attention. A block keeps some queries, and streams the keys and values past them. A tile's
// scores live in registers just long enough to weigh its values.
#pragma once

#include "kernels/attention/online_softmax.cuh"
#include "kernels/attention/tiles.cuh"

namespace warpbook::attention {

template <class Engine>
struct ForwardShared {
  TileOf<Engine, own_tokens<Engine>> queries;
  Stream<Engine, Engine::streamed_forward> keys_and_values;
};

template <class Engine>
__global__ void __launch_bounds__(block_threads<Engine>)
    forward_kernel(const Forward<typename Engine::Element> task) {
  if constexpr (Engine::is_built) {
    auto& shared = *dynamic_shared_memory<ForwardShared<Engine>>();
    const Share share = share_of_block<Engine>(task.queries.tokens, /*last_first=*/true);
    Engine::load(shared.queries, task.queries[share.head], share.first_token);

    OnlineSoftmax softmax(task, share.first_token + first_token_of_warp());
    Fragments<Engine::size> output{};
    const int end = task.mask.end_for(share.first_token + own_tokens<Engine> - 1);
    shared.keys_and_values.for_each_tile(task.keys[share.head], task.values[share.head], 0, end,
                                         [&](int first_key, const auto& keys, const auto& values) {
                                           Fragments<Engine::streamed_forward> scores;
                                           Engine::dot(scores, shared.queries, keys);
                                           softmax.weigh(scores, first_key);
                                           softmax.shrink(output);
                                           Engine::mix(output, scores, values);
                                         });
    softmax.template divide_and_store<Engine::is_aligned>(output, share.head);
  }
}

template <class Engine>
void run_forward(const Call& call) {
  launch_shares<Engine, ForwardShared<Engine>>(forward_kernel<Engine>, call, call.problem.queries,
                                               Forward<typename Engine::Element>(call));
}

}  // namespace warpbook::attention
