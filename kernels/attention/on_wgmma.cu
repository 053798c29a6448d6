// Fused attention on Hopper. One thread has TMA load the tiles, and two warpgroups each look after
// 64 queries.
//
// A tile's exponentials take half as long as its two products, so the tensor cores must not wait
// for them. Two things see to that, both from FlashAttention-3 (Shah et al., 2024). A warpgroup
// starts the next scores before it mixes the last values, and the warpgroups take turns:
//
//   warpgroup 0   │ Q·K₁ᵀ  P₀·V₀ │ softmax → P₁ │ Q·K₂ᵀ  P₁·V₁ │ softmax → P₂ │
//   warpgroup 1                  │ Q·K₁ᵀ  P₀·V₀ │ softmax → P₁ │ Q·K₂ᵀ  P₁·V₁ │
#include <algorithm>

#include "kernels/attention/online_softmax.cuh"
#include "kernels/gemm/tensor_map.hpp"
#include "kernels/gemm/wgmma_loop.cuh"

namespace warpbook::attention {
namespace on_wgmma {

using namespace wgmma;

constexpr int consumers = 2;
constexpr int tile_tokens = consumers * slab_rows;  // of queries, keys and values alike
constexpr int panel_columns = square_side;          // what a box of TMA holds of each token

template <class T, int Size>
struct Panels {
  SwizzledRows<T, tile_tokens> panels[Size / panel_columns];

  /// With the head's columns as the depth.
  __device__ std::uint64_t describe_slice(int first_token, int slice) const {
    const int down = slice / slices_per_step * tile_tokens * chunks_per_row;
    return describe_rows(panels[0].chunks[first_token]) + down +
           slice % slices_per_step * chunks_per_slice;
  }
  /// With the tokens as the depth.
  __device__ std::uint64_t describe_transposed_slice(int slice) const {
    return describe_squares(panels, tile_tokens) + slice * slice_columns * chunks_per_row;
  }
};

template <class T, int Size>
struct Shared {
  Ring<Panels<T, Size>, 2> queries, keys, values;
};

struct Maps {
  CUtensorMap queries, keys, values;
};

/// Deals the tiles of queries out to the blocks, which stay on their multiprocessors. Under a
/// causal mask a late tile goes with an early one, so that every job is the same work.
struct Jobs {
  int tiles_per_head, jobs_per_head, count;

  explicit Jobs(const AttentionProblem& problem)
      : tiles_per_head(ceil_div(problem.queries, tile_tokens)),
        jobs_per_head(ceil_div(tiles_per_head, problem.is_causal ? 2 : 1)),
        count(problem.batch * problem.heads * jobs_per_head) {}

  /// Calls `visit(head, first_query)`.
  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Visit& visit) const {
    for (int job = blockIdx.x; job < count; job += gridDim.x) {
      const int early = job % jobs_per_head, late = tiles_per_head - 1 - early;
      const int tiles = late >= jobs_per_head ? 2 : 1;
#pragma unroll 1
      for (int i = 0; i < tiles; ++i)
        visit(job / jobs_per_head, (i == 0 ? early : late) * tile_tokens);
    }
  }
};

template <class T, int Size>
__device__ __forceinline__ void produce(Shared<T, Size>& shared, const Maps& maps,
                                        const Forward<T>& task, const Jobs& jobs) {
  unsigned query_position = 0, position = 0;
  jobs.for_each_tile([&](int head, int first_query) {
    const int heads = task.queries.heads_per_item;
    const auto load = [&](auto& ring, unsigned at, const CUtensorMap& map, int first_token) {
      auto& stage = ring.wait_until_empty(at);
      ptx::mbarrier_arrive_expecting(ring.full_barrier(at), sizeof stage);
#pragma unroll
      for (int panel = 0; panel < Size / panel_columns; ++panel) {
        ptx::tma_load(&stage.panels[panel], map, ring.full_barrier(at), panel * panel_columns,
                      first_token, head % heads, head / heads);
      }
    };
    // In the order of their use, in which the keys are one tile ahead of the values.
    load(shared.queries, query_position++, maps.queries, first_query);
    load(shared.keys, position, maps.keys, 0);
    const int end = task.mask.end_for(first_query + tile_tokens - 1);
    for (int key = 0; key < end; key += tile_tokens, ++position) {
      if (key + tile_tokens < end) load(shared.keys, position + 1, maps.keys, key + tile_tokens);
      load(shared.values, position, maps.values, key);
    }
  });
}

template <class T, int Size>
class Consumer {
 public:
  __device__ Consumer(Shared<T, Size>& shared, int warp)
      : shared_(shared), warp_(warp), consumer_(warp / warpgroup_warps) {}

  __device__ __forceinline__ void attend(const Forward<T>& task, int head, int first_query) {
    OnlineSoftmax softmax(task, first_query + warp_ * fragment_rows);
    const Panels<T, Size>& queries = shared_.queries.wait_until_full(query_position_);
    for_each_value(output_, [](float& sum, int, int) { sum = 0; });

    wait_for_turn(consumer_);
    start_scores(queries, position_);
    pass_turn(consumer_);
    receive_scores<0>(position_);
    softmax.weigh(scores_, 0);
    await_values(position_);
    round_weights();

    const int end = task.mask.end_for(first_query + tile_tokens - 1);
    for (int key = tile_tokens; key < end; key += tile_tokens) {
      wait_for_turn(consumer_);
      start_scores(queries, position_ + 1);
      start_mixing();
      pass_turn(consumer_);
      receive_scores<1>(position_ + 1);
      softmax.weigh(scores_, key);
      await_values(position_ + 1);
      finish_mixing();
      softmax.shrink(output_);
      round_weights();
    }

    shared_.queries.release(query_position_++);
    start_mixing();
    finish_mixing();
    softmax.template divide_and_store</*InPairs=*/true>(output_, head);
  }

