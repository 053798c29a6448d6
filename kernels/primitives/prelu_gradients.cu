// Both of PReLU's gradients from one reading: a reduction that rewrites its elements as it goes.
#include <cstdint>
#include <vector>

#include "kernels/primitives/activations.hpp"
#include "kernels/primitives/nonlinearities.cuh"
#include "kernels/primitives/reduction/skeleton.cuh"
#include "kernels/primitives/reduction/sums.cuh"
#include "kernels/primitives/require.hpp"

namespace warpbook {
namespace {

using namespace reduction;

struct BothGradients : RewritesAtOnce {
  static constexpr int inputs = 2;
  using Summary = Sums<1>;
  const float* slopes;
  float* grad_slopes;
  std::int64_t slope_count;
  std::int64_t lines_in_a_run;  // so many neighbouring lines share a slope

  template <class Share>
  __device__ __forceinline__ Summary summarise(const Share& share) const {
    const nonlinear::LeakyRelu own{slopes[share.line / lines_in_a_run % slope_count]};
    float sum = 0;
    share.rewrite([&](auto& piece) {
      for (int i = 0; i < piece.size; ++i) {
        sum += piece.x[i] > 0 ? 0 : piece.x[i] * piece.dy[i];
        piece.x[i] = own(piece.x[i], piece.dy[i]);
      }
    });
    return {sum};
  }

  __device__ __forceinline__ void finish(std::int64_t slope, const Summary& total) const {
    grad_slopes[slope] = total.of[0];
  }
};

Plan plan_for(const PreluProblem& problem) {
  std::vector<Axis> axes = all_but_channels(problem.shape, problem.layout);
  for (Axis& axis : axes) axis.is_reduced |= !problem.per_channel;
  return {axes, problem.type, BothGradients::inputs};
}

}  // namespace

std::size_t prelu_gradients_workspace_bytes(const PreluProblem& problem) {
  return plan_for(problem).workspace_bytes();
}

void prelu_gradients(const PreluProblem& problem, const void* x, const float* slopes,
                     const void* dy, void* dx, float* grad_slopes, void* workspace,
                     cudaStream_t stream) {
  const Plan plan = plan_for(problem);
  const StridedAxes& channels = plan.merging.kept;
  if (channels.count > 0) require_array(grad_slopes, "the slopes' gradient");
  if (problem.shape.size() > 0) {
    require_array(x, "x");
    require_array(slopes, "the array of slopes");
    require_array(dy, "dy");
    require_array(dx, "dx");
  }
  const BothGradients both{
      {}, slopes, grad_slopes, channels.count, channels.count > 1 ? channels.strides[0] : 1};
  run(plan, both, {x, dy, dx}, workspace, stream);
}

}  // namespace warpbook
