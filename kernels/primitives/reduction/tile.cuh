// Copying a tile between global and shared memory. It goes in chunks of 16 bytes, however the
// threads will then share it, so that rows of 49 elements load as well as rows of 4,096.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/primitives/reduction/tiling.hpp"
#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/instruction_set.cuh"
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

/// A place counts elements in shared memory, and an offset in global memory. Columns lie there as
/// [position][line]. Rows lie as in the tensor, and start as far into a chunk as they do there.
template <class T, int Inputs>
struct Tile {
  static constexpr int chunk = chunk_elements<T>;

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
        skew(tiling.is_columns() ? 0 : first_offset_of_rows() & (chunk - 1)) {}

  /// Shuffles the chunks within each 128 bytes, so that small teams use different banks.
  __device__ __forceinline__ int swizzled(int place) const {
    return place ^ (place >> tiling.swizzle_shift & tiling.swizzle_mask);
  }

  /// Starts to load the tile.
  __device__ __forceinline__ void request(const Tensors& from) const {
    const T* from_x = static_cast<const T*>(from.x);
    const T* from_dy = static_cast<const T*>(from.dy);
    const auto move_chunk = [&](int place, std::int64_t offset) {
      request_chunk(x + place, from_x + offset);
      if constexpr (Inputs == 2) request_chunk(dy + place, from_dy + offset);
    };
    move(from.are_aligned, move_chunk, [&](int place, std::int64_t offset) {
      x[place] = from_x[offset];
      if constexpr (Inputs == 2) dy[place] = from_dy[offset];
    });
  }

  __device__ __forceinline__ void wait() const {
    if constexpr (ptx::has_mma) {
      if (tiling.copies_async) {
        ptx::copy_async_commit();
        ptx::copy_async_wait<0>();
      }
    }
    __syncthreads();
  }

  /// Waits for the block's threads to finish rewriting x, and copies it out.
  __device__ __forceinline__ void store(const Tensors& to) const {
    T* result = static_cast<T*>(to.result);
    const auto move_chunk = [&](int place, std::int64_t offset) {
      *reinterpret_cast<uint4*>(result + offset) = *reinterpret_cast<const uint4*>(x + place);
    };
    __syncthreads();
    move(to.are_aligned, move_chunk,
         [&](int place, std::int64_t offset) { result[offset] = x[place]; });
  }

 private:
  /// One thread's part of a copy: from `place` to `end`, in steps of the whole block.
  struct Walk {
    int place, end;
    std::int64_t offset, offset_step;
  };

  __device__ __forceinline__ void request_chunk(T* to, const T* from) const {
    if constexpr (ptx::has_mma) {
      if (tiling.copies_async) return ptx::copy_async(to, from, true);
    }
    *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(from);
  }

  __device__ __forceinline__ std::int64_t first_offset_of_rows() const {
    return first_line * tiling.length + first_position;
  }

  __device__ __forceinline__ Walk walk_rows(int unit, int begin, int end) const {
    const int place = begin + threadIdx.x * unit;
    return {place, end, first_offset_of_rows() - skew + place, blockDim.x * unit};
  }

  __device__ __forceinline__ Walk walk_columns(int unit) const {
    const int line_bits = tiling.teams.line_bits;
    const int place = threadIdx.x * unit;
    const int column = place & (tiling.teams.lines() - 1);
    const std::uint64_t line = first_line + column;
    const std::int64_t outer = line / tiling.inner;
    const std::int64_t row = outer * (tiling.length - 1) + first_position + (place >> line_bits);
    return {place, column < lines ? length << line_bits : 0,
            row * tiling.inner + std::int64_t(line),
            (blockDim.x * unit >> line_bits) * tiling.inner};
  }

  template <class MoveChunk, class MoveElement>
  __device__ __forceinline__ void move(bool is_aligned, const MoveChunk& move_chunk,
                                       const MoveElement& move_element) const {
    Walk chunks{}, elements{};
    if (tiling.is_columns()) {
      const bool in_chunks =
          is_aligned && (tiling.inner | tiling.teams.lines()) % std::uint64_t{chunk} == 0;
      chunks = elements = walk_columns(in_chunks ? chunk : 1);
      (in_chunks ? elements.end : chunks.end) = 0;
    } else {  // | elements | chunks ... | elements |
      const int end = skew + lines * length;
      const int chunks_begin = is_aligned && skew > 0 ? min(chunk, end) : skew;
      const int chunks_end = is_aligned ? max(chunks_begin, end & -chunk) : skew;
      const Walk head = walk_rows(1, skew, chunks_begin);
      if (head.place < head.end) move_element(head.place, head.offset);
      chunks = walk_rows(chunk, chunks_begin, chunks_end);
      elements = walk_rows(1, chunks_end, end);
    }
#pragma unroll 1
    for (; chunks.place < chunks.end; chunks.place += blockDim.x * chunk) {
      move_chunk(swizzled(chunks.place), chunks.offset);
      chunks.offset += chunks.offset_step;
    }
#pragma unroll 4
    for (; elements.place < elements.end; elements.place += blockDim.x) {
      move_element(swizzled(elements.place), elements.offset);
      elements.offset += elements.offset_step;
    }
  }
};

}  // namespace warpbook::reduction
