// Copying a tile between global and shared memory. It goes in chunks of 16 bytes, however the
// threads will then share it, so that rows of 49 elements load as well as rows of 4,096.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/primitives/reduction/tiling.hpp"
#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/prefetch.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::reduction {

/// Tensors of one shape and type. A second input is always a gradient.
struct Tensors {
  Tensors(const void* x, const void* dy = nullptr, void* result = nullptr)
      : x(x),
        dy(dy),
        result(result),
        are_aligned(is_chunk_aligned(x) && is_chunk_aligned(dy) && is_chunk_aligned(result)) {}

  const void* x;
  const void* dy;
  void* result;
  bool are_aligned;
};

__device__ __forceinline__ void copy_chunk(void* to, const void* from) {
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
}

/// Calls ask(copy), where copy(to, from) brings a chunk to shared memory. From sm_80 on it only
/// starts to, and all of this call's copies form one group.
template <class Ask>
__device__ __forceinline__ void request_chunks(bool is_async, const Ask& ask) {
  if constexpr (ptx::has_mma) {
    if (is_async) {
      ask([](void* to, const void* from) { ptx::copy_async(to, from, true); });
      return ptx::copy_async_commit();
    }
  }
  ask([](void* to, const void* from) { copy_chunk(to, from); });
}

/// Waits for all but this thread's newest `Pending` groups.
template <int Pending>
__device__ __forceinline__ void wait_for_chunks(bool is_async) {
  if constexpr (ptx::has_mma) {
    if (is_async) ptx::copy_async_wait<Pending>();
  }
}

/// In each turn, each thread of a block copies a chunk.
struct Turns {
  int first, end;
};

/// A place counts elements in shared memory, and an offset in global memory. Columns lie there as
/// [position][line]. Rows lie as in the tensor, and start as far into a cache line as there.
template <class T, int Inputs>
struct Tile {
  static constexpr int chunk = chunk_elements<T>;
  static constexpr int cache_line = cache_line_bytes / sizeof(T);

  const Tiling& tiling;
  T* x;
  T* dy;
  std::int64_t first_line, first_position;
  int lines, length;
  int skew;  // the place of the first element

  __device__ __forceinline__ Tile(const Tiling& tiling, unsigned char* shared, std::int64_t group,
                                  std::int64_t segment)
      : tiling(tiling),
        x(reinterpret_cast<T*>(shared)),
        dy(reinterpret_cast<T*>(shared + tiling.tile_bytes)),
        first_line(group << tiling.teams.line_bits),
        first_position(segment * tiling.segment_length),
        lines(min(tiling.lines - first_line, std::int64_t{tiling.teams.lines()})),
        length(min(tiling.length - first_position, std::int64_t{tiling.segment_length})),
        skew(tiling.is_columns() ? 0 : first_offset_of_rows() & (cache_line - 1)) {}

  /// Shuffles the chunks within each 128 bytes, so that small teams use different banks.
  __device__ __forceinline__ int swizzled(int place) const {
    return place ^ (place >> tiling.swizzle_shift & tiling.swizzle_mask);
  }

  /// Starts to load the tile.
  __device__ __forceinline__ void request(const Tensors& from) const {
    const T* from_x = static_cast<const T*>(from.x);
    const T* from_dy = static_cast<const T*>(from.dy);
    Walks mine = walks(from.are_aligned);
    request_chunks(tiling.copies_async, [&](const auto& copy) {
#pragma unroll 1
      for (Walk walk = mine.chunks; walk.has(1); walk.advance()) {
        copy(x + swizzled(walk.place), from_x + walk.offset);
        if constexpr (Inputs == 2) copy(dy + swizzled(walk.place), from_dy + walk.offset);
      }
    });
    load_elements<8 / Inputs>(mine.elements, from_x, from_dy);
    load_elements<1>(mine.elements, from_x, from_dy);
  }

  /// DRAM serves narrow strips badly. So each block asks L2, on behalf of later blocks, for a
  /// stretch as large as its tile but in one piece. Together they cover the tensor.
  __device__ __forceinline__ void prefetch_ahead(const Tensors& from) const {
    constexpr int burst = dram_burst_bytes / sizeof(T);
    if (tiling.prefetch_distance == 0) return;
    const int size = length << tiling.teams.line_bits;
    const std::int64_t first = first_line * tiling.length +
                               (first_position << tiling.teams.line_bits) +
                               tiling.prefetch_distance;
    if (first + size > tiling.lines * tiling.length) return;
#pragma unroll 1
    for (int at = threadIdx.x * burst; at < size; at += blockDim.x * burst) {
      ptx::prefetch(static_cast<const T*>(from.x) + first + at);
      if constexpr (Inputs == 2) ptx::prefetch(static_cast<const T*>(from.dy) + first + at);
    }
  }

  __device__ __forceinline__ void wait() const {
    wait_for_chunks<0>(tiling.copies_async);
    __syncthreads();
  }

