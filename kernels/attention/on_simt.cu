// Fused attention by plain multiply-adds: for fp32, for older GPUs, and for any alignment. Lanes
// hold the same sums as they would on tensor cores, so the rest is shared.
#include "kernels/attention/backward.cuh"
#include "kernels/attention/forward.cuh"

namespace warpbook::attention {
namespace {

template <class T, int Size>
struct MultiplyAdds {
  using Element = T;
  static constexpr int size = Size;
  static constexpr bool is_built = true, is_aligned = false;
  // The backward pass's four tiles must fit the 64 KiB of sm_75.
  static constexpr int warps = Size * sizeof(T) > 256 ? 2 : 4;
  static constexpr int streamed_forward = 32, streamed_backward = 16, stages = 1;

  template <int Count>
  __device__ static void load(Tile<T, Count, Size>& tile, const Tokens<const T>& matrix,
                              int first_token) {
#pragma unroll 4
    for (int i = threadIdx.x; i < Count * Size; i += warps * warp_threads) {
      const int token = i / Size, column = i % Size;
      const bool exists = first_token + token < matrix.count && column < matrix.size;
      tile.tokens[token][column] = exists ? matrix[first_token + token][column] : T{};
    }
  }

  template <int Count, int Own>
  __device__ __forceinline__ static void dot(Fragments<Count>& sums, const Tile<T, Own, Size>& own,
                                             const Tile<T, Count, Size>& streamed) {
    using Four = Vector<T, 4>;
    for_each_value(sums, [](float& sum, int, int) { sum = 0; });
#pragma unroll 1
    for (int depth = 0; depth < Size; depth += 4) {
      for_each_value(sums, [&](float& sum, int row, int column) {
        const T* const mine = own.tokens[first_token_of_warp() + row_in_warp(row)];
        const Four a = reinterpret_cast<const Four&>(mine[depth]);
        const Four b = reinterpret_cast<const Four&>(streamed.tokens[column][depth]);
#pragma unroll
        for (int i = 0; i < 4; ++i)
          sum += static_cast<float>(a.values[i]) * static_cast<float>(b.values[i]);
      });
    }
  }

  /// A row's weights are spread over its quad, whose lanes take turns to show theirs.
  template <int Count>
  __device__ __forceinline__ static void mix(Fragments<Size>& sums, const Fragments<Count>& weights,
                                             const Tile<T, Count, Size>& streamed) {
#pragma unroll 1
    for (int lane = 0; lane < quad_lanes; ++lane) {
#pragma unroll
      for (int held = 0; held < Count / quad_lanes; ++held) {
        const int fragment = held / 2, side = held % 2;
        const T* const token = streamed.tokens[fragment * fragment_columns + 2 * lane + side];
        const float shown[lane_rows] = {
            __shfl_sync(~0U, weights[fragment][side], lane, quad_lanes),
            __shfl_sync(~0U, weights[fragment][2 + side], lane, quad_lanes)};
        for_each_value(sums, [&](float& sum, int row, int column) {
          sum += shown[row] * static_cast<float>(token[column]);
        });
      }
    }
  }
};

template <class Run>
void with_engine(const AttentionProblem& problem, const Run& run) {
  with_element_type(problem.type, [&]<class T>(T) {
    with_padded_size(problem.head_size, [&](auto size) { run(MultiplyAdds<T, size()>()); });
  });
}

}  // namespace

void simt_forward(const Call& call) {
  with_engine(call.problem, [&]<class Engine>(Engine) { run_forward<Engine>(call); });
}

void simt_backward(const Call& call, const AttentionGradients& gradients) {
  with_engine(call.problem, [&]<class Engine>(Engine) { run_backward<Engine>(call, gradients); });
}

}  // namespace warpbook::attention
