// The threads that work on one line, and how they merge what each has seen: by shuffles within a
// warp, then through shared memory, then across a cluster. The order never varies.
#pragma once

#include <cuda_runtime.h>

#include "kernels/primitives/reduction/tiling.hpp"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::reduction {

/// A summary of any kind, as the words that shuffles and shared memory carry.
template <class Summary>
union Words {
  static_assert(sizeof(Summary) <= summary_bytes);
  static constexpr int count = sizeof(Summary) / sizeof(float);

  float4 all{};
  float each[4];
  Summary summary;

  __device__ __forceinline__ explicit Words(const Summary& from) { summary = from; }
  __device__ __forceinline__ explicit Words(float4 from) : all(from) {}
};

class Team {
 public:
  /// `board` is shared memory, of shape.board_bytes().
  __device__ __forceinline__ Team(const TeamShape& shape, void* board)
      : shape_(shape), board_(static_cast<float4*>(board)) {}

  /// Which of the block's lines is this team's.
  __device__ __forceinline__ int line() const {
    return shape_.across ? threadIdx.x & (shape_.lines() - 1) : threadIdx.x >> shape_.member_bits;
  }
  __device__ __forceinline__ int member() const {
    return shape_.across ? threadIdx.x >> shape_.line_bits : threadIdx.x & (shape_.members() - 1);
  }

  /// Only member 0 gets the total. The whole block must call this, and later `part`.
  template <class Summary>
  __device__ __forceinline__ Summary merge_for_leader(Summary mine) const {
    const int span = spacing() * shape_.members();
#pragma unroll 1
    for (int distance = spacing(); distance < min(span, warp_threads); distance *= 2) {
      mine = merge(mine, from_lane(mine, threadIdx.x ^ distance));
    }
    if (!shape_.needs_board()) return mine;

    board_[threadIdx.x] = Words<Summary>(mine).all;
    __syncthreads();
    if (member() == 0) {
      const int step = max(spacing(), warp_threads);
#pragma unroll 1
      for (int distance = step; distance < span; distance += step) {
        mine = merge(mine, Words<Summary>(board_[threadIdx.x + distance]).summary);
      }
    }
    return shape_.cluster_blocks > 1 ? merge_across_cluster(mine) : mine;
  }

  /// The same, but every member gets the same bits. It is also a barrier for the team.
  template <class Summary>
  __device__ __forceinline__ Summary merge_for_all(const Summary& mine) const {
    const Summary total = merge_for_leader(mine);
    if (!shape_.needs_board()) {
      __syncwarp();
      return from_lane(total, threadIdx.x - member() * spacing());
    }
    float4& posted = board_[shape_.threads() + line()];
    if (member() == 0) posted = Words<Summary>(total).all;
    __syncthreads();
    return Words<Summary>(posted).summary;
  }

  /// The last step of those, in which only member 0's summary counts.
  template <class Summary>
  __device__ __forceinline__ Summary merge_across_cluster(const Summary& mine) const {
    Summary total = Summary::of_nothing();
    if constexpr (ptx::has_wgmma) {
      if (member() == 0) board_[threadIdx.x] = Words<Summary>(mine).all;
      ptx::cluster_arrive_for_shared();
      ptx::cluster_wait();
      if (member() == 0) {
        constexpr int batch = 4;  // loads in flight
#pragma unroll 1
        for (int first = 0; first < shape_.cluster_blocks; first += batch) {
          const int count = shape_.cluster_blocks - first;
          float4 theirs[batch] = {};
#pragma unroll
          for (int i = 0; i < batch; ++i) {
            if (i < count) theirs[i] = ptx::load_from_block(&board_[threadIdx.x], first + i);
          }
#pragma unroll
          for (int i = 0; i < batch; ++i) {
            if (i < count) total = merge(total, Words<Summary>(theirs[i]).summary);
          }
        }
      }
      ptx::cluster_arrive_for_shared();
    }
    return total;
  }

  /// A block must neither exit nor merge again while another may be reading its board.
  __device__ __forceinline__ void part() const {
    if constexpr (ptx::has_wgmma) {
      if (shape_.cluster_blocks > 1) ptx::cluster_wait();
    }
  }

 private:
  /// Between the thread numbers of two members.
  __device__ __forceinline__ int spacing() const {
    return shape_.across ? shape_.lines() : 1;
  }

  template <class Summary>
  __device__ __forceinline__ static Summary from_lane(const Summary& mine, unsigned thread) {
    Words<Summary> words(mine);
#pragma unroll
    for (int i = 0; i < words.count; ++i) {
      words.each[i] = __shfl_sync(~0U, words.each[i], thread % warp_threads);
    }
    return words.summary;
  }

  TeamShape shape_;
  float4* board_;
};

}  // namespace warpbook::reduction
