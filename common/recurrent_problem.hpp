// Recurrent networks, as PyTorch's RNN, LSTM and GRU define them.
//
// A sweep is one layer in one direction. Weights and states list the sweeps in PyTorch's order:
// layer 0, layer 0 reversed, layer 1, ...
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/conv_shape.hpp"
#include "common/data_type.hpp"

namespace warpbook {

enum class Cell {
  rnn_tanh,
  rnn_relu,
  lstm,  // its gates are input, forget, candidate and output
  gru,   // reset, update and candidate
};
inline constexpr std::array all_cells{Cell::rnn_tanh, Cell::rnn_relu, Cell::lstm, Cell::gru};

constexpr std::string_view name_of(Cell cell) {
  return std::array{"rnn_tanh", "rnn_relu", "lstm", "gru"}[static_cast<int>(cell)];
}

constexpr int gates_of(Cell cell) {
  return std::array{1, 1, 4, 3}[static_cast<int>(cell)];
}

struct RecurrentProblem {
  Cell cell = Cell::lstm;
  int steps = 1;
  int batch = 1;  // may be 0
  int inputs = 1;
  int hidden = 1;
  int layers = 1;
  bool is_bidirectional = false;
  DataType type = DataType::fp32;
  float dropout = 0;  // in training, on the output of every layer but the last

  int directions() const { return is_bidirectional ? 2 : 1; }
  int sweeps() const { return layers * directions(); }
  int outputs() const { return directions() * hidden; }
  int inputs_of(int layer) const { return layer == 0 ? inputs : outputs(); }
  /// The rows of a sweep's weights: all of one gate, then all of the next.
  int gate_rows() const { return gates_of(cell) * hidden; }
  int tokens() const { return steps * batch; }

  /// Of the forward pass.
  double multiply_adds() const {
    const double depth = inputs + (layers - 1.0) * outputs() + 1.0 * layers * hidden;
    return depth * gate_rows() * directions() * tokens();
  }
};

/// A sweep's parameters, or their gradients. The biases may be left out.
template <class Array>
struct SweepParameters {
  Array input_weights{};   // weight_ih: gate_rows × inputs_of(layer)
  Array hidden_weights{};  // weight_hh: gate_rows × hidden
  Array input_bias{};      // bias_ih: gate_rows
  Array hidden_bias{};     // bias_hh: gate_rows
};

/// What each sweep carries from step to step, or its gradient: sweeps × batch × hidden.
template <class Array>
struct RecurrentState {
  Array hidden{};
  Array memory{};  // PyTorch's c, which only an LSTM has
};

/// Throws BadInput, and names the cause.
inline void validate(const RecurrentProblem& problem) {
  constexpr int most_layers = 1 << 10;
  require_between("the number of steps", problem.steps, 1);
  require_between("the batch", problem.batch, 0);
  require_between("the number of inputs", problem.inputs, 1);
  require_between("the number of hidden units", problem.hidden, 1);
  if (problem.layers < 1 || problem.layers > most_layers) {
    throw BadInput("the number of layers is " + std::to_string(problem.layers) +
                   "; it must be from 1 to " + std::to_string(most_layers));
  }
  const int most_gates = gates_of(Cell::lstm);
  require_product("steps × batch", {problem.steps, problem.batch}, largest_extent);
  require_product("one token's gates", {most_gates, problem.hidden}, largest_extent);
  require_product("the gates", {problem.tokens(), problem.sweeps(), problem.gate_rows()},
                  largest_tensor);
  if (!(problem.dropout >= 0 && problem.dropout <= 1))
    throw BadInput("dropout's probability must be from 0 to 1");
}

}  // namespace warpbook
