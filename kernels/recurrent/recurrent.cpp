#include "kernels/recurrent/recurrent.hpp"

#include <string>

#include "kernels/primitives/require.hpp"
#include "kernels/recurrent/planned.hpp"

namespace warpbook {
namespace {

void require_sweeps(const RecurrentProblem& problem, std::size_t given, const std::string& what) {
  if (given == std::size_t(problem.sweeps())) return;
  throw BadInput("there are " + std::to_string(given) + " sets of " + what +
                 ", and the layers and " + "directions need " + std::to_string(problem.sweeps()));
}

void require_tensors(const RecurrentProblem& problem, const RecurrentTensors& tensors,
                     const void* workspace) {
  require_sweeps(problem, tensors.parameters.size(), "parameters");
  for (const SweepParameters<const void*>& parameters : tensors.parameters) {
    require_array(parameters.input_weights, "weight_ih");
    require_array(parameters.hidden_weights, "weight_hh");
  }
  require_array(workspace, "the workspace");
  if (problem.batch > 0) require_array(tensors.input, "the input");
  if (tensors.record && problem.dropout > 0)
    require_array(tensors.step, "the training step, which dropout needs,");
}

}  // namespace

RecurrentPlan::RecurrentPlan(const RecurrentProblem& problem, const RecurrentOptions& options) {
  validate(problem);
  planned_ = std::make_shared<const recurrent::Planned>(problem, options);
}

void RecurrentPlan::forward(const RecurrentTensors& tensors, void* workspace,
                            cudaStream_t stream) const {
  require_tensors(problem(), tensors, workspace);
  if (problem().batch == 0) return;
  require_array(tensors.output, "the output");
  run_forward(*planned_, tensors, workspace, stream);
}

void RecurrentPlan::backward(const RecurrentTensors& tensors, const RecurrentGradients& gradients,
                             void* workspace, cudaStream_t stream) const {
  require_tensors(problem(), tensors, workspace);
  require_sweeps(problem(), gradients.parameters.size(), "parameters' gradients");
  require_array(tensors.record, "the record, which the forward pass must fill,");
  if (problem().batch > 0) require_array(gradients.output, "the output's gradient");
  run_backward(*planned_, tensors, gradients, workspace, stream);
}

std::size_t RecurrentPlan::forward_workspace_bytes() const {
  return planned_->forward.bytes();
}

std::size_t RecurrentPlan::backward_workspace_bytes() const {
  return planned_->backward.bytes();
}

std::size_t RecurrentPlan::record_bytes() const {
  return planned_->record.bytes();
}

const RecurrentProblem& RecurrentPlan::problem() const {
  return planned_->problem;
}

Recurrence RecurrentPlan::recurrence() const {
  return planned_->recurrence;
}

}  // namespace warpbook
