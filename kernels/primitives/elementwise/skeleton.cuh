// The one kernel behind every element-wise primitive: output[i] = function(operands[i]...).
//
//   struct Normalise {
//     __device__ float operator()(float x, Factors<3> factors) const {
//       const auto [mean, scale, shift] = factors.values;
//       return (x - mean) * scale + shift;
//     }
//   };
//   apply(Normalise{}, shape.as_stored(layout), stream, Output<T>(y), Dense<T>(x),
//         Repeated<float, 3>{per_channel(shape, layout), {mean, scale, shift}});
//
// It sees the output as one long row of 16-byte chunks, whatever its shape, so planes of 7×7 and
// three channels stream like any other tensor. The output may be one of the Dense operands.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>
#include <vector>

#include "common/arithmetic.hpp"
#include "kernels/launch.cuh"
#include "kernels/primitives/elementwise/operands.cuh"
#include "kernels/primitives/elementwise/plan.hpp"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::elementwise {

/// The base of a function that stands for several, to save compiling a kernel for each. Its
/// `choose(use)` calls `use` with one of them, so the choice is made once for a whole chunk.
struct Choice {};

/// A kernel that has just read the same tensor left its end in L2, so that is the place to start.
enum class Order { forwards, backwards };

/// The function of a copy.
struct Unchanged {
  template <class Value>
  __device__ Value operator()(Value value) const {
    return value;
  }
};

template <int Width, class Function, class Target, class... Readers>
__device__ __forceinline__ void apply_to_chunk(const Function& function, const Target& output,
                                               unsigned index, const Readers&... readers) {
  typename Target::Value results[Width];
  const auto use = [&](const auto& chosen) {
#pragma unroll
    for (int i = 0; i < Width; ++i) results[i] = chosen(readers[i]...);
  };
  if constexpr (std::is_base_of_v<Choice, Function>) {
    function.choose(use);
  } else {
    use(function);
  }
  output.store(index, results);
}

template <int Width, int Slots, class Function, class Target, class... Readers>
__device__ __forceinline__ void take_steps(const Walk& walk, int thread, const Function& function,
                                           const Target& output, Readers... readers) {
  if (thread >= walk.threads) return;
  const int step = walk.step.value();
  const auto [group, in_group] = walk.step.divide(thread);
  const int chunk = group * walk.steps * step + in_group;
  if (chunk >= walk.chunks) return;
  const int steps = min(walk.steps, walk.step.divide(walk.chunks - 1 - chunk).quotient + 1);
  const unsigned stride = step * Width;
  unsigned index = walk.first + chunk * Width;
  unsigned segment_end = 0;

#pragma unroll 1
  for (int done = 0; done < steps; ++done, index += stride) {
    if (done % Slots == 0) {
#pragma unroll
      for (int slot = 0; slot < Slots; ++slot) {
        (readers.load(slot, index + slot * stride, done + slot < steps), ...);
      }
    }
    if (index + Width > segment_end) {
      (readers.gather(index), ...);
      segment_end = (walk.segment.divide(index).quotient + 1) * walk.segment.value();
    }
    apply_to_chunk<Width>(function, output, index, readers...);
    (readers.advance(), ...);
  }
}

template <Order Way, class Function, class Target, class... Operands>
__global__ void __launch_bounds__(block_threads)
    kernel(Plan plan, Function function, Target output, Operands... operands) {
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  constexpr int width = Target::width;
  constexpr int slots = (is_gathered<Operands> || ...) ? loads_in_flight : 1;
  const int block = Way == Order::forwards ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
  const int thread = block * block_threads + threadIdx.x;
  if (thread < plan.chunks.threads) {
    take_steps<width, slots>(plan.chunks, thread, function, output,
                             typename Operands::template Reader<width, slots>(operands)...);
  } else {
    take_steps<1, slots>(plan.elements, thread - plan.chunks.threads, function, output,
                         typename Operands::template Reader<1, slots>(operands)...);
  }
}

template <Order Way, class Function, class Target, class... Operands>
void apply_to_piece(const Function& function, const Piece& piece,
                    const std::vector<Extents>& repeated, cudaStream_t stream, const Target& output,
                    const Operands&... operands) {
  const bool takes_chunks = (output.takes_chunks() && ... && operands.takes_chunks());
  const Plan plan = plan_for(piece, repeated, takes_chunks ? Target::width : 0);
  const dim3 blocks(ceil_div(plan.chunks.threads + plan.elements.threads, block_threads));
  launch(kernel<Way, Function, Target, Operands...>,
         {.grid = blocks, .threads = block_threads, .starts_early = true}, Device::current(),
         stream, plan, function, output, operands...);
}

/// `extents` are the output's. The function gets an argument from each operand, in their order.
template <Order Way = Order::forwards, class Function, class Target, class... Operands>
void apply(const Function& function, const Extents& extents, cudaStream_t stream,
           const Target& output, const Operands&... operands) {
  std::vector<Extents> repeated;
  const auto note_if_repeated = [&](const auto& operand) {
    if constexpr (requires { operand.extents; }) repeated.push_back(operand.extents);
  };
  (note_if_repeated(operands), ...);
  for (const Piece& piece : cut_into_pieces(extents)) {
    apply_to_piece<Way>(function, piece, repeated, stream, output.on(piece), operands.on(piece)...);
  }
}

}  // namespace warpbook::elementwise
