#include "kernels/primitives/dropout.hpp"

#include "kernels/primitives/for_each.cuh"

namespace warpbook {
namespace {

struct Drop {
  DropoutProblem problem;
  const TrainingStep* step;
  const float* x;
  float* y;

  __device__ void operator()(std::int64_t i) const {
    const Seed mask = random_bits(random_bits(step->seed, step->number), problem.layer);
    const bool is_kept = random_fraction(mask, i) >= problem.probability;
    y[i] = is_kept ? x[i] / (1 - problem.probability) : 0;
  }
};

}  // namespace

void dropout(const DropoutProblem& problem, const TrainingStep* step, const float* x, float* y,
             cudaStream_t stream) {
  if (!(problem.probability >= 0 && problem.probability <= 1))
    throw BadInput("dropout's probability must be from 0 to 1");
  for_each_index(problem.count, Drop{problem, step, x, y}, stream);
}

}  // namespace warpbook
