// What a RecurrentPlan decides once: its products, and where everything lies in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "kernels/conv/conv.hpp"
#include "kernels/conv/workspace.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/recurrent/recurrent.hpp"
#include "kernels/recurrent/sweep.hpp"

namespace warpbook::recurrent {

/// The tokens of all steps times one matrix of weights: a convolution of images of one pixel.
struct TokenProducts {
  TokenProducts(const RecurrentProblem& problem, int inputs, const RecurrentOptions& options);
  ConvPlan forward, dgrad, wgrad;
};

struct TraceParts {
  WorkspacePart hidden, memory, kept;
};

struct RecordLayout : WorkspaceLayout {
  explicit RecordLayout(const RecurrentProblem& problem);
  std::vector<TraceParts> traces;      // of each sweep
  std::vector<WorkspacePart> outputs;  // of each layer but the last, after dropout
};

struct ForwardLayout : WorkspaceLayout {
  ForwardLayout(const RecurrentProblem& problem, std::size_t scratch_bytes);
  WorkspacePart scratch, from_input, from_hidden;
  WorkspacePart hidden, memory, outputs[2];  // in place of a record
};

struct BackwardLayout : WorkspaceLayout {
  BackwardLayout(const RecurrentProblem& problem, std::size_t scratch_bytes);
  WorkspacePart scratch, transposed_weights;
  WorkspacePart grad_from_input, grad_from_hidden, grad_hidden, grad_memory;
  WorkspacePart grad_outputs[2];  // of the layers, which take turns
  WorkspacePart first_share;      // of an input's gradient, when two directions add up
};

struct Planned {
  Planned(const RecurrentProblem& problem, const RecurrentOptions& options);

  RecurrentProblem problem;
  Device device;
  Recurrence recurrence;
  TokenProducts first_layer, later_layers, of_hidden;
  GemmPlan step, step_back;
  RecordLayout record;
  ForwardLayout forward;
  BackwardLayout backward;

  const TokenProducts& of_input(int layer) const { return layer == 0 ? first_layer : later_layers; }
  std::int64_t state_size() const { return std::int64_t{problem.batch} * problem.hidden; }

  /// With its trace in the record, if there is one.
  Sweep sweep(int index, void* record_memory) const;
  void drop(const RecurrentTensors& tensors, int layer, void* values, cudaStream_t stream) const;

  /// So many elements on. A null pointer stays one.
  template <class Void>
  Void* advanced(Void* array, std::int64_t elements) const {
    using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
    return array ? static_cast<Byte*>(array) + elements * element_bytes(problem.type) : nullptr;
  }
  template <class Void>
  RecurrentState<Void*> state_of(const RecurrentState<Void*>& all, int sweep) const {
    return {advanced(all.hidden, sweep * state_size()), advanced(all.memory, sweep * state_size())};
  }
};

void run_forward(const Planned& plan, const RecurrentTensors& tensors, void* workspace,
                 cudaStream_t stream);
void run_backward(const Planned& plan, const RecurrentTensors& tensors,
                  const RecurrentGradients& gradients, void* workspace, cudaStream_t stream);

}  // namespace warpbook::recurrent
