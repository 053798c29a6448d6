// Tokens in shared memory. A block keeps some of its own, 16 for each warp, and streams the other
// side's past them.
//
// An Engine says how. Besides its types and sizes it has three functions:
//
//   load(tile, matrix, first_token)      what lies outside the matrix becomes zero
//   dot(sums, own, streamed)             sums = this warp's own tokens · streamedᵀ
//   mix(sums, weights, streamed)         sums += weights · streamed
#pragma once

#include <type_traits>

#include "common/arithmetic.hpp"
#include "kernels/attention/fragments.cuh"
#include "kernels/launch.cuh"

namespace warpbook::attention {

/// A chunk of padding puts the same column of eight tokens in different banks.
template <class T, int Count, int Size>
struct alignas(chunk_bytes) Tile {
  T tokens[Count][Size + chunk_elements<T>];
};

template <class Engine>
inline constexpr int own_tokens = Engine::warps* fragment_rows;
template <class Engine>
inline constexpr int block_threads = Engine::warps* warp_threads;

template <class Engine, int Count>
using TileOf = Tile<typename Engine::Element, Count, Engine::size>;

__device__ __forceinline__ int first_token_of_warp() {
  return threadIdx.x / warp_threads * fragment_rows;
}

/// The block's own tokens. Neighbouring blocks share a head, and so what L2 holds of it.
struct Share {
  int head, first_token;
};

/// Under a causal mask some shares take longer than others, and those should start first.
template <class Engine>
__device__ __forceinline__ Share share_of_block(int tokens, bool last_first) {
  const int shares = ceil_div(tokens, own_tokens<Engine>);
  const int index = blockIdx.x % shares;
  return {int(blockIdx.x / shares), (last_first ? shares - 1 - index : index) * own_tokens<Engine>};
}

/// Two matrices that are streamed together: K and V, or Q and the output's gradient.
template <class Engine, int Count>
struct Stream {
  using T = typename Engine::Element;
  TileOf<Engine, Count> first[Engine::stages], second[Engine::stages];

  /// Calls `visit(token, first_tile, second_tile)` for the tiles from `begin` to `end`. Whatever
  /// else the block has started to load is there by then.
  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Tokens<const T>& first_matrix,
                                                const Tokens<const T>& second_matrix, int begin,
                                                int end, const Visit& visit) {
    const auto load = [&](int token, int stage) {
      Engine::load(first[stage], first_matrix, token);
      Engine::load(second[stage], second_matrix, token);
    };
    if constexpr (Engine::stages == 1) {
      for (int token = begin; token < end; token += Count) {
        load(token, 0);
        __syncthreads();
        visit(token, first[0], second[0]);
        __syncthreads();
      }
    } else {  // one tile is on its way while the other is used
      if (begin < end) load(begin, 0);
      for (int token = begin, stage = 0;; token += Count, stage ^= 1) {
        ptx::copy_async_commit();
        ptx::copy_async_wait<0>();
        if (token >= end) return;
        __syncthreads();
        if (token + Count < end) load(token + Count, stage ^ 1);
        visit(token, first[stage], second[stage]);
      }
    }
  }
};

/// A block for each share of `tokens`, in each head.
template <class Engine, class Shared, class... Parameters>
void launch_shares(void (*kernel)(Parameters...), const Call& call, int tokens,
                   const Parameters&... arguments) {
  const int blocks = call.problem.batch * call.problem.heads * ceil_div(tokens, own_tokens<Engine>);
  if (blocks == 0) return;
  launch(kernel, {dim3(blocks), block_threads<Engine>, sizeof(Shared)}, call.device, call.stream,
         arguments...);
}

/// Calls `visit` with the smallest size of head that kernels are built for, and that holds this
/// one.
template <class Visit>
void with_padded_size(int head_size, const Visit& visit) {
  if (head_size <= 32) return visit(std::integral_constant<int, 32>());
  if (head_size <= 64) return visit(std::integral_constant<int, 64>());
  visit(std::integral_constant<int, largest_fused_head>());
}

}  // namespace warpbook::attention
