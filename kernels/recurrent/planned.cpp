#include "kernels/recurrent/planned.hpp"

#include <algorithm>

#include "kernels/primitives/dropout.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::recurrent {
namespace {

ConvPlan token_product(const RecurrentProblem& problem, int inputs, Pass pass,
                       const RecurrentOptions& options) {
  const ConvShape shape{problem.tokens(), inputs, 1, 1, problem.gate_rows(), 1, 1};
  return ConvPlan({shape, problem.type, Layout::nhwc, pass},
                  {.main_loop = options.main_loop, .contain_non_finite = true});
}

Recurrence recurrence_for(const RecurrentProblem& problem, const RecurrentOptions& options,
                          const Device& device) {
  const std::string obstacle = why_not_persistent(problem, device);
  if (options.recurrence == Recurrence::persistent && !obstacle.empty())
    throw Unsupported(obstacle);
  const bool persists = obstacle.empty() && persistence_pays(problem, device);
  return options.recurrence.value_or(persists ? Recurrence::persistent : Recurrence::stepwise);
}

std::size_t bytes_of(const RecurrentProblem& problem, std::size_t rows, std::size_t columns) {
  return rows * columns * element_bytes(problem.type);
}
std::size_t float_bytes(std::size_t rows, std::size_t columns) {
  return rows * columns * sizeof(float);
}

/// Of the arrays that pass between layers, a network of few layers needs fewer than two.
void add_between_layers(WorkspaceLayout& layout, const RecurrentProblem& problem,
                        WorkspacePart (&parts)[2]) {
  for (int i = 0; i < 2; ++i) {
    const bool is_used = i < problem.layers - 1;
    parts[i] = layout.add(is_used ? bytes_of(problem, problem.tokens(), problem.outputs()) : 0);
  }
}

std::size_t backward_scratch_bytes(const Planned& plan) {
  const ImageShape gates{plan.problem.tokens(), plan.problem.gate_rows(), 1, 1};
  std::size_t bytes = bias_gradient_workspace_bytes({gates, plan.problem.type, Layout::nhwc});
  for (const TokenProducts* products : {&plan.first_layer, &plan.later_layers, &plan.of_hidden})
    bytes = std::max({bytes, products->dgrad.workspace_bytes(), products->wgrad.workspace_bytes()});
  return bytes;
}

}  // namespace

TokenProducts::TokenProducts(const RecurrentProblem& problem, int inputs,
                             const RecurrentOptions& options)
    : forward(token_product(problem, inputs, Pass::forward, options)),
      dgrad(token_product(problem, inputs, Pass::dgrad, options)),
      wgrad(token_product(problem, inputs, Pass::wgrad, options)) {}

RecordLayout::RecordLayout(const RecurrentProblem& problem) {
  const std::size_t slots = std::size_t(problem.tokens()) + problem.batch;
  const int kept = gates_of(problem.cell) > 1 ? kept_per_unit * problem.hidden : 0;
  for (int sweep = 0; sweep < problem.sweeps(); ++sweep) {
    traces.push_back({add(bytes_of(problem, slots, problem.hidden)),
                      add(float_bytes(slots, problem.hidden)),
                      add(float_bytes(problem.tokens(), kept))});
  }
  for (int layer = 0; layer < problem.layers - 1; ++layer)
    outputs.push_back(add(bytes_of(problem, problem.tokens(), problem.outputs())));
}

ForwardLayout::ForwardLayout(const RecurrentProblem& problem, std::size_t scratch_bytes)
    : scratch(add(scratch_bytes)),
      from_input(add(bytes_of(problem, problem.tokens(), problem.gate_rows()))),
      from_hidden(add(bytes_of(problem, problem.batch, problem.gate_rows()))),
      hidden(add(bytes_of(problem, problem.batch, problem.hidden))),
      memory(add(float_bytes(problem.batch, problem.hidden))) {
  add_between_layers(*this, problem, outputs);
}

BackwardLayout::BackwardLayout(const RecurrentProblem& problem, std::size_t scratch_bytes)
    : scratch(add(scratch_bytes)),
      transposed_weights(add(bytes_of(problem, problem.hidden, problem.gate_rows()))),
      grad_from_input(add(bytes_of(problem, problem.tokens(), problem.gate_rows()))),
      grad_from_hidden(problem.cell == Cell::gru
                           ? add(bytes_of(problem, problem.tokens(), problem.gate_rows()))
                           : grad_from_input),
      grad_hidden(add(bytes_of(problem, problem.batch, problem.hidden))),
      grad_memory(add(float_bytes(problem.batch, problem.hidden))) {
  add_between_layers(*this, problem, grad_outputs);
  const int widest = std::max(problem.inputs, problem.inputs_of(problem.layers - 1));
  first_share = add(problem.is_bidirectional ? bytes_of(problem, problem.tokens(), widest) : 0);
}

Planned::Planned(const RecurrentProblem& problem, const RecurrentOptions& options)
    : problem(problem),
      device(Device::current()),
      recurrence(recurrence_for(problem, options, device)),
      first_layer(problem, problem.inputs, options),
      later_layers(problem, problem.inputs_of(problem.layers - 1), options),
      of_hidden(problem, problem.hidden, options),
      step({problem.batch, problem.gate_rows(), problem.hidden, 1, problem.type},
           options.main_loop),
      step_back({problem.batch, problem.hidden, problem.gate_rows(), 1, problem.type},
                options.main_loop),
      record(problem),
      forward(problem, std::max(first_layer.forward.workspace_bytes(),
                                later_layers.forward.workspace_bytes())),
      backward(problem, backward_scratch_bytes(*this)) {}

Sweep Planned::sweep(int index, void* record_memory) const {
  Trace trace;
  if (record_memory) {
    const auto& [hidden, memory, kept] = record.traces[index];
    trace = {hidden.in(record_memory), memory.in<float>(record_memory), state_size(),
             kept.in<float>(record_memory)};
  }
  const bool is_reversed = index % problem.directions() == 1;
  return {problem.cell,   problem.type, problem.steps,     problem.batch,
          problem.hidden, is_reversed,  problem.outputs(), trace};
}

void Planned::drop(const RecurrentTensors& tensors, int layer, void* values,
                   cudaStream_t stream) const {
  if (!tensors.record || problem.dropout == 0 || layer == problem.layers - 1) return;
  const DropoutProblem mask{std::int64_t{problem.tokens()} * problem.outputs(), problem.dropout,
                            random_bits(tensors.dropout_seed, layer), problem.type};
  dropout(mask, tensors.step, values, values, stream);
}

}  // namespace warpbook::recurrent
