// What changes from one step of training to the next, and the random numbers that it draws.
#pragma once

#include <cstdint>

#include "common/random.hpp"

namespace warpbook {

/// A CUDA graph replays its kernels with the arguments that it captured. So kernels read these from
/// device memory, which the host may rewrite between replays.
struct TrainingStep {
  Seed seed = 0;
  std::int64_t number = 0;  // of the steps before this one
  float learning_rate = 0;
};

/// Uniform, from 0 up to but not including 1.
__host__ __device__ constexpr float random_fraction(Seed seed, std::uint64_t index) {
  constexpr int exact_bits = 24;  // of a float
  return static_cast<float>(random_bits(seed, index) >> (64 - exact_bits)) / (1 << exact_bits);
}

}  // namespace warpbook
