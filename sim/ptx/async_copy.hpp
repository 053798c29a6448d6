// The twin of kernels/ptx/async_copy.cuh. A copy lands as late as it may: at the wait.
#pragma once

namespace warpbook::sim {
void land_async_copies(int pending);
}

namespace warpbook::ptx {

void copy_async(void* shared, const void* global, bool is_present);
void copy_async_commit();

template <int Pending>
void copy_async_wait() {
  sim::land_async_copies(Pending);
}

}  // namespace warpbook::ptx
