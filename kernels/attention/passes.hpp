// What the plan hands to the kernels, and the ways that it has to run each pass.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/attention/attention.hpp"

namespace warpbook::attention {

inline constexpr int largest_fused_head = 128;

struct Call {
  const AttentionProblem& problem;
  const AttentionTensors& tensors;
  void* workspace;
  const Device& device;
  cudaStream_t stream;
};

/// In elements. A token's own are side by side.
struct Strides {
  std::int64_t item, head, token;
};

/// `arrays` is how many tensors take turns in memory: three in a packed input, and else one.
inline Strides strides_of(const AttentionProblem& problem, int tokens, int arrays) {
  const std::int64_t size = problem.head_size;
  if (problem.layout == HeadLayout::heads_first)
    return {size * tokens * problem.heads, size * tokens, size};
  const std::int64_t item = size * problem.heads * arrays;
  return {item, size, item * problem.batch};
}
inline Strides input_strides(const AttentionProblem& problem, int tokens) {
  return strides_of(problem, tokens, problem.layout == HeadLayout::packed ? 3 : 1);
}
inline Strides output_strides(const AttentionProblem& problem) {
  return strides_of(problem, problem.queries, 1);
}

/// For so many arrays of scores: the forward pass needs two, and the backward pass three.
std::size_t plain_workspace_bytes(const AttentionProblem& problem, int arrays);
void plain_forward(const Call& call);
void plain_backward(const Call& call, const AttentionGradients& gradients);

void simt_forward(const Call& call);
void simt_backward(const Call& call, const AttentionGradients& gradients);

// These need 16 bits, and tokens that are whole, aligned chunks.
void mma_forward(const Call& call);
void mma_backward(const Call& call, const AttentionGradients& gradients);
void wgmma_forward(const Call& call);

}  // namespace warpbook::attention
