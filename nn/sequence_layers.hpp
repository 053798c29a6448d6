// The modules that look along the time axis, with PyTorch's names and first values.
#pragma once

#include "nn/module.hpp"
#include "nn/operators/recurrent.hpp"

namespace warpbook::nn {

/// Its output is the last layer's hidden state, at every step.
class RecurrentModule : public Module {
 public:
  RecurrentModule(Cell cell, RecurrentSettings settings) : cell_(cell), settings_(settings) {}
  Value build(const Scope& scope, const Value& x) const override;

 private:
  Cell cell_;
  RecurrentSettings settings_;
};

struct Rnn : RecurrentModule {
  enum class Nonlinearity { tanh, relu };

  explicit Rnn(RecurrentSettings settings, Nonlinearity nonlinearity = Nonlinearity::tanh)
      : RecurrentModule(nonlinearity == Nonlinearity::tanh ? Cell::rnn_tanh : Cell::rnn_relu,
                        settings) {}
};

struct Lstm : RecurrentModule {
  explicit Lstm(RecurrentSettings settings) : RecurrentModule(Cell::lstm, settings) {}
};

struct Gru : RecurrentModule {
  explicit Gru(RecurrentSettings settings) : RecurrentModule(Cell::gru, settings) {}
};

struct AttentionSettings {
  int heads = 1;
  bool is_causal = false;  // a token then sees only itself and those before it
  bool has_bias = true;
};

/// Self-attention: one product makes Q, K and V from x, and another mixes the heads' outputs.
class MultiHeadAttention : public Module {
 public:
  explicit MultiHeadAttention(AttentionSettings settings = {}) : settings_(settings) {}
  Value build(const Scope& scope, const Value& x) const override;

 private:
  AttentionSettings settings_;
};

}  // namespace warpbook::nn
