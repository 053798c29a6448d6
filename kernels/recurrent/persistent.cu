// A whole sweep in one kernel. The hidden weights are read once, and stay in registers and shared
// memory for all the steps.
//
// Items of the batch never meet, so each cluster takes eight of them and has its own copy of the
// weights. No step then waits for the whole grid, only for its cluster.
//
//   a cluster   8 items, all units     ┌─▶ gather the other blocks' units of h
//   a block     64 units               │   multiply by this block's weights
//   a warp      8 units, all gates     │   apply the gates, and show the new units
//   a lane      1 unit of 2 items      └── wait for the cluster
//
// The weights are mma's A, with one gate in the upper eight rows and the next in the lower. So a
// lane ends up with all the gates of its unit, and needs no other lane to apply them.
#include <algorithm>

#include "common/arithmetic.hpp"
#include "kernels/gemm/stage.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/prefetch.cuh"
#include "kernels/recurrent/unit.cuh"

namespace warpbook::recurrent {
namespace persistent {

constexpr int cluster_items = fragment_columns;
constexpr int lane_items = 2;
constexpr int warp_units = 8;
constexpr int block_units = 64;
constexpr int threads = block_units / warp_units * warp_threads;
constexpr int most_units = 8 * block_units;  // a cluster has up to 8 blocks

// A sum may take its terms in any order. So of a band of depth, each lane of a quad takes one whole
// chunk, in the weights and in h alike, and that makes two slices.
constexpr int chunk_units = 8;
constexpr int band_units = 4 * chunk_units;
constexpr int weight_registers = 160;  // of a lane's 255

template <class C, int Units>
struct Config {
  using T = typename C::Element;
  static constexpr int gate_pairs = ceil_div(C::gates, 2);
  static constexpr int bands = Units / band_units;
  static constexpr int bands_in_registers = std::min(bands, weight_registers / (8 * gate_pairs));

  /// A lane's weights for two gates and one slice.
  struct alignas(chunk_bytes) Operand {
    std::uint32_t words[4];
  };
  using Band = Operand[gate_pairs][2];

  /// Rows are padded, so that the lanes which meet in one request use different banks.
  struct Shared {
    alignas(chunk_bytes) T hidden[cluster_items][Units + band_units];
    /// Two, so that a block can write the next while others still read the last.
    alignas(chunk_bytes) T shown[2][cluster_items][block_units + chunk_units];
    Operand weights[std::max(bands - bands_in_registers, 1)][gate_pairs][2][threads];
  };
};

/// One lane's share of the hidden weights, and its unit's biases.
template <class C, int Units>
class Weights {
  using Sizes = Config<C, Units>;
  using T = typename C::Element;

 public:
  __device__ __forceinline__ Weights(const ForwardSweep& sweep, int unit,
                                     typename Sizes::Shared& shared)
      : shared_(shared) {
#pragma unroll
    for (int gate = 0; gate < C::gates; ++gate)
      biases_[gate] =
          unit < sweep.hidden ? read<T>(sweep.hidden_bias, gate * sweep.hidden + unit) : 0;
#pragma unroll
    for (int band = 0; band < Sizes::bands; ++band) {
      const auto chunk_of = [&](int gate) {
        const int depth = first_depth(band);
        if (gate >= C::gates || unit >= sweep.hidden || depth >= sweep.hidden) return uint4{};
        const int place = (gate * sweep.hidden + unit) * sweep.hidden + depth;
        return *reinterpret_cast<const uint4*>(static_cast<const T*>(sweep.hidden_weights) + place);
      };
#pragma unroll
      for (int pair = 0; pair < Sizes::gate_pairs; ++pair) {
        const uint4 upper = chunk_of(2 * pair), lower = chunk_of(2 * pair + 1);
        operand(band, pair, 0) = {{upper.x, lower.x, upper.y, lower.y}};
        operand(band, pair, 1) = {{upper.z, lower.z, upper.w, lower.w}};
      }
    }
  }

