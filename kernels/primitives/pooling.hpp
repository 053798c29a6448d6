// Max and average pooling. No two of a call's arrays may overlap.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "common/pool_problem.hpp"

namespace warpbook {

/// The size of max pooling's record of which tap won each window, counted row by row: a uint8 for
/// each output, or an int32 if the window has more than 255 taps. An average needs none.
std::size_t pool_winners_bytes(const PoolProblem& problem);

/// `winners` may be null, if no backward pass will follow.
void pool_forward(const PoolProblem& problem, const void* x, void* y, void* winners,
                  cudaStream_t stream = nullptr);

/// Writes every element of dx. An average ignores `winners`.
void pool_backward(const PoolProblem& problem, const void* dy, const void* winners, void* dx,
                   cudaStream_t stream = nullptr);

/// The backward pass of the mean of each plane. dy is batch × channels.
void global_average_pool_backward(const ImageShape& input, DataType type, Layout layout,
                                  const void* dy, void* dx, cudaStream_t stream = nullptr);

/// The same for the maximum. `winners`, batch × channels too, holds row · width + column.
void global_max_pool_backward(const ImageShape& input, DataType type, Layout layout, const void* dy,
                              const std::int64_t* winners, void* dx, cudaStream_t stream = nullptr);

}  // namespace warpbook
