// Multi-head attention and its gradients. Make a plan once, and run it as often as you like:
//
//   const AttentionPlan plan({.batch = 4, .heads = 16, .queries = 4096, .keys = 4096,
//                             .head_size = 128, .is_causal = true, .type = DataType::fp16});
//   plan.forward({queries, keys, values, output}, /*workspace=*/nullptr, stream);
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <optional>
#include <string>

#include "common/attention_problem.hpp"
#include "kernels/device.hpp"

namespace warpbook {

/// Device arrays of the problem's type, in its layout. Any element-aligned address will do.
struct AttentionTensors {
  const void* queries = nullptr;
  const void* keys = nullptr;
  const void* values = nullptr;
  void* output = nullptr;
  /// One float for each query of each head, which the forward pass leaves for the backward pass in
  /// place of the scores. Without one to follow, it may be null.
  float* log_sums = nullptr;
};

/// Each is laid out like its tensor. The first is read, and the others are overwritten.
struct AttentionGradients {
  const void* output = nullptr;
  void* queries = nullptr;
  void* keys = nullptr;
  void* values = nullptr;
};

enum class AttentionMethod {
  plain,  // two products and a softmax, with all the scores in the workspace
  fused,  // one kernel, which never stores a score. Heads of up to 128
};

struct AttentionOptions {
  std::optional<AttentionMethod> method = {};  // fused, unless the heads are too large
  std::optional<MainLoop> main_loop = {};      // the newest that can do it
};

inline constexpr ErrorBounds attention_bounds{5e-6, 5e-6, 5e-4, 4e-3};
/// These start from the forward pass's rounded output, and round once more on the way.
inline constexpr ErrorBounds attention_gradient_bounds{1e-5, 1e-5, 1e-3, 8e-3};

/// It makes the same promises as a ConvPlan.
class AttentionPlan {
 public:
  /// Throws BadInput for a senseless problem, and Unsupported if the options cannot be met.
  explicit AttentionPlan(const AttentionProblem& problem, const AttentionOptions& options = {});

  void forward(const AttentionTensors& tensors, void* workspace,
               cudaStream_t stream = nullptr) const;
  /// `tensors` are as the forward pass left them.
  void backward(const AttentionTensors& tensors, const AttentionGradients& gradients,
                void* workspace, cudaStream_t stream = nullptr) const;

  /// Zero, if it is fused.
  std::size_t forward_workspace_bytes() const;
  std::size_t backward_workspace_bytes() const;
  std::size_t log_sum_count() const;

  const AttentionProblem& problem() const { return problem_; }
  /// Such as "plain" or "fused wgmma".
  std::string kernel_name() const;
  std::string backward_kernel_name() const;

 private:
  AttentionProblem problem_;
  Device device_;
  AttentionMethod method_;
  MainLoop main_loop_;
};

}  // namespace warpbook
