// Recurrent networks and their gradients in float64, a token at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "common/recurrent_problem.hpp"

namespace warpbook::reference {

/// All that a network's results depend on, or the gradients of that. What is empty is zero.
struct RecurrentInputs {
  std::vector<double> input;  // steps × batch × inputs
  std::vector<SweepParameters<std::vector<double>>> parameters;
  RecurrentState<std::vector<double>> first = {};
};

/// Its results, or their gradients.
struct RecurrentResults {
  std::vector<double> output;  // steps × batch × directions × hidden
  RecurrentState<std::vector<double>> last = {};
};

/// The constructor is the forward pass.
class Recurrent {
  using Values = std::vector<double>;

 public:
  /// `masks` is empty, or has dropout's factors for the output of each layer but the last.
  Recurrent(const RecurrentProblem& problem, RecurrentInputs inputs, std::vector<Values> masks = {})
      : problem_(problem), inputs_(std::move(inputs)), masks_(std::move(masks)) {
    results_.last = zero_state();
    layer_inputs_.push_back(inputs_.input);
    for (int layer = 0; layer < problem.layers; ++layer) {
      results_.output.assign(size_of(problem.tokens(), problem.outputs()), 0);
      for (int direction = 0; direction < problem.directions(); ++direction) {
        for (int item = 0; item < problem.batch; ++item) sweep({layer, direction, item});
      }
      layer_inputs_.push_back(masked(results_.output, layer));
    }
  }

  const RecurrentResults& results() const { return results_; }

  RecurrentInputs gradients(const RecurrentResults& of_results) const {
    RecurrentInputs gradients{of_results.output, {}, zero_state()};
    for (const auto& parameters : inputs_.parameters) {
      gradients.parameters.push_back({Values(parameters.input_weights.size()),
                                      Values(parameters.hidden_weights.size()),
                                      Values(problem_.gate_rows()), Values(problem_.gate_rows())});
    }
    for (int layer = problem_.layers - 1; layer >= 0; --layer) {
      const Values grad_output = masked(gradients.input, layer);
      gradients.input.assign(layer_inputs_[layer].size(), 0);
      for (int direction = 0; direction < problem_.directions(); ++direction) {
        for (int item = 0; item < problem_.batch; ++item)
          sweep_back({layer, direction, item}, grad_output, of_results.last, gradients);
      }
    }
    return gradients;
  }

 private:
  /// One item of the batch, in one sweep.
  struct Run {
    int layer, direction, item;
  };
  /// What a cell is given at one step. The sums are those of the two products, with their biases.
  struct Step {
    RecurrentState<Values> before;
    Values from_input, from_hidden;
  };

  static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
  static std::size_t size_of(std::size_t rows, std::size_t columns) { return rows * columns; }

  int sweep_of(const Run& run) const { return run.layer * problem_.directions() + run.direction; }
  std::size_t state_of(const Run& run) const {
    return size_of(sweep_of(run), problem_.batch) + run.item;
  }
  std::size_t token_of(const Run& run, int step) const {
    return size_of(run.direction == 0 ? step : problem_.steps - 1 - step, problem_.batch) +
           run.item;
  }
  std::size_t output_of(const Run& run, int step) const {
    return token_of(run, step) * problem_.outputs() + size_of(run.direction, problem_.hidden);
  }

  RecurrentState<Values> zero_state() const {
    const Values zeros(size_of(problem_.sweeps(), problem_.batch) * problem_.hidden);
    return {zeros, problem_.cell == Cell::lstm ? zeros : Values()};
  }
  RecurrentState<Values> state_in(const RecurrentState<Values>& all, const Run& run) const {
    const auto part = [&](const Values& values) {
      if (values.empty()) return Values(problem_.hidden);
      const auto first = values.begin() + state_of(run) * problem_.hidden;
      return Values(first, first + problem_.hidden);
    };
    return {part(all.hidden), part(all.memory)};
  }
  void put_state(const RecurrentState<Values>& state, const Run& run,
                 RecurrentState<Values>& all) const {
    for (int unit = 0; unit < problem_.hidden; ++unit) {
      const std::size_t place = state_of(run) * problem_.hidden + unit;
      all.hidden[place] = state.hidden[unit];
      if (!all.memory.empty()) all.memory[place] = state.memory[unit];
    }
  }

  Values masked(Values values, std::size_t layer) const {
    if (layer >= masks_.size()) return values;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= masks_[layer][i];
    return values;
  }

  Values linear(const Values& weights, const Values& bias, const double* x) const {
    Values y = bias.empty() ? Values(problem_.gate_rows()) : bias;
    const std::size_t depth = weights.size() / y.size();
    for (std::size_t row = 0; row < y.size(); ++row) {
      for (std::size_t i = 0; i < depth; ++i) y[row] += weights[row * depth + i] * x[i];
    }
    return y;
  }
  /// Adds to the three gradients.
  static void linear_back(const Values& weights, const double* x, const Values& grad_y,
                          Values& grad_weights, Values& grad_bias, double* grad_x) {
    const std::size_t depth = weights.size() / grad_y.size();
    for (std::size_t row = 0; row < grad_y.size(); ++row) {
      grad_bias[row] += grad_y[row];
      for (std::size_t i = 0; i < depth; ++i) {
        grad_weights[row * depth + i] += grad_y[row] * x[i];
        grad_x[i] += grad_y[row] * weights[row * depth + i];
      }
    }
  }

