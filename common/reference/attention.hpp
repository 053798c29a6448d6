// Attention and its gradients in float64, a query at a time. Every array is heads_first.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "common/attention_problem.hpp"
#include "common/verify.hpp"

namespace warpbook::reference {

template <class Value>
struct QueriesKeysValues {
  std::vector<Value> queries, keys, values;
};

/// One query of one head, with the weight that it gives to each key that it sees.
class AttendingQuery {
 public:
  /// `row` counts the queries of all heads.
  AttendingQuery(const AttentionProblem& problem, const QueriesKeysValues<double>& inputs,
                 std::size_t row)
      : size_(problem.head_size), row_(row), first_key_(row / problem.queries * problem.keys) {
    const int position = static_cast<int>(row % problem.queries);
    weights.resize(problem.is_causal ? std::min(position + 1, problem.keys) : problem.keys);
    for (std::size_t key = 0; key < weights.size(); ++key)
      weights[key] = problem.score_scale() * dot(inputs.queries, inputs.keys, key);
    const double largest = *std::max_element(weights.begin(), weights.end());
    double sum = 0;
    for (double& weight : weights) sum += weight = std::exp(weight - largest);
    for (double& weight : weights) weight /= sum;
  }

  // Where element i lies in an array shaped like Q, and in one shaped like K.
  std::size_t own(std::size_t i) const { return row_ * size_ + i; }
  std::size_t of_key(std::size_t key, std::size_t i) const {
    return (first_key_ + key) * size_ + i;
  }

  double dot(const std::vector<double>& by_query, const std::vector<double>& by_key,
             std::size_t key) const {
    double sum = 0;
    for (std::size_t i = 0; i < size_; ++i) sum += by_query[own(i)] * by_key[of_key(key, i)];
    return sum;
  }

  std::vector<double> weights;

 private:
  std::size_t size_, row_, first_key_;
};

/// One row of the output, for problems too large to check whole.
inline std::vector<Expected> attention_row(const AttentionProblem& problem,
                                           const QueriesKeysValues<double>& inputs,
                                           std::size_t row) {
  const AttendingQuery query(problem, inputs, row);
  std::vector<Expected> output(problem.head_size);
  for (std::size_t key = 0; key < query.weights.size(); ++key) {
    for (std::size_t i = 0; i < output.size(); ++i)
      output[i].add(query.weights[key] * inputs.values[query.of_key(key, i)]);
  }
  return output;
}

inline std::vector<Expected> attention(const AttentionProblem& problem,
                                       const QueriesKeysValues<double>& inputs) {
  std::vector<Expected> output;
  for (std::size_t row = 0; row < inputs.queries.size() / problem.head_size; ++row) {
    const std::vector<Expected> more = attention_row(problem, inputs, row);
    output.insert(output.end(), more.begin(), more.end());
  }
  return output;
}

inline QueriesKeysValues<Expected> attention_gradients(const AttentionProblem& problem,
                                                       const QueriesKeysValues<double>& inputs,
                                                       const std::vector<double>& grad_output) {
  QueriesKeysValues<Expected> gradients{std::vector<Expected>(inputs.queries.size()),
                                        std::vector<Expected>(inputs.keys.size()),
                                        std::vector<Expected>(inputs.values.size())};
  for (std::size_t row = 0; row < inputs.queries.size() / problem.head_size; ++row) {
    const AttendingQuery query(problem, inputs, row);
    std::vector<double> grad_weights(query.weights.size());
    double mean = 0;
    for (std::size_t key = 0; key < grad_weights.size(); ++key) {
      grad_weights[key] = query.dot(grad_output, inputs.values, key);
      mean += query.weights[key] * grad_weights[key];
    }
    for (std::size_t key = 0; key < grad_weights.size(); ++key) {
      const double weight = query.weights[key];
      for (int i = 0; i < problem.head_size; ++i) {
        const std::size_t mine = query.own(i), theirs = query.of_key(key, i);
        gradients.values[theirs].add(weight * grad_output[mine]);
        // A score's gradient has two terms, which may cancel.
        for (const double term : {grad_weights[key], -mean}) {
          const double grad_product = problem.score_scale() * weight * term;
          gradients.queries[mine].add(grad_product * inputs.keys[theirs]);
          gradients.keys[theirs].add(grad_product * inputs.queries[mine]);
        }
      }
    }
  }
  return gradients;
}

}  // namespace warpbook::reference
