// RNN, LSTM and GRU, and their gradients. Make a plan once, and run it as often as you like:
//
//   const RecurrentPlan plan({.cell = Cell::lstm, .steps = 256, .batch = 32, .inputs = 512,
//                             .hidden = 512, .type = DataType::fp16});
//   const DeviceBuffer<std::byte> workspace(plan.forward_workspace_bytes());
//   plan.forward({input, {{weight_ih, weight_hh, bias_ih, bias_hh}}, output}, workspace.data());
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "common/recurrent_problem.hpp"
#include "kernels/main_loop.hpp"
#include "kernels/primitives/training_step.hpp"

namespace warpbook {

/// Dense device arrays of the problem's type. Any element-aligned address will do.
struct RecurrentTensors {
  const void* input = nullptr;                           // steps × batch × inputs
  std::vector<SweepParameters<const void*>> parameters;  // for each sweep
  void* output = nullptr;                                // steps × batch × directions × hidden
  RecurrentState<const void*> first = {};                // zeros where it is null
  RecurrentState<void*> last = {};                       // not written where it is null

  /// Training: record_bytes() that the forward pass fills for the backward pass. If it is null,
  /// nothing is recorded and nothing is dropped.
  void* record = nullptr;
  /// For dropout, whose mask after layer l is that of the seed random_bits(dropout_seed, l).
  const TrainingStep* step = nullptr;
  Seed dropout_seed = 0;
};

/// Those of the results are read, and the others are overwritten. All but the output's may be null,
/// which stands for zeros or for a gradient that is not wanted.
struct RecurrentGradients {
  const void* output = nullptr;
  void* input = nullptr;
  std::vector<SweepParameters<void*>> parameters;  // for each sweep
  RecurrentState<const void*> last = {};
  RecurrentState<void*> first = {};
};

/// How the forward pass goes through time. The backward pass is always stepwise.
enum class Recurrence {
  stepwise,    // a product and a kernel of gates for each step: capture them in a graph
  persistent,  // one kernel for all steps, which keeps the weights on chip
};

constexpr std::string_view name_of(Recurrence recurrence) {
  return recurrence == Recurrence::stepwise ? "stepwise" : "persistent";
}

struct RecurrentOptions {
  std::optional<Recurrence> recurrence = {};  // persistent, where that is possible and pays
  std::optional<MainLoop> main_loop = {};     // of the products
};

/// For weights of PyTorch's first size, with which a step's errors fade over the next few.
/// ReLU's gradients, which jump at its kink, keep to this only in fp32.
inline constexpr ErrorBounds recurrent_bounds{1e-5, 2e-3, 2e-3, 1.6e-2};

namespace recurrent {
struct Planned;
}

/// It makes the same promises as a ConvPlan.
class RecurrentPlan {
 public:
  /// Throws BadInput for a senseless problem, and Unsupported if the options cannot be met.
  explicit RecurrentPlan(const RecurrentProblem& problem, const RecurrentOptions& options = {});

  void forward(const RecurrentTensors& tensors, void* workspace,
               cudaStream_t stream = nullptr) const;
  /// `tensors` are as the forward pass left them, with its record.
  void backward(const RecurrentTensors& tensors, const RecurrentGradients& gradients,
                void* workspace, cudaStream_t stream = nullptr) const;

  std::size_t forward_workspace_bytes() const;
  std::size_t backward_workspace_bytes() const;
  std::size_t record_bytes() const;

  const RecurrentProblem& problem() const;
  Recurrence recurrence() const;

 private:
  std::shared_ptr<const recurrent::Planned> planned_;
};

}  // namespace warpbook
