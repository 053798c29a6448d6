// What one hidden unit does in one step, and the gradient of that.
//
// Each gate gets a sum from the input and a sum from the hidden state. `memory` is what the unit
// itself carries on, in fp32: an LSTM's c, and for the others h before it is rounded.
#pragma once

#include <type_traits>

#include "kernels/primitives/nonlinearities.cuh"
#include "kernels/recurrent/sweep.hpp"

namespace warpbook::recurrent {

using State = RecurrentState<float>;

template <int Gates>
struct GateSums {
  float from_input[Gates], from_hidden[Gates];

  __device__ float operator[](int gate) const { return from_input[gate] + from_hidden[gate]; }
  __device__ void set_both(int gate, float value) { from_input[gate] = from_hidden[gate] = value; }
};

/// What a step's gradient needs of its forward pass.
struct Past {
  float memory_before, memory_after;
  float kept[kept_per_unit];
};

template <class T>
using TanhFor = std::conditional_t<sizeof(T) == 2, nonlinear::ShortTanh, nonlinear::Tanh>;

// `backward` gets the gradient of the state after the step. It fills in those of the sums, and
// returns that of the memory before.

template <class T>
struct Rnn {
  using Element = T;
  static constexpr int gates = 1, kept = 0;
  static constexpr bool has_own_memory = false;
  bool is_relu;

  __device__ State forward(const GateSums<gates>& sums, float /*memory*/, float* /*kept*/) const {
    const float h = is_relu ? nonlinear::Relu{}(sums[0]) : TanhFor<T>{}(sums[0]);
    return {h, h};
  }

  __device__ float backward(const Past& past, State grad, GateSums<gates>& grad_sums) const {
    const float h = past.memory_after;
    grad_sums.set_both(0, is_relu ? nonlinear::Relu{}(h, grad.hidden) : grad.hidden * (1 - h * h));
    return 0;
  }
};

template <class T>
struct Lstm {
  using Element = T;
  static constexpr int gates = 4, kept = 4;
  static constexpr bool has_own_memory = true;
  enum { input, forget, candidate, output };

  __device__ State forward(const GateSums<gates>& sums, float memory, float* gate) const {
    gate[input] = nonlinear::sigmoid(sums[input]);
    gate[forget] = nonlinear::sigmoid(sums[forget]);
    gate[candidate] = TanhFor<T>{}(sums[candidate]);
    gate[output] = nonlinear::sigmoid(sums[output]);
    memory = gate[forget] * memory + gate[input] * gate[candidate];
    return {gate[output] * TanhFor<T>{}(memory), memory};
  }

  __device__ float backward(const Past& past, State grad, GateSums<gates>& grad_sums) const {
    constexpr nonlinear::Sigmoid through_sigmoid;
    constexpr nonlinear::Tanh through_tanh;
    const float* const gate = past.kept;
    const float squashed = tanhf(past.memory_after);
    const float grad_memory = grad.memory + through_tanh(squashed, grad.hidden * gate[output]);
    grad_sums.set_both(input, through_sigmoid(gate[input], grad_memory * gate[candidate]));
    grad_sums.set_both(forget, through_sigmoid(gate[forget], grad_memory * past.memory_before));
    grad_sums.set_both(candidate, through_tanh(gate[candidate], grad_memory * gate[input]));
    grad_sums.set_both(output, through_sigmoid(gate[output], grad.hidden * squashed));
    return grad_memory * gate[forget];
  }
};

template <class T>
struct Gru {
  using Element = T;
  static constexpr int gates = 3, kept = 4;
  static constexpr bool has_own_memory = false;
  enum { reset, update, candidate, candidate_from_hidden };

  __device__ State forward(const GateSums<gates>& sums, float memory, float* gate) const {
    gate[reset] = nonlinear::sigmoid(sums[reset]);
    gate[update] = nonlinear::sigmoid(sums[update]);
    gate[candidate_from_hidden] = sums.from_hidden[candidate];
    gate[candidate] =
        TanhFor<T>{}(sums.from_input[candidate] + gate[reset] * sums.from_hidden[candidate]);
    const float h = gate[candidate] + gate[update] * (memory - gate[candidate]);
    return {h, h};
  }

  __device__ float backward(const Past& past, State grad, GateSums<gates>& grad_sums) const {
    constexpr nonlinear::Sigmoid through_sigmoid;
    const float* const gate = past.kept;
    const float grad_h = grad.hidden + grad.memory;
    const float grad_candidate = nonlinear::Tanh{}(gate[candidate], grad_h * (1 - gate[update]));
    const float grad_update = grad_h * (past.memory_before - gate[candidate]);
    grad_sums.set_both(reset,
                       through_sigmoid(gate[reset], grad_candidate * gate[candidate_from_hidden]));
    grad_sums.set_both(update, through_sigmoid(gate[update], grad_update));
    grad_sums.from_input[candidate] = grad_candidate;
    grad_sums.from_hidden[candidate] = grad_candidate * gate[reset];
    return grad_h * gate[update];
  }
};

template <class T, class Visit>
void with_cell(Cell cell, const Visit& visit) {
  if (cell == Cell::lstm) return visit(Lstm<T>{});
  if (cell == Cell::gru) return visit(Gru<T>{});
  visit(Rnn<T>{cell == Cell::rnn_relu});
}

}  // namespace warpbook::recurrent
