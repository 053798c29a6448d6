// The references of attention and of recurrent networks, against PyTorch and finite differences.
#include "tests/primitives/sequences/support.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr Tolerance of_differences{1e-6, 1e-7};

Values plain(const std::vector<Expected>& expected) {
  Values values;
  values.reserve(expected.size());
  for (const Expected& one : expected) values.push_back(one.value);
  return values;
}

Values field_or_nothing(const StoredCase& stored, const std::string& name) {
  return stored.fields.contains(name) ? stored[name] : Values();
}

reference::RecurrentResults stored_results(const StoredCase& stored, const std::string& prefix) {
  return {stored[prefix + "output"],
          {stored[prefix + "last_hidden"], field_or_nothing(stored, prefix + "last_memory")}};
}

Values joined(const reference::RecurrentResults& results) {
  Values all = results.output;
  all.insert(all.end(), results.last.hidden.begin(), results.last.hidden.end());
  all.insert(all.end(), results.last.memory.begin(), results.last.memory.end());
  return all;
}

}  // namespace

TEST_CASE("attention's reference agrees with PyTorch") {
  for (const StoredCase& stored : stored_cases("attention.txt")) {
    CAPTURE(stored.name);
    const Values& shape = stored["shape"];
    AttentionProblem problem{int(shape[0]), int(shape[1]),
                             int(shape[2]), int(stored.number("keys")),
                             int(shape[3]), stored.number("causal") != 0};
    if (!stored["scale"].empty()) problem.scale = stored.number("scale");
    const AttentionInputs inputs{stored["q"], stored["k"], stored["v"]};
    check_close(plain(reference::attention(problem, inputs)), stored["output"], stored_digits);
    const auto gradients = reference::attention_gradients(problem, inputs, stored["grad_output"]);
    check_close(plain(gradients.queries), stored["grad_q"], stored_digits);
    check_close(plain(gradients.keys), stored["grad_k"], stored_digits);
    check_close(plain(gradients.values), stored["grad_v"], stored_digits);
  }
}

TEST_CASE("attention's gradients pass finite differences") {
  const AttentionProblem problem{2, 2, 5, 4, 3, GENERATE(false, true)};
  const AttentionInputs inputs = random_inputs(problem, 1);
  const Values grad_output = random_values(std::ssize(inputs.queries), problem.type, 9);
  const auto numerical = [&](Values AttentionInputs::*array) {
    const auto output_for = [&](const Values& moved) {
      AttentionInputs changed = inputs;
      changed.*array = moved;
      return plain(reference::attention(problem, changed));
    };
    return numerical_gradient(output_for, inputs.*array, grad_output);
  };
  const auto gradients = reference::attention_gradients(problem, inputs, grad_output);
  check_close(plain(gradients.queries), numerical(&AttentionInputs::queries), of_differences);
  check_close(plain(gradients.keys), numerical(&AttentionInputs::keys), of_differences);
  check_close(plain(gradients.values), numerical(&AttentionInputs::values), of_differences);
}

TEST_CASE("the recurrent reference agrees with PyTorch") {
  for (const StoredCase& stored : stored_cases("recurrent.txt")) {
    CAPTURE(stored.name);
    const std::vector<int> sizes(stored["problem"].begin(), stored["problem"].end());
    const RecurrentProblem problem{
        all_cells[sizes[0]], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], sizes[6] != 0};
    reference::RecurrentInputs inputs;
    inputs.parameters.resize(problem.sweeps());
    for (const auto& [name, values] : arrays_of(problem, inputs))
      *values = field_or_nothing(stored, name);

    const reference::Recurrent network(problem, inputs);
    check_close(joined(network.results()), joined(stored_results(stored, "")), stored_digits);
    const auto gradients = network.gradients(stored_results(stored, "grad_"));
    for (const auto& array : arrays_of(problem, gradients)) {
      CAPTURE(array.name);
      if (stored.fields.contains(array.name))
        check_close(*array.values, stored["grad_" + array.name], stored_digits);
    }
  }
}

TEST_CASE("recurrent gradients pass finite differences, through dropout too") {
  const RecurrentProblem problem{GENERATE(from_range(all_cells)), 3, 2, 3, 2, 2, true};
  const reference::RecurrentInputs inputs = random_inputs(problem, 1);
  const reference::RecurrentResults of_results = random_results(problem, 50);
  std::vector<Values> masks{Values(problem.tokens() * problem.outputs(), 1.5)};
  for (std::size_t i = 0; i < masks[0].size(); i += 3) masks[0][i] = 0;

  const auto gradients = reference::Recurrent(problem, inputs, masks).gradients(of_results);
  const auto arrays = arrays_of(problem, gradients);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    CAPTURE(name_of(problem.cell), arrays[i].name);
    const auto results_for = [&](const Values& moved) {
      reference::RecurrentInputs changed = inputs;
      *arrays_of(problem, changed)[i].values = moved;
      return joined(reference::Recurrent(problem, changed, masks).results());
    };
    const Values& at = *arrays_of(problem, inputs)[i].values;
    check_close(*arrays[i].values, numerical_gradient(results_for, at, joined(of_results)),
                of_differences);
  }
}
