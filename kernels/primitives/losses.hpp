// Losses in fp32. One kernel gives each row's loss and, while it has the row at hand, the gradient
// of the mean of those losses.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace warpbook {

/// All four point to device memory.
struct LossTensors {
  std::int64_t rows, columns;
  const float* predictions;  // [rows][columns]
  const float* targets;
  float* losses;    // [rows]
  float* gradient;  // [rows][columns]
};

/// The mean of (prediction - target)² along the row. The targets are [rows][columns].
void squared_error(const LossTensors& tensors, cudaStream_t stream = nullptr);

// For these a row's target is the number of a column, its class. Any other target gives a NaN.

/// -log softmax(row)[class], as PyTorch's cross_entropy.
void cross_entropy(const LossTensors& tensors, cudaStream_t stream = nullptr);
/// The sum of max(0, 1 - row[class] + row[j]) over the other j, divided by the number of columns,
/// as PyTorch's multi_margin_loss.
void hinge(const LossTensors& tensors, cudaStream_t stream = nullptr);

}  // namespace warpbook
