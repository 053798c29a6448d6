// How kernels see attention's tensors: a matrix of tokens × head_size for each head.
#pragma once

#include <cstdint>
#include <numbers>

#include "kernels/attention/passes.hpp"

namespace warpbook::attention {

template <class T>
struct Tokens {
  T* data;
  std::int64_t stride;
  int count, size;

  __device__ T* operator[](int token) const { return data + token * stride; }
};

template <class T>
struct Heads {
  T* data;
  Strides strides;
  int heads_per_item, tokens, size;

  /// `head` counts through the whole batch.
  __device__ Tokens<T> operator[](int head) const {
    return {data + head / heads_per_item * strides.item + head % heads_per_item * strides.head,
            strides.token, tokens, size};
  }
};

template <class T, class Pointer>
Heads<T> input_heads(const AttentionProblem& problem, Pointer data, int tokens) {
  return {static_cast<T*>(data), input_strides(problem, tokens), problem.heads, tokens,
          problem.head_size};
}

template <class T, class Pointer>
Heads<T> output_heads(const AttentionProblem& problem, Pointer data) {
  return {static_cast<T*>(data), output_strides(problem), problem.heads, problem.queries,
          problem.head_size};
}

/// Which scores count.
struct Mask {
  int keys;
  bool is_causal;

  /// A query sees the keys before this one.
  __device__ int end_for(int query) const { return is_causal ? min(query + 1, keys) : keys; }
};

template <class T>
struct Forward {
  Heads<const T> queries, keys, values;
  Heads<T> output;
  float* log_sums;  // log₂ Σ 2^(exponent_scale · score), of each query
  Mask mask;
  float scale;
  float exponent_scale;  // scale · log₂ e, since the hardware's exponential is 2^x

  explicit Forward(const Call& call)
      : queries(input_heads<const T>(call.problem, call.tensors.queries, call.problem.queries)),
        keys(input_heads<const T>(call.problem, call.tensors.keys, call.problem.keys)),
        values(input_heads<const T>(call.problem, call.tensors.values, call.problem.keys)),
        output(output_heads<T>(call.problem, call.tensors.output)),
        log_sums(call.tensors.log_sums),
        mask{call.problem.keys, call.problem.is_causal},
        scale(call.problem.score_scale()),
        exponent_scale(call.problem.score_scale() * std::numbers::log2e) {}

  /// Where a query's entry lies in log_sums.
  __device__ int row_of(int head, int query) const { return head * queries.tokens + query; }
};

template <class T>
struct Backward : Forward<T> {
  Heads<const T> grad_output;
  Heads<T> grad_queries, grad_keys, grad_values;

  Backward(const Call& call, const AttentionGradients& gradients)
      : Forward<T>(call),
        grad_output(output_heads<const T>(call.problem, gradients.output)),
        grad_queries(input_heads<T>(call.problem, gradients.queries, call.problem.queries)),
        grad_keys(input_heads<T>(call.problem, gradients.keys, call.problem.keys)),
        grad_values(input_heads<T>(call.problem, gradients.values, call.problem.keys)) {}
};

}  // namespace warpbook::attention
