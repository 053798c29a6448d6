#include "kernels/primitives/reduce.hpp"

#include <climits>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/primitives/reduction/long_columns.cuh"
#include "kernels/primitives/reduction/skeleton.cuh"
#include "kernels/primitives/reduction/sums.cuh"

namespace warpbook {
namespace {

using namespace reduction;

/// Results are few, so their type can wait until run time.
struct Results {
  void* array;
  DataType type;

  __device__ __forceinline__ void set(std::int64_t index, float value) const {
    if (type == DataType::fp16) {
      static_cast<half*>(array)[index] = static_cast<half>(value);
    } else if (type == DataType::bf16) {
      static_cast<nv_bfloat16*>(array)[index] = static_cast<nv_bfloat16>(value);
    } else {
      static_cast<float*>(array)[index] = value;
    }
  }
};

struct Sum {
  static constexpr int inputs = 1;
  using Summary = Sums<1>;
  Results results;
  float divisor = 1;

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    float sum = 0;
    share.read([&](const auto& piece) {
      for (const float x : piece.x) sum += x;
    });
    return {sum};
  }

  __device__ __forceinline__ void finish(std::int64_t result, const Summary& total) const {
    results.set(result, total.of[0] / divisor);
  }

  // For long_columns.cuh.
  using Running = float;
  __device__ __forceinline__ static Running start(int /*position*/) { return 0; }
  __device__ __forceinline__ static void add(Running& sum, float x, int /*position*/) { sum += x; }
  __device__ __forceinline__ static Summary summary_of(Running sum) { return {sum}; }
};

struct SlopeGradient {
  static constexpr int inputs = 2;
  using Summary = Sums<1>;
  float* grad_slopes;

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    float sum = 0;
    share.read([&](const auto& piece) {
      for (int i = 0; i < piece.size; ++i) sum += piece.x[i] > 0 ? 0 : piece.x[i] * piece.dy[i];
    });
    return {sum};
  }

  __device__ __forceinline__ void finish(std::int64_t slope, const Summary& total) const {
    grad_slopes[slope] = total.of[0];
  }
};

__device__ __forceinline__ bool is_nan(float x) {
  return !(x <= INFINITY);
}

/// The first of the largest elements, where NaN is the largest of all.
struct alignas(summary_bytes) Winner {
  std::int64_t position;
  float value;

  __device__ __forceinline__ static Winner of_nothing() { return {INT64_MAX, -INFINITY}; }
  __device__ __forceinline__ static bool beats(float a, float b) { return !(a <= b) && !is_nan(b); }

  __device__ __forceinline__ friend Winner merge(const Winner& a, const Winner& b) {
    const bool b_wins =
        beats(b.value, a.value) || (!beats(a.value, b.value) && b.position < a.position);
    return {b_wins ? b.position : a.position, b_wins ? b.value : a.value};
  }
};

struct Extreme {
  static constexpr int inputs = 1;
  using Summary = Winner;
  Results results;
  std::int64_t* indices;
  float sign;  // the minimum is the maximum of -x

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    // Following only the best piece, and asking only at the end if there was a NaN, halves the
    // number of comparisons.
    float best = -INFINITY;
    float magnitudes = 0;
    int position = -1;
    share.read([&](const auto& piece) {
      const float before = best;
      for (const float x : piece.x) {
        best = fmaxf(best, sign * x);
        magnitudes += fabsf(x);
      }
      if (best > before) position = piece.position;
    });
    if (is_nan(magnitudes)) return first_nan(share);
    // If all were -Inf, position 0 is right or will lose.
    if (position < 0) return {share.first_position, best};
    while (sign * share.element(position) != best) position += share.step();
    return {share.first_position + position, best};
  }

  template <class Share>
  __device__ __forceinline__ static Summary first_nan(const Share& share) {
    int position = INT_MAX;
    share.read([&](const auto& piece) {
      for (int i = 0; i < piece.size; ++i) {
        if (is_nan(piece.x[i])) position = min(position, piece.position + i * piece.step);
      }
    });
    return {share.first_position + position, NAN};
  }

  __device__ __forceinline__ void finish(std::int64_t result, const Summary& total) const {
    if (results.array != nullptr) results.set(result, sign * total.value);
    if (indices != nullptr) indices[result] = total.position;
  }

  // For long_columns.cuh.
  struct Running {
    int position;
    float value;
  };
  __device__ __forceinline__ static Running start(int position) { return {position, -INFINITY}; }
  __device__ __forceinline__ void add(Running& best, float x, int position) const {
    if (Winner::beats(sign * x, best.value)) best = {position, sign * x};
  }
  __device__ __forceinline__ static Summary summary_of(Running best) {
    return {best.position, best.value};
  }
};

/// A tensor's pointer may be null only if it is empty.
void check_pointers(const Plan& plan, const void* input, const void* output) {
  if (plan.parts > 0) require_array(input, "the input");
  if (plan.merging.kept.count > 0) require_array(output, "the output");
}

