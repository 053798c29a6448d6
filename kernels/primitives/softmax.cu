#include "kernels/primitives/softmax.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "kernels/primitives/reduction/skeleton.cuh"
#include "kernels/primitives/reduction/sums.cuh"
#include "kernels/ptx/exp2.cuh"

namespace warpbook {
namespace {

using namespace reduction;

__device__ __forceinline__ float exponential(float x) {
  constexpr float log2_e = 1.44269504F;
  return ptx::exp2(x * log2_e);
}

/// Σ exp(x), kept as sum · exp(largest) so that it cannot overflow.
struct alignas(8) ExpSum {
  float largest, sum;

  /// Not -Inf: then an element of -Inf would give exp(-Inf + Inf).
  __device__ __forceinline__ static ExpSum of_nothing() { return {-FLT_MAX, 0}; }

  __device__ __forceinline__ float sum_relative_to(float larger) const {
    return sum * exponential(largest - larger);
  }

  __device__ __forceinline__ friend ExpSum merge(const ExpSum& a, const ExpSum& b) {
    const float largest = fmaxf(a.largest, b.largest);
    return {largest, a.sum_relative_to(largest) + b.sum_relative_to(largest)};
  }
};

struct Softmax {
  static constexpr int inputs = 1;
  using Summary = ExpSum;
  bool is_log;

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    ExpSum seen = ExpSum::of_nothing();
    share.read([&](const auto& piece) {
      float largest = seen.largest;
      for (const float x : piece.x) largest = fmaxf(largest, x);
      seen = {largest, seen.sum_relative_to(largest)};
      for (const float x : piece.x) seen.sum += exponential(x - largest);
    });
    return seen;
  }

  template <class Share>
  __device__ __forceinline__ void rewrite(const Share& share, const Summary& total) const {
    if (is_log) {
      const float log_sum = logf(total.sum);
      share.rewrite([&](auto& piece) {
        for (float& x : piece.x) x = (x - total.largest) - log_sum;
      });
    } else {
      const float inverse_sum = 1 / total.sum;
      share.rewrite([&](auto& piece) {
        for (float& x : piece.x) x = exponential(x - total.largest) * inverse_sum;
      });
    }
  }
};

/// Here piece.x is the forward pass's output y.
///   softmax       dx = y · (dy - Σ y · dy)
///   log-softmax   dx = dy - exp(y) · Σ dy
struct SoftmaxGradient {
  static constexpr int inputs = 2;
  using Summary = Sums<1>;
  bool is_log;

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    float sum = 0;
    share.read([&](const auto& piece) {
      for (int i = 0; i < piece.size; ++i) sum += (is_log ? 1 : piece.x[i]) * piece.dy[i];
    });
    return {sum};
  }

  template <class Share>
  __device__ __forceinline__ void rewrite(const Share& share, const Summary& total) const {
    const float sum = total.of[0];
    share.rewrite([&](auto& piece) {
      for (int i = 0; i < piece.size; ++i) {
        const float y = piece.x[i];
        piece.x[i] = is_log ? piece.dy[i] - exponential(y) * sum : y * (piece.dy[i] - sum);
      }
    });
  }
};

template <class Op>
RewritePlan plan_for(const SoftmaxProblem& problem) {
  return {around_axis(problem.extents, problem.axis), problem.type, Op::inputs};
}

}  // namespace

std::size_t softmax_workspace_bytes(const SoftmaxProblem& problem) {
  return std::max(plan_for<Softmax>(problem).workspace_bytes(),
                  plan_for<SoftmaxGradient>(problem).workspace_bytes());
}

void softmax_forward(const SoftmaxProblem& problem, const void* input, void* output,
                     void* workspace, cudaStream_t stream) {
  const RewritePlan plan = plan_for<Softmax>(problem);
  if (element_count(problem.extents) == 0) return;
  require_array(input, "the input");
  require_array(output, "the output");
  rewrite(plan, Softmax{problem.is_log}, {input, nullptr, output}, workspace, stream);
}

void softmax_backward(const SoftmaxProblem& problem, const void* output, const void* grad_output,
                      void* grad_input, void* workspace, cudaStream_t stream) {
  const RewritePlan plan = plan_for<SoftmaxGradient>(problem);
  if (element_count(problem.extents) == 0) return;
  require_array(output, "the output");
  require_array(grad_output, "the output's gradient");
  require_array(grad_input, "the input's gradient");
  rewrite(plan, SoftmaxGradient{problem.is_log}, {output, grad_output, grad_input}, workspace,
          stream);
}

}  // namespace warpbook
