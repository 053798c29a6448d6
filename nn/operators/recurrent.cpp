#include "nn/operators/recurrent.hpp"

#include "common/arithmetic.hpp"

namespace warpbook::nn {
namespace {

/// Sorts the inputs after x into sweeps. `array_of` gives the array for an input's index.
template <class Array, class ArrayOf>
std::vector<SweepParameters<Array>> by_sweep(std::size_t inputs, bool has_bias,
                                             const ArrayOf& array_of) {
  std::vector<SweepParameters<Array>> sweeps;
  for (std::size_t first = 1; first < inputs; first += has_bias ? 4 : 2) {
    sweeps.push_back({array_of(first), array_of(first + 1),
                      has_bias ? array_of(first + 2) : nullptr,
                      has_bias ? array_of(first + 3) : nullptr});
  }
  return sweeps;
}

}  // namespace

std::string RecurrentLayers::kind() const {
  return (settings_.is_bidirectional ? "bidirectional " : "") + std::string(name_of(cell_));
}

RecurrentProblem RecurrentLayers::problem_for(const Shape& x) const {
  const auto [steps, batch, channels] = require_sequences(x);
  const RecurrentProblem problem{.cell = cell_,
                                 .steps = steps,
                                 .batch = batch,
                                 .inputs = channels,
                                 .hidden = settings_.hidden,
                                 .layers = settings_.layers,
                                 .is_bidirectional = settings_.is_bidirectional,
                                 .dropout = settings_.dropout};
  validate(problem);
  return problem;
}

std::vector<RecurrentLayers::NamedShape> RecurrentLayers::parameters(const Shape& x) const {
  const RecurrentProblem problem = problem_for(x);
  const int rows = problem.gate_rows();
  std::vector<NamedShape> listed;
  for (int layer = 0; layer < problem.layers; ++layer) {
    for (int direction = 0; direction < problem.directions(); ++direction) {
      const std::string sweep = "_l" + std::to_string(layer) + (direction == 0 ? "" : "_reverse");
      listed.push_back({"weight_ih" + sweep, {rows, problem.inputs_of(layer)}});
      listed.push_back({"weight_hh" + sweep, {rows, problem.hidden}});
      if (!settings_.has_bias) continue;
      listed.push_back({"bias_ih" + sweep, {rows}});
      listed.push_back({"bias_hh" + sweep, {rows}});
    }
  }
  return listed;
}

Shape RecurrentLayers::output_shape(const Shapes& inputs) const {
  require_inputs(inputs, 1, SIZE_MAX);
  const Shape& x = inputs[0];
  const std::vector<NamedShape> expected = parameters(x);
  require_inputs(inputs, expected.size() + 1, expected.size() + 1);
  if (inputs[1].rank() == 2) require_channels(x, inputs[1].channels());
  for (std::size_t i = 0; i < expected.size(); ++i)
    require_shape(expected[i].name, inputs[i + 1], expected[i].shape);
  return x.with_vectors(problem_for(x).outputs());
}

// The record is what tells the library that this is training, and so turns dropout on.
RecurrentTensors RecurrentLayers::tensors_for(const Call& call) {
  const auto data = [&](std::size_t index) { return call.input(index).data(); };
  return {.input = data(0),
          .parameters = by_sweep<const void*>(call.inputs.size(), settings_.has_bias, data),
          .output = call.output.mutable_data(),
          .record = call.is_training ? record_.mutable_data() : nullptr,
          .step = call.step,
          .dropout_seed = static_cast<Seed>(call.node)};
}

void RecurrentLayers::forward(const Call& call) {
  if (!plan_) {
    RecurrentProblem problem = problem_for(call.input(0).shape());
    problem.type = call.options.type;
    plan_.emplace(problem, RecurrentOptions{.main_loop = call.options.convolution.main_loop});
    record_ = Tensor({static_cast<std::int64_t>(ceil_div(plan_->record_bytes(), sizeof(float)))});
  }
  plan_->forward(tensors_for(call), call.workspace.reserve(plan_->forward_workspace_bytes()),
                 call.stream);
}

void RecurrentLayers::backward(const Call& call, const Gradients& gradients) {
  if (!plan_) throw BadInput("the forward pass must come first");
  const auto if_wanted = [&](std::size_t index) {
    return gradients.is_wanted[index] ? gradients.input(index).mutable_data() : nullptr;
  };
  plan_->backward(tensors_for(call),
                  {gradients.output.data(), if_wanted(0),
                   by_sweep<void*>(call.inputs.size(), settings_.has_bias, if_wanted)},
                  call.workspace.reserve(plan_->backward_workspace_bytes()), call.stream);
}

}  // namespace warpbook::nn
