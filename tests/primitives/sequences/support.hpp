// What the tests of attention and of recurrent networks share.
#pragma once

#include <string>
#include <vector>

#include "common/reference/attention.hpp"
#include "common/reference/recurrent.hpp"
#include "common/verify_values.hpp"
#include "tests/primitives/support.hpp"
#include "tests/support/catch.hpp"

namespace warpbook::test {

using AttentionInputs = reference::QueriesKeysValues<double>;

inline void check_within(const std::string& name, const Values& actual,
                         const std::vector<Expected>& expected, double bound) {
  const Verdict verdict = verify(actual, expected, bound);
  INFO(name << ": " << describe(verdict));
  CHECK(verdict.passed);
}

inline std::int64_t elements_of(const AttentionProblem& problem, int tokens) {
  return std::int64_t{problem.batch} * problem.heads * tokens * problem.head_size;
}

inline AttentionInputs random_inputs(const AttentionProblem& problem, Seed seed) {
  return {random_values(elements_of(problem, problem.queries), problem.type, seed),
          random_values(elements_of(problem, problem.keys), problem.type, seed + 1),
          random_values(elements_of(problem, problem.keys), problem.type, seed + 2)};
}

inline RecurrentState<Values> random_state(const RecurrentProblem& problem, Seed seed) {
  const int count = problem.sweeps() * problem.batch * problem.hidden;
  return {random_values(count, problem.type, seed, 0.5),
          random_values(problem.cell == Cell::lstm ? count : 0, problem.type, seed + 1)};
}

/// The weights are of about the size that PyTorch starts with.
inline reference::RecurrentInputs random_inputs(const RecurrentProblem& problem, Seed seed) {
  reference::RecurrentInputs inputs{
      random_values(problem.tokens() * problem.inputs, problem.type, seed++), {}};
  const auto weights = [&](int columns, int terms) {
    return random_values(problem.gate_rows() * columns, problem.type, seed++,
                         1 / std::sqrt(3.0 * terms));
  };
  for (int sweep = 0; sweep < problem.sweeps(); ++sweep) {
    const int columns = problem.inputs_of(sweep / problem.directions());
    inputs.parameters.push_back({weights(columns, columns), weights(problem.hidden, problem.hidden),
                                 weights(1, 4), weights(1, 4)});
  }
  inputs.first = random_state(problem, seed);
  return inputs;
}

inline reference::RecurrentResults random_results(const RecurrentProblem& problem, Seed seed) {
  return {random_values(problem.tokens() * problem.outputs(), problem.type, seed),
          random_state(problem, seed + 1)};
}

template <class Inputs>
struct NamedArray {
  std::string name;  // PyTorch's, for a parameter
  std::conditional_t<std::is_const_v<Inputs>, const Values, Values>* values;
};

/// Always in the same order: the input, the first state, and four arrays for each sweep.
template <class Inputs>
std::vector<NamedArray<Inputs>> arrays_of(const RecurrentProblem& problem, Inputs& inputs) {
  std::vector<NamedArray<Inputs>> arrays{{"input", &inputs.input},
                                         {"first_hidden", &inputs.first.hidden},
                                         {"first_memory", &inputs.first.memory}};
  for (int sweep = 0; sweep < problem.sweeps(); ++sweep) {
    const std::string suffix = "_l" + std::to_string(sweep / problem.directions()) +
                               (sweep % problem.directions() == 1 ? "_reverse" : "");
    auto& parameters = inputs.parameters.at(sweep);
    arrays.push_back({"weight_ih" + suffix, &parameters.input_weights});
    arrays.push_back({"weight_hh" + suffix, &parameters.hidden_weights});
    arrays.push_back({"bias_ih" + suffix, &parameters.input_bias});
    arrays.push_back({"bias_hh" + suffix, &parameters.hidden_bias});
  }
  return arrays;
}

}  // namespace warpbook::test
