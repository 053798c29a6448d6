// The epilogue for one element of dx at a time.
#pragma once

#include "common/conv_problem.hpp"
#include "kernels/activation.cuh"

namespace warpbook::dgrad {

template <class T>
__device__ __forceinline__ void store_element(const ConvTensors& tensors, std::int64_t offset,
                                              int channel, float sum) {
  if (tensors.bias) sum += static_cast<float>(static_cast<const T*>(tensors.bias)[channel]);
  if (tensors.residual) sum += static_cast<float>(static_cast<const T*>(tensors.residual)[offset]);
  activate<1>(&sum, tensors.activation);
  static_cast<T*>(tensors.output)[offset] = static_cast<T>(sum);
}

}  // namespace warpbook::dgrad
