// All of a step but its product, in one kernel with a thread for each unit.
#include "kernels/primitives/for_each.cuh"
#include "kernels/recurrent/unit.cuh"

namespace warpbook::recurrent {
namespace {

template <class C>
struct Begin {
  C cell;
  ForwardSweep sweep;

  __device__ void operator()(Unit unit) const { begin<C>(sweep, unit); }
};

template <class C>
struct ApplyGates {
  using T = typename C::Element;
  C cell;
  ForwardSweep sweep;
  int step;
  const void* from_hidden;  // batch × gates × hidden, without its bias

  __device__ void operator()(Unit unit) const {
    const int time = sweep.time_of(step);
    GateSums<C::gates> sums;
    load_from_input<C>(sweep, unit, time, sums);
#pragma unroll
    for (int gate = 0; gate < C::gates; ++gate) {
      sums.from_hidden[gate] = read<T>(from_hidden, unit.in_gates(sweep, 0, C::gates, gate)) +
                               read<T>(sweep.hidden_bias, gate * sweep.hidden + unit.index);
    }
    float kept[kept_per_unit]{};
    const float memory = sweep.trace.memory[sweep.slot_before(time) + unit.in_state(sweep)];
    const State state = cell.forward(sums, memory, kept);
    record<C>(sweep, unit, time, state, kept);
    if (step == sweep.steps - 1) end<C>(sweep, unit, state);
  }
};

template <class C>
struct DifferentiateGates {
  using T = typename C::Element;
  C cell;
  BackwardSweep sweep;
  int step;

  __device__ void operator()(Unit unit) const {
    const int time = sweep.time_of(step);
    const std::int64_t place = unit.in_state(sweep);
    Past past{sweep.trace.memory[sweep.slot_before(time) + place],
              sweep.trace.memory[sweep.slot_after(time) + place],
              {}};
#pragma unroll
    for (int i = 0; i < C::kept; ++i)
      past.kept[i] = sweep.trace.kept[unit.in_gates(sweep, time, kept_per_unit, i)];

    State grad = step < sweep.steps - 1
                     ? State{read<T>(sweep.grad_hidden, place), sweep.grad_memory[place]}
                     : State{read<T>(sweep.grad_last.hidden, place),
                             C::has_own_memory ? read<T>(sweep.grad_last.memory, place) : 0};
    grad.hidden += read<T>(sweep.grad_output, unit.in_output(sweep, time));
    GateSums<C::gates> grad_sums;
    sweep.grad_memory[place] = cell.backward(past, grad, grad_sums);
#pragma unroll
    for (int gate = 0; gate < C::gates; ++gate) {
      const std::int64_t at = unit.in_gates(sweep, time, C::gates, gate);
      write<T>(sweep.grad_from_input, at, grad_sums.from_input[gate]);
      if (sweep.grad_from_hidden != sweep.grad_from_input)
        write<T>(sweep.grad_from_hidden, at, grad_sums.from_hidden[gate]);
    }
  }
};

template <class C>
struct End {
  using T = typename C::Element;
  C cell;
  BackwardSweep sweep;

  __device__ void operator()(Unit unit) const {
    const std::int64_t place = unit.in_state(sweep);
    const State grad{read<T>(sweep.grad_hidden, place), sweep.grad_memory[place]};
    write<T>(sweep.grad_first.hidden, place, grad.hidden + (C::has_own_memory ? 0 : grad.memory));
    if constexpr (C::has_own_memory) write<T>(sweep.grad_first.memory, place, grad.memory);
  }
};

template <class Work>
struct ByUnit {
  Work work;

  __device__ void operator()(std::int64_t i) const {
    work(Unit{int(i / work.sweep.hidden), int(i % work.sweep.hidden)});
  }
};

template <template <class> class Work, class Kind, class... More>
void for_each_unit(cudaStream_t stream, const Kind& sweep, More... more) {
  with_element_type(sweep.type, [&]<class T>(T) {
    with_cell<T>(sweep.cell, [&]<class C>(C cell) {
      const ByUnit<Work<C>> visit{{cell, sweep, more...}};
      for_each_index(std::int64_t{sweep.batch} * sweep.hidden, visit, stream);
    });
  });
}

}  // namespace

void begin_sweep(const ForwardSweep& sweep, cudaStream_t stream) {
  for_each_unit<Begin>(stream, sweep);
}

void apply_gates(const ForwardSweep& sweep, int step, const void* from_hidden,
                 cudaStream_t stream) {
  for_each_unit<ApplyGates>(stream, sweep, step, from_hidden);
}

void differentiate_gates(const BackwardSweep& sweep, int step, cudaStream_t stream) {
  for_each_unit<DifferentiateGates>(stream, sweep, step);
}

void end_sweep(const BackwardSweep& sweep, cudaStream_t stream) {
  for_each_unit<End>(stream, sweep);
}

}  // namespace warpbook::recurrent