 private:
  static constexpr int key_slices = tile_tokens / slice_columns;

  __device__ __forceinline__ void start_scores(const Panels<T, Size>& queries, unsigned position) {
    const Panels<T, Size>& keys = shared_.keys.wait_until_full(position);
    ptx::wgmma_begin();
#pragma unroll
    for (int slice = 0; slice < Size / slice_columns; ++slice) {
      ptx::wgmma<T>(scores_, queries.describe_slice(consumer_ * slab_rows, slice),
                    keys.describe_slice(0, slice), slice > 0);
    }
    ptx::wgmma_commit();
  }

  template <int NewerBatches>
  __device__ __forceinline__ void receive_scores(unsigned position) {
    ptx::wgmma_wait<NewerBatches>();
    ptx::wgmma_receive(scores_);
    shared_.keys.release(position);
  }

  __device__ __forceinline__ void round_weights() {
#pragma unroll
    for (int slice = 0; slice < key_slices; ++slice) {
      round_to_operand<T>(weights_[slice], scores_, slice);
      ptx::wgmma_hand_over(weights_[slice]);
    }
    ptx::wgmma_receive(output_);
  }

  /// Earlier than need be. Without this wait's branch in the way, ptxas moves finish_mixing() up
  /// above the softmax, and nothing overlaps.
  __device__ __forceinline__ void await_values(unsigned position) {
    ptx::wgmma_receive(scores_);
    values_ = &shared_.values.wait_until_full(position);
  }

  __device__ __forceinline__ void start_mixing() {
    ptx::wgmma_begin();
#pragma unroll
    for (int slice = 0; slice < key_slices; ++slice) {
      ptx::wgmma_from_registers<T>(output_, weights_[slice],
                                   values_->describe_transposed_slice(slice), true);
    }
    ptx::wgmma_commit();
  }

  __device__ __forceinline__ void finish_mixing() {
    ptx::wgmma_wait<0>();
    ptx::wgmma_receive(output_);
    shared_.values.release(position_++);
  }

  Shared<T, Size>& shared_;
  int warp_, consumer_;
  unsigned query_position_ = 0;
  unsigned position_ = 0;  // of the values to be mixed next
  const Panels<T, Size>* values_ = nullptr;
  Fragments<tile_tokens> scores_{};
  std::uint32_t weights_[key_slices][4]{};
  Fragments<Size> output_{};
};

constexpr int threads = (consumers + 1) * warpgroup_threads;

template <class T, int Size>
__global__ void __launch_bounds__(threads, 1)
    kernel(const __grid_constant__ Maps maps, const __grid_constant__ Forward<T> task,
           const Jobs jobs) {
  if constexpr (ptx::has_wgmma) {
    auto& shared = *dynamic_shared_memory<Shared<T, Size>>();
    if (threadIdx.x == 0) {
      shared.queries.init(1, consumers * warpgroup_warps);
      shared.keys.init(1, consumers * warpgroup_warps);
      shared.values.init(1, consumers * warpgroup_warps);
    }
    __syncthreads();

    const int warp = uniform_warp();
    const int warpgroup = warp / warpgroup_warps;
    if (warpgroup == consumers) {
      ptx::give_up_registers<producer_registers>();
      if (warp == consumers * warpgroup_warps && ptx::is_elected())
        produce(shared, maps, task, jobs);
    } else {
      ptx::take_registers<consumer_registers>();
      if (warpgroup == 1) pass_turn(warpgroup);
      Consumer<T, Size> consumer(shared, warp);
      jobs.for_each_tile([&](int head, int query) { consumer.attend(task, head, query); });
      if (warpgroup == 0) wait_for_turn(warpgroup);  // which the other has passed once too often
    }
  }
}

template <class T>
CUtensorMap map_of(const Heads<const T>& heads, int batch) {
  const Matrices item{heads.data,           operand_type<T>,     heads.tokens,      heads.size,
                      heads.heads_per_item, heads.strides.token, heads.strides.head};
  return matrix_map(item, batch, heads.strides.item, tile_tokens);
}

template <class T>
void run(const Call& call) {
  const Forward<T> task(call);
  const int batch = call.problem.batch;
  const Maps maps{map_of(task.queries, batch), map_of(task.keys, batch),
                  map_of(task.values, batch)};
  const Jobs jobs(call.problem);
  const dim3 blocks(std::min(jobs.count, call.device.multiprocessors));
  if (call.problem.head_size <= panel_columns) {
    launch(kernel<T, panel_columns>, {blocks, threads, sizeof(Shared<T, panel_columns>)},
           call.device, call.stream, maps, task, jobs);
  } else {
    launch(kernel<T, largest_fused_head>, {blocks, threads, sizeof(Shared<T, largest_fused_head>)},
           call.device, call.stream, maps, task, jobs);
  }
}

}  // namespace on_wgmma

void wgmma_forward(const Call& call) {
  if (call.problem.type == DataType::fp16) return on_wgmma::run<half>(call);
  on_wgmma::run<nv_bfloat16>(call);
}

}  // namespace warpbook::attention
