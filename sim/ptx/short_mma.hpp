// The twin of kernels/ptx/short_mma.cuh.
#pragma once

#include "sim/ptx/mma.hpp"

namespace warpbook::ptx {

template <class T>
void short_mma(float (&sums)[4], std::uint32_t a0, std::uint32_t a1, std::uint32_t b) {
  mma<T>(sums, {a0, a1, 0, 0}, b, 0);
}

}  // namespace warpbook::ptx
