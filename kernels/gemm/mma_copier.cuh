// How the mma loop's threads copy operands that have whole chunks. Sums and fragments take nearly
// all of a thread's registers, and mmas most of its time, so the addressing must be frugal.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/gemm/stage.cuh"

namespace warpbook::mma {

/// An operand whose offsets count chunks, and so fit in one register. They may wrap round, as long
/// as the sum of a row's and a depth's is right. Rows past the end are absent: repeating the last
/// one would make every block queue for the same few lines of the L2 cache.
///
/// Each operand has its own specialisation, shaped like this first one.
template <class Operand>
struct InChunks;

/// 32 GiB, which leaves room to count the rows past the end too.
inline constexpr std::int64_t most_chunks = std::int64_t{1} << 31;

template <class T>
struct InChunks<Dense<T>> {
  struct Row {
    unsigned offset;
  };
  struct Depth {
    unsigned offset;
    bool exists;
  };

  const Dense<T>& operand;
  unsigned batch;

  static bool can_read(const Dense<T>& operand, int matrices) {
    return operand.has_whole_chunks() &&
           operand.elements_in_memory(matrices) / chunk_elements<T> <= most_chunks;
  }

  __device__ Row row(int index) const {
    const unsigned row_chunks = static_cast<unsigned>(operand.depth) / chunk_elements<T>;
    return {(batch * operand.rows + index) * row_chunks};
  }
  __device__ Depth at_depth(int index) const {
    return {static_cast<unsigned>(index) / chunk_elements<T>, index < operand.depth};
  }
  __device__ bool has(Row start, Depth depth) const {
    return depth.exists && start.offset + depth.offset < row(operand.rows).offset;
  }
};

template <class Value>
__device__ __forceinline__ Value from_lane(const Value& value, int lane) {
  unsigned words[sizeof(Value) / sizeof(unsigned)];
  memcpy(words, &value, sizeof words);
#pragma unroll
  for (unsigned& word : words) word = __shfl_sync(~0U, word, lane);
  Value theirs;
  memcpy(&theirs, words, sizeof words);
  return theirs;
}

/// A step's copies are started in this many shares. With more, the last tends to land late.
inline constexpr int shares = 2;

/// Like a Gatherer, it looks after one chunk of several rows. But it starts a step's copies a share
/// at a time, so that they can be spread between the mmas.
template <int Rows, int Threads, class Operand, class Order = InOrder>
class Copier {
 public:
  using T = typename Operand::Element;

  /// Eight lanes have the same rows, so each works out just one of them, and they swap.
  __device__ Copier(const Operand& operand, unsigned batch, int tile_row)
      : source_{operand, batch} {
    const auto mine = source_.row(tile_row + Order::tile_row(first_row() + chunk() * row_spacing));
    const int first_lane = threadIdx.x % warp_threads - chunk();
#pragma unroll
    for (int i = 0; i < my_rows; ++i) rows_[i] = from_lane(mine, first_lane + i);
  }

  /// Says which step the next shares are of.
  __device__ __forceinline__ void aim(int step) {
    depth_ = source_.at_depth(step * stage_depth<T> + chunk() * chunk_elements<T>);
  }

  /// Past the last share it does nothing.
  __device__ __forceinline__ void start_share(SwizzledRows<T, Rows>& stage, int share) const {
    const auto* const chunks = reinterpret_cast<const Chunk*>(source_.operand.data);
    Chunk* const first = &stage.chunk(first_row(), chunk());
#pragma unroll
    for (int i = 0; i < my_rows; ++i) {
      if (i * shares / my_rows != share) continue;
      ptx::copy_async(first + i * row_spacing * chunks_per_row,
                      chunks + (rows_[i].offset + depth_.offset), source_.has(rows_[i], depth_));
    }
  }

 private:
  using Chunk = typename SwizzledRows<T, Rows>::Chunk;
  static constexpr int row_spacing = Threads / chunks_per_row;
  static constexpr int my_rows = Rows / row_spacing;
  static_assert(my_rows <= chunks_per_row, "each row needs a lane to work it out");
  static_assert(row_spacing % swizzle_rows == 0, "all of a thread's rows must be swizzled alike");

  __device__ static unsigned first_row() {
    return threadIdx.x / chunks_per_row;
  }
  __device__ static unsigned chunk() {
    return threadIdx.x % chunks_per_row;
  }

  InChunks<Operand> source_;
  typename InChunks<Operand>::Row rows_[my_rows];
  typename InChunks<Operand>::Depth depth_{};
};

}  // namespace warpbook::mma
