// A step's gates are x · weight_ihᵀ + h · weight_hhᵀ. Only the second term has to wait for the step
// before, so one large product computes the first for all steps.
#include "kernels/recurrent/planned.hpp"

namespace warpbook::recurrent {
namespace {

void run_stepwise(const Planned& plan, ForwardSweep sweep, void* workspace, cudaStream_t stream) {
  if (!sweep.trace.hidden)
    sweep.trace = {plan.forward.hidden.in(workspace), plan.forward.memory.in<float>(workspace)};
  void* const from_hidden = plan.forward.from_hidden.in(workspace);
  begin_sweep(sweep, stream);
  for (int step = 0; step < sweep.steps; ++step) {
    const void* const h = plan.advanced(sweep.trace.hidden, sweep.slot_before(sweep.time_of(step)));
    plan.step.run(h, sweep.hidden_weights, from_hidden, stream);
    apply_gates(sweep, step, from_hidden, stream);
  }
}

void* output_of(const Planned& plan, const RecurrentTensors& tensors, int layer, void* workspace) {
  if (layer == plan.problem.layers - 1) return tensors.output;
  return tensors.record ? plan.record.outputs[layer].in(tensors.record)
                        : plan.forward.outputs[layer % 2].in(workspace);
}

}  // namespace

void run_forward(const Planned& plan, const RecurrentTensors& tensors, void* workspace,
                 cudaStream_t stream) {
  const RecurrentProblem& problem = plan.problem;
  void* const from_input = plan.forward.from_input.in(workspace);
  const void* input = tensors.input;
  for (int layer = 0; layer < problem.layers; ++layer) {
    void* const output = output_of(plan, tensors, layer, workspace);
    for (int direction = 0; direction < problem.directions(); ++direction) {
      const int index = layer * problem.directions() + direction;
      const SweepParameters<const void*>& parameters = tensors.parameters[index];
      plan.of_input(layer).forward.run(
          {input, parameters.input_weights, parameters.input_bias, from_input},
          plan.forward.scratch.in(workspace), stream);

      const ForwardSweep sweep{plan.sweep(index, tensors.record),
                               from_input,
                               parameters.hidden_weights,
                               parameters.hidden_bias,
                               plan.state_of(tensors.first, index),
                               plan.state_of(tensors.last, index),
                               plan.advanced(output, direction * problem.hidden)};
      if (plan.recurrence == Recurrence::stepwise || !try_persistent(sweep, plan.device, stream))
        run_stepwise(plan, sweep, workspace, stream);
    }
    plan.drop(tensors, layer, output, stream);
    input = output;
  }
}

}  // namespace warpbook::recurrent
