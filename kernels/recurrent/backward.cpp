// Backpropagation through time. Only the gradient of h has to go step by step. It leaves those of
// all the gates, from which a few large products give the gradients of the input and the weights.
#include "kernels/primitives/rearrange.hpp"
#include "kernels/primitives/reduce.hpp"
#include "kernels/recurrent/planned.hpp"

namespace warpbook::recurrent {
namespace {

class BackwardPass {
 public:
  BackwardPass(const Planned& plan, const RecurrentTensors& tensors,
               const RecurrentGradients& gradients, void* workspace, cudaStream_t stream)
      : plan_(plan),
        problem_(plan.problem),
        parts_(plan.backward),
        tensors_(tensors),
        gradients_(gradients),
        workspace_(workspace),
        stream_(stream) {}

  void run() const {
    const void* grad_output = gradients_.output;
    for (int layer = problem_.layers - 1; layer >= 0; --layer) {
      void* const grad_input =
          layer == 0 ? gradients_.input : parts_.grad_outputs[(layer - 1) % 2].in(workspace_);
      for (int direction = 0; direction < problem_.directions(); ++direction) {
        const int index = layer * problem_.directions() + direction;
        const BackwardSweep sweep =
            sweep_for(index, plan_.advanced(grad_output, direction * problem_.hidden));
        if (problem_.batch > 0) through_time(sweep, tensors_.parameters[index].hidden_weights);
        to_parameters(sweep, layer, gradients_.parameters[index]);
        if (grad_input)
          to_input(sweep, layer, tensors_.parameters[index].input_weights, grad_input);
      }
      if (layer > 0) plan_.drop(tensors_, layer - 1, grad_input, stream_);
      grad_output = grad_input;
    }
  }

 private:
  BackwardSweep sweep_for(int index, const void* grad_output) const {
    return {plan_.sweep(index, tensors_.record),    grad_output,
            plan_.state_of(gradients_.last, index), plan_.state_of(gradients_.first, index),
            parts_.grad_from_input.in(workspace_),  parts_.grad_from_hidden.in(workspace_),
            parts_.grad_hidden.in(workspace_),      parts_.grad_memory.in<float>(workspace_)};
  }

  void through_time(const BackwardSweep& sweep, const void* hidden_weights) const {
    void* const transposed = parts_.transposed_weights.in(workspace_);
    change_layout({1, problem_.gate_rows(), 1, problem_.hidden}, problem_.type, Layout::nchw,
                  hidden_weights, Layout::nhwc, transposed, stream_);
    const std::int64_t gates_per_step = std::int64_t{problem_.batch} * problem_.gate_rows();
    for (int step = sweep.steps - 1; step >= 0; --step) {
      differentiate_gates(sweep, step, stream_);
      plan_.step_back.run(
          plan_.advanced(sweep.grad_from_hidden, sweep.time_of(step) * gates_per_step), transposed,
          parts_.grad_hidden.in(workspace_), stream_);
    }
    end_sweep(sweep, stream_);
  }

  void to_parameters(const BackwardSweep& sweep, int layer,
                     const SweepParameters<void*>& gradients) const {
    const void* const input =
        layer == 0 ? tensors_.input : plan_.record.outputs[layer - 1].in(tensors_.record);
    const void* const states_before = plan_.advanced(sweep.trace.hidden, sweep.slot_before(0));
    to_weights_and_bias(plan_.of_input(layer), input, sweep.grad_from_input,
                        gradients.input_weights, gradients.input_bias);
    to_weights_and_bias(plan_.of_hidden, states_before, sweep.grad_from_hidden,
                        gradients.hidden_weights, gradients.hidden_bias);
  }

  void to_weights_and_bias(const TokenProducts& products, const void* x, const void* grad_gates,
                           void* grad_weights, void* grad_bias) const {
    void* const scratch = parts_.scratch.in(workspace_);
    if (grad_weights)
      products.wgrad.run(ConvTensors::for_wgrad(x, grad_gates, grad_weights), scratch, stream_);
    const StoredImages gates{y_shape(products.wgrad.problem().shape), problem_.type, Layout::nhwc};
    if (grad_bias) bias_gradient(gates, grad_gates, grad_bias, scratch, stream_);
  }

  /// Of two directions, the second adds the first one's share to its own.
  void to_input(const BackwardSweep& sweep, int layer, const void* input_weights,
                void* grad_input) const {
    ConvTensors product = ConvTensors::for_dgrad(sweep.grad_from_input, input_weights, grad_input);
    if (sweep.is_reversed) {
      product.residual = parts_.first_share.in(workspace_);
    } else if (problem_.is_bidirectional) {
      product.output = parts_.first_share.in(workspace_);
    }
    plan_.of_input(layer).dgrad.run(product, parts_.scratch.in(workspace_), stream_);
  }

  const Planned& plan_;
  const RecurrentProblem& problem_;
  const BackwardLayout& parts_;
  const RecurrentTensors& tensors_;
  const RecurrentGradients& gradients_;
  void* workspace_;
  cudaStream_t stream_;
};

}  // namespace

void run_backward(const Planned& plan, const RecurrentTensors& tensors,
                  const RecurrentGradients& gradients, void* workspace, cudaStream_t stream) {
  BackwardPass(plan, tensors, gradients, workspace, stream).run();
}

}  // namespace warpbook::recurrent
