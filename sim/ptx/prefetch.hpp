// The twin of kernels/ptx/prefetch.cuh.
#pragma once

namespace warpbook::ptx {

/// Only a hint to a cache, and there is none here.
inline void prefetch(const void* /*global*/) {}

}  // namespace warpbook::ptx