  /// Sets `from_hidden` to their product with the shared h.
  __device__ __forceinline__ void multiply(GateSums<C::gates> (&sums)[lane_items]) {
    float products[Sizes::gate_pairs][2][4]{};  // apart for each slice, so that fewer wait in line
#pragma unroll
    for (int band = 0; band < Sizes::bands; ++band) {
      const uint4 h =
          reinterpret_cast<uint4&>(shared_.hidden[row_in_fragment()][first_depth(band)]);
#pragma unroll
      for (int pair = 0; pair < Sizes::gate_pairs; ++pair) {
        const typename Sizes::Operand first = operand(band, pair, 0),
                                      second = operand(band, pair, 1);
        ptx::mma<T>(products[pair][0], first.words, h.x, h.y);
        ptx::mma<T>(products[pair][1], second.words, h.z, h.w);
      }
    }
#pragma unroll
    for (int gate = 0; gate < C::gates; ++gate) {
      const auto& [first, second] = products[gate / 2];
#pragma unroll
      for (int item = 0; item < lane_items; ++item) {
        const int held = gate % 2 * lane_items + item;
        sums[item].from_hidden[gate] = first[held] + second[held] + biases_[gate];
      }
    }
  }

 private:
  __device__ static int first_depth(int band) {
    return band * band_units + threadIdx.x % 4 * chunk_units;
  }
  __device__ __forceinline__ typename Sizes::Operand& operand(int band, int pair, int slice) {
    if (band < Sizes::bands_in_registers) return registers_[band][pair][slice];
    return shared_.weights[band - Sizes::bands_in_registers][pair][slice][threadIdx.x];
  }

  typename Sizes::Shared& shared_;
  typename Sizes::Band registers_[Sizes::bands_in_registers];
  float biases_[C::gates];
};

/// Copies what the cluster's blocks show into this one's h. Past the last block it puts zeros.
template <int Units, class Shared>
__device__ __forceinline__ void gather(Shared& shared, int side) {
  constexpr int chunks_per_item = Units / chunk_units;
  constexpr int rounds = cluster_items * chunks_per_item / threads;
  const int unit = threadIdx.x % chunks_per_item * chunk_units;
  const unsigned block = unit / block_units;
  const auto item_of = [](int round) { return (round * threads + threadIdx.x) / chunks_per_item; };

  float4 chunks[rounds]{};  // both loads start before the first store has to wait for one
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    if (block >= gridDim.y) continue;
    chunks[round] =
        ptx::load_from_block(&shared.shown[side][item_of(round)][unit % block_units], block);
  }
#pragma unroll
  for (int round = 0; round < rounds; ++round)
    reinterpret_cast<float4&>(shared.hidden[item_of(round)][unit]) = chunks[round];
}

/// Asks L2 for what this block will need of `from_input`: a line for each item and gate.
template <class C>
__device__ __forceinline__ void prefetch_step(const ForwardSweep& sweep, int step) {
  const Unit first{int(blockIdx.x * cluster_items + threadIdx.x % cluster_items),
                   int(blockIdx.y * block_units)};
  const int gate = threadIdx.x / cluster_items;
  if (step >= sweep.steps || first.item >= sweep.batch || gate >= C::gates) return;
  ptx::prefetch(static_cast<const typename C::Element*>(sweep.from_input) +
                first.in_gates(sweep, sweep.time_of(step), C::gates, gate));
}

/// blockIdx.x picks the items, and blockIdx.y the units.
template <class C, int Units>
__global__ void __launch_bounds__(threads, 1)
    kernel(const C cell, const __grid_constant__ ForwardSweep sweep) {
  if constexpr (ptx::has_wgmma) {
    using T = typename C::Element;
    auto& shared = *dynamic_shared_memory<typename Config<C, Units>::Shared>();
    const int unit_in_block = threadIdx.x / warp_threads * warp_units + row_in_fragment();
    const int index = blockIdx.y * block_units + unit_in_block;
    const int first_item = blockIdx.x * cluster_items + column_in_fragment();
    const auto for_each_unit = [&](const auto& visit) {
#pragma unroll
      for (int i = 0; i < lane_items; ++i) {
        if (index < sweep.hidden && first_item + i < sweep.batch)
          visit(i, Unit{first_item + i, index});
      }
    };
    State states[lane_items]{};
    const auto show = [&](int side) {
#pragma unroll
      for (int i = 0; i < lane_items; ++i)
        shared.shown[side][column_in_fragment() + i][unit_in_block] = T(states[i].hidden);
      ptx::cluster_arrive_for_shared();
    };

    Weights<C, Units> weights(sweep, index, shared);
    for_each_unit([&](int i, Unit unit) { states[i] = begin<C>(sweep, unit); });
    show(0);

    for (int step = 0; step < sweep.steps; ++step) {
      const int time = sweep.time_of(step);
      ptx::cluster_wait();
      gather<Units>(shared, step % 2);
      __syncthreads();

      GateSums<C::gates> sums[lane_items];
#pragma unroll
      for (int i = 0; i < lane_items; ++i) {
        // With no branch before the product, these loads arrive while it runs.
        const Unit nearest{min(first_item + i, sweep.batch - 1), min(index, sweep.hidden - 1)};
        load_from_input<C>(sweep, nearest, time, sums[i]);
      }
      weights.multiply(sums);
      float kept[lane_items][kept_per_unit]{};
#pragma unroll
      for (int i = 0; i < lane_items; ++i)
        states[i] = cell.forward(sums[i], states[i].memory, kept[i]);
      show((step + 1) % 2);
      prefetch_step<C>(sweep, step + 2);
      for_each_unit([&](int i, Unit unit) { record<C>(sweep, unit, time, states[i], kept[i]); });
    }
    for_each_unit([&](int i, Unit unit) { end<C>(sweep, unit, states[i]); });
    ptx::cluster_wait();  // no block may leave while another still reads it
  }
}

dim3 grid_for(int batch, int hidden) {
  return dim3(ceil_div(batch, cluster_items), ceil_div(hidden, block_units));
}

template <int Units, class C>
void run_with(const C& cell, const ForwardSweep& sweep, const Device& device, cudaStream_t stream) {
  const dim3 grid = grid_for(sweep.batch, sweep.hidden);
  const LaunchShape shape{grid, threads, sizeof(typename Config<C, Units>::Shared),
                          /*starts_early=*/false, /*cluster_blocks=*/int(grid.y)};
  launch(kernel<C, Units>, shape, device, stream, cell, sweep);
}

}  // namespace persistent

