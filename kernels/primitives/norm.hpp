// Batch, layer and instance normalisation, and their gradients:
//
//   output = (input - mean) / √(variance + epsilon) · scale + shift
//
//              a group, with one mean and variance, is    scale and shift have a value for each
//   batch      a channel of the whole batch               channel
//   instance   a channel of one image                     channel
//   layer      an image                                   element of an image, as stored
//
// The rows of a matrix are images of one pixel: {.batch = rows, .channels = columns}.
//
// Parameters, statistics and their gradients are fp32 whatever the tensors' type. The promises of
// reduce.hpp hold here too, and an output must not overlap an input.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "common/data_type.hpp"
#include "common/extents.hpp"

namespace warpbook {

enum class NormKind { batch, layer, instance };

struct NormProblem {
  NormKind kind = NormKind::batch;
  ImageShape shape;
  DataType type = DataType::fp32;
  Layout layout = Layout::nchw;
  /// For inference: the running statistics are used, not updated, and the backward pass takes them
  /// for constants. Layer normalisation has none, and ignores this.
  bool frozen = false;
  float epsilon = 1e-5F;
  float momentum = 0.1F;  // running = (1 - momentum) · running + momentum · this batch's

  /// The length of scale, shift and their gradients.
  std::int64_t parameter_count() const;
  /// The length of the saved statistics. For instances they are [batch][channels], unless frozen.
  std::int64_t group_count() const;
};

/// Any but the first two may be null, except that a frozen problem needs the running statistics.
struct NormForwardTensors {
  const void* input = nullptr;
  void* output = nullptr;
  const float* scale = nullptr;
  const float* shift = nullptr;
  float* saved_mean = nullptr;  // written, for the backward pass
  float* saved_inverse_deviation = nullptr;
  float* running_mean = nullptr;      // one for each channel
  float* running_variance = nullptr;  // unbiased
};

/// The scale may be null, and so may the gradients of the scale and the shift.
struct NormBackwardTensors {
  const void* input = nullptr;
  const void* grad_output = nullptr;
  void* grad_input = nullptr;
  const float* scale = nullptr;
  const float* saved_mean = nullptr;  // as the forward pass of the same problem wrote them
  const float* saved_inverse_deviation = nullptr;
  float* grad_scale = nullptr;
  float* grad_shift = nullptr;
};

/// Enough for either pass. Nothing is kept there between them.
std::size_t norm_workspace_bytes(const NormProblem& problem);

void norm_forward(const NormProblem& problem, const NormForwardTensors& tensors, void* workspace,
                  cudaStream_t stream = nullptr);
void norm_backward(const NormProblem& problem, const NormBackwardTensors& tensors, void* workspace,
                   cudaStream_t stream = nullptr);

}  // namespace warpbook
