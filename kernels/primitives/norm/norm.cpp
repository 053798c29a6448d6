#include "kernels/primitives/norm.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "common/arithmetic.hpp"
#include "common/check.hpp"
#include "kernels/primitives/norm/passes.hpp"

namespace warpbook {

std::int64_t NormProblem::parameter_count() const {
  if (kind != NormKind::layer) return shape.channels;
  return element_count({shape.channels, shape.height, shape.width});
}

std::int64_t NormProblem::group_count() const {
  if (kind == NormKind::layer) return shape.batch;
  if (norm::has_channel_statistics(*this)) return shape.channels;
  return element_count({shape.batch, shape.channels});
}

std::size_t norm_workspace_bytes(const NormProblem& problem) {
  norm::check(problem);
  if (problem.shape.size() == 0) return 0;
  return norm::Workspace(problem, nullptr).records_bytes() +
         std::max(norm::forward_scratch_bytes(problem), norm::backward_scratch_bytes(problem));
}

namespace norm {

void check(const NormProblem& problem) {
  element_count(problem.shape.as_stored(Layout::nchw));
  if (!std::isfinite(problem.epsilon) || problem.epsilon < 0) {
    throw BadInput("epsilon is " + std::to_string(problem.epsilon) + "; it must be 0 or more");
  }
  if (!(problem.momentum >= 0 && problem.momentum <= 1)) {
    throw BadInput("the momentum is " + std::to_string(problem.momentum) +
                   "; it must be from 0 to 1");
  }
}

bool has_channel_statistics(const NormProblem& problem) {
  return problem.kind == NormKind::batch || (problem.kind == NormKind::instance && problem.frozen);
}

AxisView lines_of(const NormProblem& problem) {
  if (problem.kind == NormKind::layer) return {problem.shape.batch, problem.parameter_count(), 1};
  return reduction::planes_of(problem.shape, problem.layout);
}

void clear(float* array, std::int64_t count, cudaStream_t stream) {
  if (array == nullptr || count == 0) return;
  CUDA_CHECK(cudaMemsetAsync(array, 0, count * sizeof(float), stream));
}

Workspace::Workspace(const NormProblem& problem, void* memory)
    : memory_(memory), padded_groups_(round_up(problem.group_count(), 4)) {}

}  // namespace norm
}  // namespace warpbook