  /// Waits for the block's threads to finish rewriting x, and copies it out.
  __device__ __forceinline__ void store(const Tensors& to) const {
    T* result = static_cast<T*>(to.result);
    auto [chunks, elements] = walks(to.are_aligned);
    __syncthreads();
#pragma unroll 1
    for (; chunks.has(1); chunks.advance())
      copy_chunk(result + chunks.offset, x + swizzled(chunks.place));
#pragma unroll 1
    for (; elements.has(1); elements.advance())
      result[elements.offset] = x[swizzled(elements.place)];
  }

  /// For columns in whole chunks: calls visit(place, offset) for this thread's.
  template <class Visit>
  __device__ __forceinline__ void for_each_chunk(Turns turns, const Visit& visit) const {
    Walk walk = walks_of_columns(true).chunks;
    walk.end = min(walk.end, turns.end * walk.step);
    walk.place += turns.first * walk.step;
    walk.offset += turns.first * walk.offset_step;
#pragma unroll 2
    for (; walk.has(1); walk.advance()) visit(walk.place, walk.offset);
  }

  /// Starts to load some of those, as one group.
  __device__ __forceinline__ void request(const Tensors& from, Turns turns) const {
    request_chunks(tiling.copies_async, [&](const auto& copy) {
      for_each_chunk(turns, [&](int place, std::int64_t offset) {
        copy(x + place, static_cast<const T*>(from.x) + offset);
        if constexpr (Inputs == 2) copy(dy + place, static_cast<const T*>(from.dy) + offset);
      });
    });
  }

 private:
  /// One thread's part of a copy.
  struct Walk {
    int place, step, end;
    std::int64_t offset, offset_step;

    __device__ __forceinline__ bool has(int steps) const {
      return place + (steps - 1) * step < end;
    }
    __device__ __forceinline__ void advance() {
      place += step;
      offset += offset_step;
    }
  };
  struct Walks {
    Walk chunks, elements;
  };

  /// A whole batch of loads is started before the first is needed.
  template <int Batch>
  __device__ __forceinline__ void load_elements(Walk& walk, const T* from_x,
                                                const T* from_dy) const {
#pragma unroll 1
    while (walk.has(Batch)) {
      const int first_place = walk.place;
      T loaded[Batch][Inputs];
#pragma unroll
      for (int i = 0; i < Batch; ++i, walk.advance()) {
        loaded[i][0] = from_x[walk.offset];
        if constexpr (Inputs == 2) loaded[i][1] = from_dy[walk.offset];
      }
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        const int place = swizzled(first_place + i * walk.step);
        x[place] = loaded[i][0];
        if constexpr (Inputs == 2) dy[place] = loaded[i][1];
      }
    }
  }

  __device__ __forceinline__ std::int64_t first_offset_of_rows() const {
    return first_line * tiling.length + first_position;
  }

  __device__ __forceinline__ Walks walks(bool is_aligned) const {
    return tiling.is_columns() ? walks_of_columns(is_aligned) : walks_of_rows(is_aligned);
  }

  /// | a few elements | chunks ... | a few elements |
  __device__ __forceinline__ Walks walks_of_rows(bool is_aligned) const {
    const int thread = threadIdx.x;
    const int threads = blockDim.x;
    const int end = skew + lines * length;
    const int chunks_begin = is_aligned ? min((skew + chunk - 1) & -chunk, end) : skew;
    const int chunks_end = is_aligned ? max(chunks_begin, end & -chunk) : skew;
    const int head = chunks_begin - skew;
    const auto walk = [&](int place, int step, int until) {
      return Walk{place, step, until, first_offset_of_rows() - skew + place, step};
    };
    // Counting from place 0 gives each warp whole cache lines.
    const int first_chunk = thread * chunk < chunks_begin ? thread + threads : thread;
    return {walk(first_chunk * chunk, threads * chunk, chunks_end),
            walk(thread < head ? skew + thread : chunks_end + thread - head, threads,
                 thread < head ? chunks_begin : end)};
  }

  /// All in chunks, or all in elements.
  __device__ __forceinline__ Walks walks_of_columns(bool is_aligned) const {
    const bool in_chunks = is_aligned && ((tiling.inner | tiling.teams.lines()) & (chunk - 1)) == 0;
    const int line_bits = tiling.teams.line_bits;
    const int place = threadIdx.x * (in_chunks ? chunk : 1);
    const int step = blockDim.x * (in_chunks ? chunk : 1);
    const int column = place & (tiling.teams.lines() - 1);
    const int end = column < lines ? length << line_bits : 0;
    const std::int64_t line = first_line + column;
    const std::int64_t outer = static_cast<std::uint64_t>(line) / tiling.inner;
    const std::int64_t row = outer * (tiling.length - 1) + first_position + (place >> line_bits);
    const std::int64_t offset = row * tiling.inner + line;
    const std::int64_t offset_step = (step >> line_bits) * tiling.inner;
    return {{place, step, in_chunks ? end : 0, offset, offset_step},
            {place, step, in_chunks ? 0 : end, offset, offset_step}};
  }
};

}  // namespace warpbook::reduction
