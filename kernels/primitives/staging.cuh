// A block's copies between a tensor and shared memory, in aligned chunks wherever the data starts.
//
// The part that a block takes is some evenly spaced runs of elements. Each run keeps its
// misalignment in shared memory, so that chunks here are chunks there:
//
//   tensor   |..aaaaaa|aaaaa...|........|.......b|bbbbbbbb|bb......|
//   shared   |..aaaaaa|aaaaa...|.......b|bbbbbbbb|bb......|
//
// Coming in, a run brings along a few neighbours that nobody reads. Going out, its ragged ends are
// written an element at a time. The convolutions' packing.cuh stages its bands in the same way.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/arithmetic.hpp"
#include "kernels/divisor.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/vectors.cuh"

namespace warpbook {

/// The most that any block takes. Lengths count elements.
struct RunShape {
  int runs, length;
  std::int64_t pitch;  // from one run to the next
  std::int64_t grain;  // a block's first run starts at a multiple of this
};

/// What is the same for every block.
template <class T>
struct Staging {
  static constexpr int chunk = chunk_elements<T>;

  T* tensor;  // or null, to stage nothing
  std::int64_t size, pitch;
  int shared_pitch;
  int shared_start, shared_end;  // in bytes
  Divisor run_threads;           // that share a run
  int runs_at_once;

  static Staging of(const void* tensor, std::int64_t size, const RunShape& shape, int threads,
                    int shared_start) {
    constexpr int line_chunks = 8;
    const bool is_aligned =
        is_chunk_aligned(tensor) && shape.grain % chunk == 0 && shape.pitch % chunk == 0;
    const int run_chunks = ceil_div(shape.length, chunk) + (is_aligned ? 0 : 1);
    // With an odd number of chunks between them, eight runs start in eight different banks.
    const int shared_pitch = (run_chunks | 1) * chunk + shape.pitch % chunk;
    const int bytes = tensor ? round_up(shape.runs * shared_pitch, chunk) * sizeof(T) : 0;
    const int run_threads = std::max(threads / shape.runs, std::min(run_chunks, line_chunks));
    return {static_cast<T*>(const_cast<void*>(tensor)),
            size,
            shape.pitch,
            shared_pitch,
            shared_start,
            shared_start + bytes,
            Divisor(run_threads),
            threads / run_threads};
  }
};

/// One block's runs. Whatever lies past the tensor's end comes in as zeros, and does not go out.
template <class T>
class StagedRuns {
 public:
  __device__ __forceinline__ StagedRuns(const Staging<T>& staging, std::int64_t start, int runs,
                                        int length)
      : staging_(staging),
        shared_(
            reinterpret_cast<T*>(dynamic_shared_memory<unsigned char>() + staging.shared_start)),
        start_(start),
        shift_((reinterpret_cast<std::uintptr_t>(staging.tensor) / sizeof(T) + start) % chunk),
        runs_(runs),
        length_(length) {}

  /// Element i of run r is first()[r · pitch() + i].
  __device__ __forceinline__ T* first() const { return shared_ + shift_; }
  __device__ __forceinline__ int pitch() const { return staging_.shared_pitch; }

  /// Ask for every array, and then call wait_for_staging().
  __device__ __forceinline__ void start_loading(bool has_async_copy) const {
    const int step = staging_.run_threads.value() * chunk;
    for_each_run([&](T* staged, std::int64_t start, int shift, int thread) {
      const T* const run = staging_.tensor + start;
      int i = thread * chunk - shift;
      if constexpr (ptx::has_mma) {
        if (has_async_copy && start >= shift && start + length_ + chunk <= staging_.size) {
#pragma unroll 1
          for (; i < length_; i += step) ptx::copy_async(staged + i, run + i, true);
        }
      }
#pragma unroll 1
      for (; i < length_; i += step) load_with_care(staged + i, start + i);
    });
  }

  /// A barrier must come first.
  __device__ __forceinline__ void store() const {
    const int threads = staging_.run_threads.value();
    for_each_run([&](const T* staged, std::int64_t start, int shift, int thread) {
      if (start >= staging_.size) return;
      T* const run = staging_.tensor + start;
      const int length = start + length_ <= staging_.size ? length_ : staging_.size - start;
      const int head = min(-shift & (chunk - 1), length);
      const int tail = (length - head) & (chunk - 1);
#pragma unroll 1
      for (int i = head + thread * chunk; i < length - tail; i += threads * chunk) {
        *reinterpret_cast<uint4*>(run + i) = *reinterpret_cast<const uint4*>(staged + i);
      }
#pragma unroll 1
      for (int ragged = thread; ragged < head + tail; ragged += threads) {
        const int i = ragged < head ? ragged : length - 1 - (ragged - head);
        run[i] = staged[i];
      }
    });
  }

 private:
  static constexpr int chunk = chunk_elements<T>;

  template <class Visit>
  __device__ __forceinline__ void for_each_run(const Visit& visit) const {
    const auto [first_run, thread] = staging_.run_threads.divide(threadIdx.x);
    if (first_run >= staging_.runs_at_once) return;
#pragma unroll 1
    for (unsigned run = first_run; run < runs_; run += staging_.runs_at_once) {
      const unsigned offset = shift_ + run * staging_.shared_pitch;
      visit(shared_ + offset, start_ + run * staging_.pitch, offset % chunk, thread);
    }
  }

  /// For a GPU without cp.async, and at the ends of the tensor, which a chunk may overhang.
  __device__ __forceinline__ void load_with_care(T* staged, std::int64_t at) const {
    if (at >= 0 && at + chunk <= staging_.size) {
      *reinterpret_cast<uint4*>(staged) = *reinterpret_cast<const uint4*>(staging_.tensor + at);
      return;
    }
    *reinterpret_cast<uint4*>(staged) = {};
#pragma unroll 1
    for (int i = at < 0 ? -at : 0; i < chunk && at + i < staging_.size; ++i)
      staged[i] = staging_.tensor[at + i];
  }

  const Staging<T>& staging_;
  T* shared_;
  std::int64_t start_;
  unsigned shift_, runs_;
  int length_;
};

__device__ __forceinline__ void wait_for_staging(bool has_async_copy) {
  if constexpr (ptx::has_mma) {
    if (has_async_copy) {
      ptx::copy_async_commit();
      ptx::copy_async_wait<0>();
    }
  }
  __syncthreads();
}

}  // namespace warpbook
