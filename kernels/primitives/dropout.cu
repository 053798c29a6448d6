#include "kernels/primitives/dropout.hpp"

#include "kernels/primitives/for_each.cuh"

namespace warpbook {
namespace {

template <class T>
struct Drop {
  DropoutProblem problem;
  const TrainingStep* step;
  const T* x;
  T* y;

  __device__ void operator()(std::int64_t i) const {
    const Seed mask = random_bits(random_bits(step->seed, step->number), problem.layer);
    const bool is_kept = random_fraction(mask, i) >= problem.probability;
    y[i] = T(is_kept ? static_cast<float>(x[i]) / (1 - problem.probability) : 0);
  }
};

}  // namespace

void dropout(const DropoutProblem& problem, const TrainingStep* step, const void* x, void* y,
             cudaStream_t stream) {
  if (!(problem.probability >= 0 && problem.probability <= 1))
    throw BadInput("dropout's probability must be from 0 to 1");
  with_element_type(problem.type, [&]<class T>(T) {
    const Drop<T> drop{problem, step, static_cast<const T*>(x), static_cast<T*>(y)};
    for_each_index(problem.count, drop, stream);
  });
}

}  // namespace warpbook
