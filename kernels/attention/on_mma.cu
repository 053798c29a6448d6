// Fused attention on mma.sync, fed by cp.async.
#include "kernels/attention/backward.cuh"
#include "kernels/attention/forward.cuh"
#include "kernels/ptx/instruction_set.cuh"

namespace warpbook::attention {

template <class T, int Size>
struct TensorCores {
  using Element = T;
  static constexpr int size = Size;
  static constexpr bool is_built = ptx::has_mma, is_aligned = true;
  static constexpr int warps = 4, stages = 2;
  // Going backward, two results and two tiles of scores must share a lane's 255 registers.
  static constexpr int streamed_forward = 64, streamed_backward = Size > 64 ? 32 : 64;

  template <int Count>
  __device__ __forceinline__ static void load(Tile<T, Count, Size>& tile,
                                              const Tokens<const T>& matrix, int first_token) {
    constexpr int chunks = Size / chunk_elements<T>, tokens_at_once = warps * warp_threads / chunks;
    const int column = threadIdx.x % chunks * chunk_elements<T>;
#pragma unroll
    for (int i = 0; i < Count / tokens_at_once; ++i) {
      const int token = i * tokens_at_once + threadIdx.x / chunks;
      const bool exists = first_token + token < matrix.count && column < matrix.size;
      ptx::copy_async(&tile.tokens[token][column],
                      exists ? matrix[first_token + token] + column : matrix.data, exists);
    }
  }

  /// This lane's part in an ldmatrix of 16 tokens × 16 columns, whose quarters come in this order:
  ///   0 2
  ///   1 3
  template <int Count>
  __device__ __forceinline__ static const T* square_at(const Tile<T, Count, Size>& tile, int token,
                                                       int column) {
    const int lane = threadIdx.x % warp_threads;
    return &tile.tokens[token + lane % fragment_rows]
                       [column + lane / fragment_rows * chunk_elements<T>];
  }

  template <int Count, int Own>
  __device__ __forceinline__ static void dot(Fragments<Count>& sums, const Tile<T, Own, Size>& own,
                                             const Tile<T, Count, Size>& streamed) {
    for_each_value(sums, [](float& sum, int, int) { sum = 0; });
#pragma unroll
    for (int depth = 0; depth < Size; depth += slice_columns) {
      std::uint32_t a[4], b[4];
      ptx::load_matrices(a, square_at(own, first_token_of_warp(), depth));
#pragma unroll
      for (int j = 0; j < Count / fragment_columns; j += 2) {
        ptx::load_matrices(b, square_at(streamed, j * fragment_columns, depth));
        ptx::mma<T>(sums[j], a, b[0], b[2]);
        ptx::mma<T>(sums[j + 1], a, b[1], b[3]);
      }
    }
  }

  template <int Count>
  __device__ __forceinline__ static void mix(Fragments<Size>& sums, const Fragments<Count>& weights,
                                             const Tile<T, Count, Size>& streamed) {
#pragma unroll
    for (int slice = 0; slice < Count / slice_columns; ++slice) {
      std::uint32_t a[4], b[4];
      round_to_operand<T>(a, weights, slice);
#pragma unroll
      for (int j = 0; j < Size / fragment_columns; j += 2) {
        ptx::load_matrices_transposed(
            b, square_at(streamed, slice * slice_columns, j * fragment_columns));
        ptx::mma<T>(sums[j], a, b[0], b[1]);
        ptx::mma<T>(sums[j + 1], a, b[2], b[3]);
      }
    }
  }
};

namespace {

template <class Run>
void with_engine(const AttentionProblem& problem, const Run& run) {
  with_padded_size(problem.head_size, [&](auto size) {
    if (problem.type == DataType::fp16) return run(TensorCores<half, size()>());
    run(TensorCores<nv_bfloat16, size()>());
  });
}

}  // namespace

void mma_forward(const Call& call) {
  with_engine(call.problem, [&]<class Engine>(Engine) { run_forward<Engine>(call); });
}

void mma_backward(const Call& call, const AttentionGradients& gradients) {
  with_engine(call.problem, [&]<class Engine>(Engine) { run_backward<Engine>(call, gradients); });
}

}  // namespace warpbook::attention