Plan plan_for(const ReduceProblem& problem) {
  const AxisView view = around_axis(problem.extents, problem.axis);
  return {{{view.outer, false}, {view.length, true}, {view.inner, false}}, problem.type, 1};
}

Plan plan_for(const SumToProblem& problem) {
  const auto& [from, to, type] = problem;
  const std::ptrdiff_t missing = std::ssize(from) - std::ssize(to);
  bool fits = missing >= 0;
  std::vector<Axis> axes;
  for (std::ptrdiff_t i = 0; fits && i < std::ssize(from); ++i) {
    const std::int64_t kept = i < missing ? 1 : to[i - missing];
    fits = kept == 1 || kept == from[i];
    axes.push_back({from[i], kept == 1});
  }
  if (!fits) throw BadInput(describe(to) + " does not broadcast to " + describe(from));
  return {axes, type, 1};
}

Plan plan_for(const StoredImages& images) {
  return {all_but_channels(images.shape, images.layout), images.type, 1};
}

Plan plan_for(const PreluProblem& problem) {
  std::vector<Axis> axes = all_but_channels(problem.shape, problem.layout);
  for (Axis& axis : axes) axis.is_reduced |= !problem.per_channel;
  return {axes, problem.type, 2};
}

ReduceProblem over_planes(Reduction reduction, const StoredImages& images) {
  const AxisView planes = planes_of(images.shape, images.layout);
  return {reduction, {planes.outer, planes.length, planes.inner}, 1, images.type};
}

void sum(const Plan& plan, float divisor, const void* input, void* output, void* workspace,
         cudaStream_t stream) {
  check_pointers(plan, input, output);
  run_in_registers(plan, Sum{{output, plan.type}, divisor}, input, workspace, stream);
}

}  // namespace

std::size_t reduce_workspace_bytes(const ReduceProblem& problem) {
  return plan_for(problem).workspace_bytes();
}

void reduce(const ReduceProblem& problem, const void* input, void* output, std::int64_t* indices,
            void* workspace, cudaStream_t stream) {
  const Plan plan = plan_for(problem);
  const std::int64_t length = around_axis(problem.extents, problem.axis).length;
  if (problem.reduction == Reduction::sum || problem.reduction == Reduction::mean) {
    if (indices != nullptr) throw BadInput("only max and min have indices");
    const float divisor = problem.reduction == Reduction::mean ? length : 1;
    return sum(plan, divisor, input, output, workspace, stream);
  }
  if (length == 0) {
    throw BadInput("axis " + std::to_string(problem.axis) + " of " + describe(problem.extents) +
                   " is empty, so it has no max or min");
  }
  check_pointers(plan, input, output != nullptr ? output : indices);
  const float sign = problem.reduction == Reduction::max ? 1 : -1;
  run_in_registers(plan, Extreme{{output, problem.type}, indices, sign}, input, workspace, stream);
}

std::size_t sum_to_workspace_bytes(const SumToProblem& problem) {
  return plan_for(problem).workspace_bytes();
}

void sum_to(const SumToProblem& problem, const void* input, void* output, void* workspace,
            cudaStream_t stream) {
  sum(plan_for(problem), 1, input, output, workspace, stream);
}

std::size_t bias_gradient_workspace_bytes(const StoredImages& images) {
  return plan_for(images).workspace_bytes();
}

void bias_gradient(const StoredImages& images, const void* grad_output, void* grad_bias,
                   void* workspace, cudaStream_t stream) {
  sum(plan_for(images), 1, grad_output, grad_bias, workspace, stream);
}

std::size_t prelu_slope_gradient_workspace_bytes(const PreluProblem& problem) {
  return plan_for(problem).workspace_bytes();
}

void prelu_slope_gradient(const PreluProblem& problem, const void* input, const void* grad_output,
                          float* grad_slopes, void* workspace, cudaStream_t stream) {
  const Plan plan = plan_for(problem);
  check_pointers(plan, input, grad_slopes);
  if (plan.parts > 0) require_array(grad_output, "the output's gradient");
  run(plan, SlopeGradient{grad_slopes}, {input, grad_output}, workspace, stream);
}

std::size_t global_pool_workspace_bytes(const StoredImages& images) {
  return reduce_workspace_bytes(over_planes(Reduction::max, images));
}

void global_average_pool(const StoredImages& images, const void* input, void* output,
                         void* workspace, cudaStream_t stream) {
  reduce(over_planes(Reduction::mean, images), input, output, nullptr, workspace, stream);
}

void global_max_pool(const StoredImages& images, const void* input, void* output,
                     std::int64_t* indices, void* workspace, cudaStream_t stream) {
  reduce(over_planes(Reduction::max, images), input, output, indices, workspace, stream);
}

}  // namespace warpbook
