// One hidden unit of one item of the batch: where its values lie in a sweep's arrays.
#pragma once

#include <cstdint>

#include "kernels/recurrent/cells.cuh"

namespace warpbook::recurrent {

// An array that was left out reads as zeros, and is not written.

template <class T>
__device__ __forceinline__ float read(const void* array, std::int64_t index) {
  return array ? static_cast<float>(static_cast<const T*>(array)[index]) : 0;
}

template <class T>
__device__ __forceinline__ void write(void* array, std::int64_t index, float value) {
  if (array) static_cast<T*>(array)[index] = T(value);
}

struct Unit {
  int item, index;

  __device__ std::int64_t in_state(const Sweep& sweep) const {
    return std::int64_t{item} * sweep.hidden + index;
  }
  __device__ std::int64_t in_output(const Sweep& sweep, int time) const {
    return std::int64_t{time * sweep.batch + item} * sweep.output_stride + index;
  }
  /// In an array of steps × batch × gates × hidden.
  __device__ std::int64_t in_gates(const Sweep& sweep, int time, int gates, int gate) const {
    return std::int64_t{time * sweep.batch + item} * (gates * sweep.hidden) +
           (gate * sweep.hidden + index);
  }
};

template <class T>
__device__ __forceinline__ void leave_trace(const Trace& trace, std::int64_t place, State state) {
  if (!trace.hidden) return;
  static_cast<T*>(trace.hidden)[place] = T(state.hidden);
  trace.memory[place] = state.memory;
}

template <class C>
__device__ __forceinline__ State begin(const ForwardSweep& sweep, Unit unit) {
  using T = typename C::Element;
  const std::int64_t place = unit.in_state(sweep);
  const State first{read<T>(sweep.first.hidden, place),
                    read<T>(C::has_own_memory ? sweep.first.memory : sweep.first.hidden, place)};
  leave_trace<T>(sweep.trace, sweep.slot_before(sweep.time_of(0)) + place, first);
  return first;
}

template <class C>
__device__ __forceinline__ void load_from_input(const ForwardSweep& sweep, Unit unit, int time,
                                                GateSums<C::gates>& sums) {
  const auto* const from_input = static_cast<const typename C::Element*>(sweep.from_input);
#pragma unroll
  for (int gate = 0; gate < C::gates; ++gate)
    sums.from_input[gate] =
        static_cast<float>(from_input[unit.in_gates(sweep, time, C::gates, gate)]);
}

/// Stores what a step has computed.
template <class C>
__device__ __forceinline__ void record(const ForwardSweep& sweep, Unit unit, int time, State state,
                                       const float* kept) {
  using T = typename C::Element;
  static_cast<T*>(sweep.output)[unit.in_output(sweep, time)] = T(state.hidden);
  leave_trace<T>(sweep.trace, sweep.slot_after(time) + unit.in_state(sweep), state);
  if (!sweep.trace.kept) return;
#pragma unroll
  for (int i = 0; i < C::kept; ++i)
    sweep.trace.kept[unit.in_gates(sweep, time, kept_per_unit, i)] = kept[i];
}

template <class C>
__device__ __forceinline__ void end(const ForwardSweep& sweep, Unit unit, State last) {
  using T = typename C::Element;
  write<T>(sweep.last.hidden, unit.in_state(sweep), last.hidden);
  if constexpr (C::has_own_memory) write<T>(sweep.last.memory, unit.in_state(sweep), last.memory);
}

}  // namespace warpbook::recurrent
