// Activations as layers of their own. An output may be the very array of an input.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "common/data_type.hpp"
#include "common/extents.hpp"
#include "common/pointwise.hpp"

namespace warpbook {

struct ActivationProblem {
  Nonlinearity function = Nonlinearity::relu;
  std::int64_t count = 0;  // of elements, whose order does not matter
  DataType type = DataType::fp32;
  float slope = 0.01F;  // leaky ReLU's
};

void activation_forward(const ActivationProblem& problem, const void* x, void* y,
                        cudaStream_t stream = nullptr);

/// `saved` is y if differentiates_from_output(function), and otherwise x. For ReLU, ReLU6 and a
/// leaky ReLU of positive slope, y will do too, so their forward pass may run in place.
void activation_backward(const ActivationProblem& problem, const void* saved, const void* dy,
                         void* dx, cudaStream_t stream = nullptr);

/// A leaky ReLU whose slopes are learned. They are fp32 whatever the type.
struct PreluProblem {
  ImageShape shape;
  DataType type = DataType::fp32;
  Layout layout = Layout::nchw;
  bool per_channel = true;  // or one slope for all
};

void prelu_forward(const PreluProblem& problem, const void* x, const float* slopes, void* y,
                   cudaStream_t stream = nullptr);

/// The gradient of x. That of the slopes is a reduction, and is declared with the others.
void prelu_backward(const PreluProblem& problem, const void* x, const float* slopes, const void* dy,
                    void* dx, cudaStream_t stream = nullptr);

/// Both gradients, from one reading of x and dy. Here dx must not overlap an input. The workspace
/// is a reduction's: see reduce.hpp.
std::size_t prelu_gradients_workspace_bytes(const PreluProblem& problem);
void prelu_gradients(const PreluProblem& problem, const void* x, const float* slopes,
                     const void* dy, void* dx, float* grad_slopes, void* workspace,
                     cudaStream_t stream = nullptr);

}  // namespace warpbook
