// Reductions: along an axis, over the pixels of an image, and the sums that gradients need.
//
//   const ReduceProblem problem{Reduction::mean, {64, 1000}, /*axis=*/-1, DataType::fp16};
//   const DeviceBuffer<std::byte> workspace(reduce_workspace_bytes(problem));
//   reduce(problem, input, output, nullptr, workspace.data(), stream);
//
// Results are computed in fp32 and rounded once to the tensors' type. No call allocates or
// synchronises, and each gives the same bits every time. A workspace must be aligned to 16 bytes,
// and may be null if its size is zero. All of these functions throw BadInput for a senseless
// problem.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "common/data_type.hpp"
#include "common/extents.hpp"
#include "kernels/primitives/activations.hpp"

namespace warpbook {

/// As in PyTorch: a NaN wins max and min, the sum of nothing is 0, its mean is NaN, and its max and
/// min are errors.
enum class Reduction { sum, mean, max, min };

struct ReduceProblem {
  Reduction reduction = Reduction::sum;
  Extents extents;  // of the input. The output lacks the axis
  int axis = -1;
  DataType type = DataType::fp32;
};

std::size_t reduce_workspace_bytes(const ReduceProblem& problem);

/// For max and min, `indices` gets the first place along the axis that holds the result. Either it
/// or `output` may then be null. For sum and mean it must be null.
void reduce(const ReduceProblem& problem, const void* input, void* output, std::int64_t* indices,
            void* workspace, cudaStream_t stream = nullptr);

/// The gradient of a broadcast: sums over each axis that `to` lacks, or where its extent is 1.
struct SumToProblem {
  Extents from, to;
  DataType type = DataType::fp32;
};

std::size_t sum_to_workspace_bytes(const SumToProblem& problem);
void sum_to(const SumToProblem& problem, const void* input, void* output, void* workspace,
            cudaStream_t stream = nullptr);

/// A batch of images as it lies in memory.
struct StoredImages {
  ImageShape shape;
  DataType type = DataType::fp32;
  Layout layout = Layout::nchw;
};

/// grad_bias[c] is the sum of grad_output over the batch and the pixels.
std::size_t bias_gradient_workspace_bytes(const StoredImages& images);
void bias_gradient(const StoredImages& images, const void* grad_output, void* grad_bias,
                   void* workspace, cudaStream_t stream = nullptr);

/// The sum of input · grad_output where the input is not positive. Like the slopes, it is fp32.
std::size_t prelu_slope_gradient_workspace_bytes(const PreluProblem& problem);
void prelu_slope_gradient(const PreluProblem& problem, const void* input, const void* grad_output,
                          float* grad_slopes, void* workspace, cudaStream_t stream = nullptr);

/// Global pooling. The output is [batch][channels] in either layout.
std::size_t global_pool_workspace_bytes(const StoredImages& images);
void global_average_pool(const StoredImages& images, const void* input, void* output,
                         void* workspace, cudaStream_t stream = nullptr);
/// `indices`, which may be null, gets row · width + column of each plane's first maximum.
void global_max_pool(const StoredImages& images, const void* input, void* output,
                     std::int64_t* indices, void* workspace, cudaStream_t stream = nullptr);

}  // namespace warpbook
