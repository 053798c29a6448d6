#include "kernels/primitives/optimizers.hpp"

#include <cmath>
#include <string>

#include "kernels/primitives/for_each.cuh"

namespace warpbook {
namespace {

// A direction takes an element's gradient, updates what it remembers, and says which way to move.

struct SgdDirection {
  SgdRule rule;
  float* velocity;

  __device__ float operator()(std::int64_t i, float gradient, std::int64_t /*steps*/) const {
    if (rule.momentum == 0) return gradient;
    velocity[i] = rule.momentum * velocity[i] + gradient;
    return rule.nesterov ? gradient + rule.momentum * velocity[i] : velocity[i];
  }
};

__device__ float update_average(float& average, float decay, float sample) {
  return average = decay * average + (1 - decay) * sample;
}

struct RmsPropDirection {
  RmsPropRule rule;
  float* mean_square;

  __device__ float operator()(std::int64_t i, float gradient, std::int64_t /*steps*/) const {
    const float square = update_average(mean_square[i], rule.alpha, gradient * gradient);
    return gradient / (sqrtf(square) + rule.epsilon);
  }
};

struct AdamDirection {
  AdamRule rule;
  float* mean;
  float* mean_square;

  __device__ float operator()(std::int64_t i, float gradient, std::int64_t steps) const {
    // An average that started at zero has only this share of its weight: 1 - decay^steps.
    const auto share = [&](float decay) {
      return -expm1f(static_cast<float>(steps) * logf(decay));
    };
    const float first = update_average(mean[i], rule.beta1, gradient);
    const float second = update_average(mean_square[i], rule.beta2, gradient * gradient);
    return first / share(rule.beta1) / (sqrtf(second / share(rule.beta2)) + rule.epsilon);
  }
};

template <class Direction>
struct Move {
  Descent descent;
  Direction direction;

  __device__ void operator()(std::int64_t i) const {
    float& weight = descent.weights[i];
    const float gradient = descent.gradient[i] + direction.rule.weight_decay * weight;
    weight -= descent.step->learning_rate * direction(i, gradient, descent.step->number + 1);
  }
};

template <class Direction>
void descend(const Descent& descent, const Direction& direction, cudaStream_t stream) {
  validate(direction.rule);
  for_each_index(descent.count, Move<Direction>{descent, direction}, stream);
}

void require_size(const std::string& name, float value) {
  if (!std::isfinite(value) || value < 0)
    throw BadInput(name + " must be finite, and not negative");
}

void require_decay(const std::string& name, float value) {
  if (!(value >= 0 && value < 1)) throw BadInput(name + " must be at least 0, and below 1");
}

}  // namespace

void validate(const SgdRule& rule) {
  require_size("the momentum", rule.momentum);
  require_size("the weight decay", rule.weight_decay);
  if (rule.nesterov && rule.momentum == 0) throw BadInput("Nesterov's rule needs a momentum");
}

void validate(const RmsPropRule& rule) {
  require_decay("alpha", rule.alpha);
  require_size("epsilon", rule.epsilon);
  require_size("the weight decay", rule.weight_decay);
}

void validate(const AdamRule& rule) {
  require_decay("beta1", rule.beta1);
  require_decay("beta2", rule.beta2);
  require_size("epsilon", rule.epsilon);
  require_size("the weight decay", rule.weight_decay);
}

void sgd_update(const SgdRule& rule, const Descent& descent, float* velocity, cudaStream_t stream) {
  descend(descent, SgdDirection{rule, velocity}, stream);
}

void rms_prop_update(const RmsPropRule& rule, const Descent& descent, float* mean_square,
                     cudaStream_t stream) {
  descend(descent, RmsPropDirection{rule, mean_square}, stream);
}

void adam_update(const AdamRule& rule, const Descent& descent, float* mean, float* mean_square,
                 cudaStream_t stream) {
  descend(descent, AdamDirection{rule, mean, mean_square}, stream);
}

}  // namespace warpbook
