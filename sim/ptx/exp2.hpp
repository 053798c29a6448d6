// The twin of kernels/ptx/exp2.cuh.
#pragma once

#include <cmath>

namespace warpbook::ptx {

inline float exp2(float x) {
  return x < -126 ? 0 : std::exp2(x);
}

}  // namespace warpbook::ptx
