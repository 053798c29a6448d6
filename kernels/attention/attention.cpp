#include "kernels/attention/attention.hpp"

#include <algorithm>
#include <initializer_list>

#include "kernels/attention/passes.hpp"
#include "kernels/conv/workspace.hpp"
#include "kernels/primitives/require.hpp"

namespace warpbook {
namespace {

using namespace attention;

constexpr int chunk_bytes = 16;

AttentionMethod method_for(const AttentionProblem& problem, const AttentionOptions& options) {
  const bool can_fuse = problem.head_size <= largest_fused_head;
  const AttentionMethod method =
      options.method.value_or(can_fuse ? AttentionMethod::fused : AttentionMethod::plain);
  if (method == AttentionMethod::fused && !can_fuse)
    throw Unsupported("fused attention takes heads of up to " + std::to_string(largest_fused_head));
  if (method == AttentionMethod::plain) {
    require_product("the scores", {problem.batch, problem.heads, problem.queries, problem.keys},
                    largest_tensor);
  }
  return method;
}

std::string why_not(MainLoop loop, const AttentionProblem& problem, AttentionMethod method,
                    const Device& device) {
  if (loop == MainLoop::simt) return "";
  if (method == AttentionMethod::plain) return "plain attention does not use tensor cores";
  if (element_bytes(problem.type) != 2) return "attention on tensor cores needs fp16 or bf16";
  if (problem.head_size * element_bytes(problem.type) % chunk_bytes != 0)
    return "attention on tensor cores needs heads that are a multiple of 8";
  return device.why_unavailable(loop, problem.type);
}

MainLoop main_loop_for(const AttentionProblem& problem, const AttentionOptions& options,
                       AttentionMethod method, const Device& device) {
  if (options.main_loop) {
    const std::string obstacle = why_not(*options.main_loop, problem, method, device);
    if (!obstacle.empty()) throw Unsupported(obstacle);
    return *options.main_loop;
  }
  return *std::find_if(all_main_loops.rbegin(), all_main_loops.rend(), [&](MainLoop loop) {
    return why_not(loop, problem, method, device).empty();
  });
}

bool are_aligned(std::initializer_list<const void*> pointers) {
  return std::ranges::all_of(pointers, [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) % chunk_bytes == 0;
  });
}

void require_tensors(const AttentionTensors& tensors) {
  require_array(tensors.queries, "Q");
  require_array(tensors.keys, "K");
  require_array(tensors.values, "V");
  require_array(tensors.output, "the output");
}

AttentionProblem validated(const AttentionProblem& problem) {
  validate(problem);
  return problem;
}

}  // namespace

AttentionPlan::AttentionPlan(const AttentionProblem& problem, const AttentionOptions& options)
    : problem_(validated(problem)),
      device_(Device::current()),
      method_(method_for(problem, options)),
      main_loop_(main_loop_for(problem, options, method_, device_)) {}

void AttentionPlan::forward(const AttentionTensors& tensors, void* workspace,
                            cudaStream_t stream) const {
  if (log_sum_count() == 0) return;
  require_tensors(tensors);
  const Call call{problem_, tensors, workspace, device_, stream};
  if (method_ == AttentionMethod::plain) {
    require_array(workspace, "the workspace");
    plain_forward(call);
  } else if (main_loop_ == MainLoop::simt ||
             !are_aligned({tensors.queries, tensors.keys, tensors.values, tensors.output})) {
    simt_forward(call);
  } else if (main_loop_ == MainLoop::mma) {
    mma_forward(call);
  } else {
    wgmma_forward(call);
  }
}

void AttentionPlan::backward(const AttentionTensors& tensors, const AttentionGradients& gradients,
                             void* workspace, cudaStream_t stream) const {
  if (problem_.batch == 0) return;
  require_array(tensors.keys, "K");
  require_array(tensors.values, "V");
  require_array(gradients.keys, "the gradient of K");
  require_array(gradients.values, "the gradient of V");
  if (problem_.queries > 0) {
    require_tensors(tensors);
    require_array(tensors.log_sums, "log_sums, which the forward pass must fill,");
    require_array(gradients.output, "the output's gradient");
    require_array(gradients.queries, "the gradient of Q");
    require_array(workspace, "the workspace");
  }
  const Call call{problem_, tensors, workspace, device_, stream};
  if (method_ == AttentionMethod::plain) {
    plain_backward(call, gradients);
  } else if (main_loop_ == MainLoop::simt ||
             !are_aligned({tensors.queries, tensors.keys, tensors.values, gradients.output,
                           gradients.queries, gradients.keys, gradients.values})) {
    simt_backward(call, gradients);
  } else {
    mma_backward(call, gradients);
  }
}

std::size_t AttentionPlan::forward_workspace_bytes() const {
  return method_ == AttentionMethod::plain ? plain_workspace_bytes(problem_, 2) : 0;
}

std::size_t AttentionPlan::backward_workspace_bytes() const {
  if (method_ == AttentionMethod::plain) return plain_workspace_bytes(problem_, 3);
  return workspace_alignment + log_sum_count() * sizeof(float);
}

std::size_t AttentionPlan::log_sum_count() const {
  return std::size_t(problem_.batch) * problem_.heads * problem_.queries;
}

std::string AttentionPlan::backward_kernel_name() const {
  return main_loop_ == MainLoop::wgmma ? "fused mma" : kernel_name();
}

std::string AttentionPlan::kernel_name() const {
  return method_ == AttentionMethod::plain ? "plain" : "fused " + std::string(name_of(main_loop_));
}

}  // namespace warpbook
