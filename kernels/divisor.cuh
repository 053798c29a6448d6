// A GPU has no instruction that divides integers, and takes about twenty. When the host knows the
// divisor, a multiplication and a shift will do.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <cstdint>

namespace warpbook {

/// Exact for every dividend below 2³¹.
class Divisor {
 public:
  explicit Divisor(unsigned value)
      : value_(value),
        shift_(std::bit_width(value - 1)),
        // The low 32 bits of 2^(32 + shift) / value, rounded up. Its 33rd bit is always set.
        multiplier_((std::uint64_t{1} << (32 + shift_)) / value + 1) {}

  __host__ __device__ int value() const { return value_; }

  struct Result {
    int quotient, remainder;
  };
  __host__ __device__ Result divide(unsigned dividend) const {
    const unsigned high_word = std::uint64_t{dividend} * multiplier_ >> 32;
    const unsigned quotient = (high_word + dividend) >> shift_;
    return {static_cast<int>(quotient), static_cast<int>(dividend - quotient * value_)};
  }

 private:
  unsigned value_, shift_, multiplier_;
};

}  // namespace warpbook
