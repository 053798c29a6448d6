// One layer in one direction, as the kernels see it. Arrays have the problem's type, unless they
// are floats.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <string>

#include "common/recurrent_problem.hpp"
#include "kernels/device.hpp"

namespace warpbook::recurrent {

inline constexpr int kept_per_unit = 4;  // the most values that a cell keeps for its backward pass

/// The states between the steps, each batch × hidden. Slot t lies before time t, so either way the
/// states that the steps start from are side by side, in the order of time:
///
///   slot       0         1         2         3
///   forward  first ─t=0─▶   ─t=1─▶    ─t=2─▶ last
///   reversed  last ◀─t=0─   ◀─t=1─    ◀─t=2─ first
struct Trace {
  void* hidden = nullptr;
  float* memory = nullptr;
  std::int64_t slot_stride = 0;  // 0 without a backward pass: one slot is written over and over
  float* kept = nullptr;         // steps × batch × kept_per_unit × hidden, or null
};

struct Sweep {
  Cell cell;
  DataType type;
  int steps, batch, hidden;
  bool is_reversed;
  int output_stride;  // from token to token, since the directions share the layer's output
  Trace trace;

  __host__ __device__ int time_of(int step) const { return is_reversed ? steps - 1 - step : step; }
  __host__ __device__ std::int64_t slot_before(int time) const {
    return (is_reversed ? time + 1 : time) * trace.slot_stride;
  }
  __host__ __device__ std::int64_t slot_after(int time) const {
    return (is_reversed ? time : time + 1) * trace.slot_stride;
  }
};

struct ForwardSweep : Sweep {
  const void* from_input;  // steps × batch × gates × hidden: x · weight_ihᵀ + bias_ih
  const void* hidden_weights;
  const void* hidden_bias;
  RecurrentState<const void*> first;
  RecurrentState<void*> last;
  void* output;
};

struct BackwardSweep : Sweep {
  const void* grad_output;
  RecurrentState<const void*> grad_last;
  RecurrentState<void*> grad_first;
  void* grad_from_input;
  void* grad_from_hidden;   // the same array, except in a GRU
  const void* grad_hidden;  // batch × hidden: the step after's grad_from_hidden · weight_hh
  float* grad_memory;       // batch × hidden
};

// The kernels between one product and the next. `step` counts from the sweep's start.
void begin_sweep(const ForwardSweep& sweep, cudaStream_t stream);
void apply_gates(const ForwardSweep& sweep, int step, const void* from_hidden, cudaStream_t stream);
void differentiate_gates(const BackwardSweep& sweep, int step, cudaStream_t stream);
void end_sweep(const BackwardSweep& sweep, cudaStream_t stream);

/// Empty if it can be.
std::string why_not_persistent(const RecurrentProblem& problem, const Device& device);
bool persistence_pays(const RecurrentProblem& problem, const Device& device);
/// Returns false, having done nothing, if the weights are not aligned to 16 bytes.
bool try_persistent(const ForwardSweep& sweep, const Device& device, cudaStream_t stream);

}  // namespace warpbook::recurrent