std::string why_not_persistent(const RecurrentProblem& problem, const Device& device) {
  using persistent::chunk_units, persistent::most_units;
  if (element_bytes(problem.type) != 2) return "the persistent kernel needs fp16 or bf16";
  if (problem.hidden > most_units || problem.hidden % chunk_units != 0) {
    return "the persistent kernel holds the weights of up to " + std::to_string(most_units) +
           " hidden units, in multiples of " + std::to_string(chunk_units);
  }
  return device.has_wgmma ? "" : "the persistent kernel needs Hopper's clusters, and sm_90a";
}

bool persistence_pays(const RecurrentProblem& problem, const Device& device) {
  constexpr int most_waves = 4;  // a stepwise step takes about as long as four persistent ones
  const dim3 grid = persistent::grid_for(problem.batch, problem.hidden);
  return std::int64_t{grid.x} * grid.y <= most_waves * device.multiprocessors;
}

bool try_persistent(const ForwardSweep& sweep, const Device& device, cudaStream_t stream) {
  using persistent::most_units, persistent::run_with;
  if (!is_chunk_aligned(sweep.hidden_weights)) return false;
  const auto run = [&](const auto& cell) {
    if (sweep.hidden <= most_units / 2)
      return run_with<most_units / 2>(cell, sweep, device, stream);
    run_with<most_units>(cell, sweep, device, stream);
  };
  if (sweep.type == DataType::fp16) {
    with_cell<half>(sweep.cell, run);
  } else {
    with_cell<nv_bfloat16>(sweep.cell, run);
  }
  return true;
}

}  // namespace warpbook::recurrent
