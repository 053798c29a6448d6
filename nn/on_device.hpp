// Makes a device the current one until the end of a scope.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "common/check.hpp"

namespace warpbook::nn {

/// Throws BadInput if there is no device of that number.
inline int checked_device(int device) {
  int count = 0;
  CUDA_CHECK(cudaGetDeviceCount(&count));
  if (device >= 0 && device < count) return device;
  throw BadInput("there is no device " + std::to_string(device) + "; the last is " +
                 std::to_string(count - 1));
}

inline int current_device() {
  int device = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  return device;
}

class OnDevice {
 public:
  explicit OnDevice(int device) { CUDA_CHECK(cudaSetDevice(device)); }
  ~OnDevice() { cudaSetDevice(previous_); }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  int previous_ = current_device();
};

}  // namespace warpbook::nn
