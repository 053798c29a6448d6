// Softmax and log-softmax along any axis, and their gradients.
//
// Large values do not overflow, and -Inf gives a probability of 0. As in PyTorch, a line that holds
// a NaN, +Inf, or nothing but -Inf becomes all NaN. The promises of reduce.hpp hold here too, and
// an output must not overlap an input.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "common/data_type.hpp"
#include "common/extents.hpp"

namespace warpbook {

struct SoftmaxProblem {
  Extents extents;
  int axis = -1;
  DataType type = DataType::fp32;
  bool is_log = false;
};

/// Enough for either pass. It is zero unless the axis is too long to stay on chip.
std::size_t softmax_workspace_bytes(const SoftmaxProblem& problem);

void softmax_forward(const SoftmaxProblem& problem, const void* input, void* output,
                     void* workspace, cudaStream_t stream = nullptr);

/// `output` is what the forward pass wrote.
void softmax_backward(const SoftmaxProblem& problem, const void* output, const void* grad_output,
                      void* grad_input, void* workspace, cudaStream_t stream = nullptr);

}  // namespace warpbook
