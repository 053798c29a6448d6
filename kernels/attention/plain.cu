// Attention as its formula reads, with all the scores in memory, in fp32:
//
//   forward    S = scale · Q Kᵀ     P = softmax(S)        O = P V
//   backward   dP = dO Vᵀ           dS = softmax′(P, dP)  dV = Pᵀ dO
//              dQ = scale · dS K    dK = scale · dSᵀ Q
#include <array>
#include <cmath>

#include "kernels/attention/heads.cuh"
#include "kernels/conv/workspace.hpp"
#include "kernels/item_grid.cuh"
#include "kernels/primitives/softmax.hpp"

namespace warpbook::attention {
namespace {

enum class Form { a_b, a_b_transposed, a_transposed_b };

/// c = scale · a · b for each head, with one of them transposed. What `mask` hides is -Inf.
template <Form Which, class A, class B, class C>
__global__ void product_kernel(ItemGrid<3> grid, Heads<A> a, Heads<B> b, Heads<C> c, float scale,
                               Mask mask) {
  grid.for_each([&](int head, int row, int column) {
    const Tokens<A> left = a[head];
    const Tokens<B> right = b[head];
    const int depth = Which == Form::a_transposed_b ? left.count : left.size;
    float sum = 0;
    for (int i = 0; i < depth; ++i) {
      sum +=
          static_cast<float>(Which == Form::a_transposed_b ? left[i][row] : left[row][i]) *
          static_cast<float>(Which == Form::a_b_transposed ? right[column][i] : right[i][column]);
    }
    c[head][row][column] = C(column < mask.end_for(row) ? scale * sum : -INFINITY);
  });
}

template <Form Which, class A, class B, class C>
void multiply(const Call& call, const Heads<A>& a, const Heads<B>& b, const Heads<C>& c,
              float scale = 1, bool is_causal = false) {
  if (c.tokens == 0) return;
  const ItemGrid<3> grid({call.problem.batch * call.problem.heads, c.tokens, c.size});
  launch(product_kernel<Which, A, B, C>, grid.launch_shape(), call.device, call.stream, grid, a, b,
         c, scale, Mask{c.size, is_causal});
}

/// The workspace: what softmax needs, and then the arrays of scores.
struct Scratch {
  SoftmaxProblem softmax;
  WorkspaceLayout layout;
  WorkspacePart for_softmax;
  std::array<WorkspacePart, 3> arrays{};

  Scratch(const AttentionProblem& problem, int count)
      : softmax{{problem.batch, problem.heads, problem.queries, problem.keys}},
        for_softmax(layout.add(softmax_workspace_bytes(softmax))) {
    for (int i = 0; i < count; ++i)
      arrays[i] = layout.add(element_count(softmax.extents) * sizeof(float));
  }

  Heads<float> scores(int array, const Call& call) const {
    const AttentionProblem& problem = call.problem;
    const std::int64_t head = std::int64_t{problem.queries} * problem.keys;
    const Strides strides{head * problem.heads, head, problem.keys};
    return {arrays[array].in<float>(call.workspace), strides, problem.heads, problem.queries,
            problem.keys};
  }
};

/// Leaves the first array of scores free again.
template <class T>
Heads<float> compute_weights(const Call& call, const Forward<T>& task, const Scratch& scratch) {
  const Heads<float> scores = scratch.scores(0, call), weights = scratch.scores(1, call);
  multiply<Form::a_b_transposed>(call, task.queries, task.keys, scores, task.scale,
                                 task.mask.is_causal);
  softmax_forward(scratch.softmax, scores.data, weights.data,
                  scratch.for_softmax.in(call.workspace), call.stream);
  return weights;
}

}  // namespace

std::size_t plain_workspace_bytes(const AttentionProblem& problem, int arrays) {
  return Scratch(problem, arrays).layout.bytes();
}

void plain_forward(const Call& call) {
  with_element_type(call.problem.type, [&]<class T>(T) {
    const Forward<T> task(call);
    const Heads<float> weights = compute_weights(call, task, Scratch(call.problem, 2));
    multiply<Form::a_b>(call, weights, task.values, task.output);
  });
}

void plain_backward(const Call& call, const AttentionGradients& gradients) {
  with_element_type(call.problem.type, [&]<class T>(T) {
    const Backward<T> task(call, gradients);
    const Scratch scratch(call.problem, 3);
    const Heads<float> weights = compute_weights(call, task, scratch);
    const Heads<float> grad_weights = scratch.scores(0, call),
                       grad_scores = scratch.scores(2, call);
    multiply<Form::a_b_transposed>(call, task.grad_output, task.values, grad_weights);
    softmax_backward(scratch.softmax, weights.data, grad_weights.data, grad_scores.data,
                     scratch.for_softmax.in(call.workspace), call.stream);
    multiply<Form::a_transposed_b>(call, weights, task.grad_output, task.grad_values);
    multiply<Form::a_b>(call, grad_scores, task.keys, task.grad_queries, task.scale);
    multiply<Form::a_transposed_b>(call, grad_scores, task.queries, task.grad_keys, task.scale);
  });
}

}  // namespace warpbook::attention