  /// One unit's next state. If `grad` is given, it gets the gradient of `step`, from that of the
  /// next state.
  RecurrentState<double> cell(const Step& step, int unit, Step* grad = nullptr,
                              RecurrentState<double> grad_next = {}) const {
    const auto row = [&](int gate) { return gate * problem_.hidden + unit; };
    const auto sum = [&](int gate) {
      return step.from_input[row(gate)] + step.from_hidden[row(gate)];
    };
    const auto blame = [&](int gate, double gradient) {
      if (grad) grad->from_input[row(gate)] = grad->from_hidden[row(gate)] = gradient;
    };
    if (problem_.cell == Cell::lstm) {
      const double i = sigmoid(sum(0)), f = sigmoid(sum(1)), o = sigmoid(sum(3));
      const double g = std::tanh(sum(2)), c = f * step.before.memory[unit] + i * g;
      const double grad_c = grad_next.memory + grad_next.hidden * o / std::pow(std::cosh(c), 2);
      blame(0, grad_c * g * i * (1 - i));
      blame(1, grad_c * step.before.memory[unit] * f * (1 - f));
      blame(2, grad_c * i * (1 - g * g));
      blame(3, grad_next.hidden * std::tanh(c) * o * (1 - o));
      if (grad) grad->before.memory[unit] = grad_c * f;
      return {o * std::tanh(c), c};
    }
    if (problem_.cell == Cell::gru) {
      const double r = sigmoid(sum(0)), z = sigmoid(sum(1)), h = step.before.hidden[unit];
      const double n = std::tanh(step.from_input[row(2)] + r * step.from_hidden[row(2)]);
      const double grad_n_sum = grad_next.hidden * (1 - z) * (1 - n * n);
      blame(0, grad_n_sum * step.from_hidden[row(2)] * r * (1 - r));
      blame(1, grad_next.hidden * (h - n) * z * (1 - z));
      blame(2, grad_n_sum);
      if (grad) grad->from_hidden[row(2)] *= r;
      if (grad) grad->before.hidden[unit] = grad_next.hidden * z;
      return {(1 - z) * n + z * h};
    }
    const bool is_relu = problem_.cell == Cell::rnn_relu;
    const double h = is_relu ? std::max(sum(0), 0.0) : std::tanh(sum(0));
    blame(0, grad_next.hidden * (is_relu ? double(h > 0) : 1 - h * h));
    return {h};
  }

  void sweep(const Run& run) {
    const auto& parameters = inputs_.parameters[sweep_of(run)];
    RecurrentState<Values> state = state_in(inputs_.first, run);
    std::vector<Step>& steps = steps_.emplace_back();
    for (int step = 0; step < problem_.steps; ++step) {
      const double* const x =
          &layer_inputs_[run.layer][token_of(run, step) * problem_.inputs_of(run.layer)];
      steps.push_back(
          {state, linear(parameters.input_weights, parameters.input_bias, x),
           linear(parameters.hidden_weights, parameters.hidden_bias, state.hidden.data())});
      for (int unit = 0; unit < problem_.hidden; ++unit) {
        const RecurrentState<double> next = cell(steps.back(), unit);
        results_.output[output_of(run, step) + unit] = state.hidden[unit] = next.hidden;
        state.memory[unit] = next.memory;
      }
    }
    put_state(state, run, results_.last);
  }

  void sweep_back(const Run& run, const Values& grad_output,
                  const RecurrentState<Values>& grad_last, RecurrentInputs& gradients) const {
    const auto& parameters = inputs_.parameters[sweep_of(run)];
    auto& grad_parameters = gradients.parameters[sweep_of(run)];
    RecurrentState<Values> grad_state = state_in(grad_last, run);
    for (int step = problem_.steps - 1; step >= 0; --step) {
      const Step& given = steps_[state_of(run)][step];
      Step grad{state_in({}, run), Values(problem_.gate_rows()), Values(problem_.gate_rows())};
      for (int unit = 0; unit < problem_.hidden; ++unit) {
        const double grad_hidden =
            grad_state.hidden[unit] + grad_output[output_of(run, step) + unit];
        cell(given, unit, &grad, {grad_hidden, grad_state.memory[unit]});
      }
      const std::size_t x = token_of(run, step) * problem_.inputs_of(run.layer);
      linear_back(parameters.input_weights, &layer_inputs_[run.layer][x], grad.from_input,
                  grad_parameters.input_weights, grad_parameters.input_bias, &gradients.input[x]);
      linear_back(parameters.hidden_weights, given.before.hidden.data(), grad.from_hidden,
                  grad_parameters.hidden_weights, grad_parameters.hidden_bias,
                  grad.before.hidden.data());
      grad_state = grad.before;
    }
    put_state(grad_state, run, gradients.first);
  }

  RecurrentProblem problem_;
  RecurrentInputs inputs_;
  std::vector<Values> masks_;
  std::vector<Values> layer_inputs_;
  std::vector<std::vector<Step>> steps_;  // of each run
  RecurrentResults results_;
};

}  // namespace warpbook::reference
