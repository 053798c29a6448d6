// The arrays that the element-wise skeleton reads and writes.
//
// The host asks each for the part of it that lies `on` a piece, and that part whether it
// `takes_chunks`. On the device, each thread makes a Reader of it, for chunks of Width elements:
//
//   load(slot, index, is_present)   starts to fetch the chunk for one of the next few steps
//   gather(index)                   fetches values that will serve for several steps
//   reader[i]                       what the function gets for element i of this step's chunk
//   advance()                       moves on to the next step
#pragma once

#include <cstdint>

#include "kernels/conv/depthwise/packed.cuh"
#include "kernels/primitives/elementwise/plan.hpp"
#include "kernels/primitives/require.hpp"
#include "kernels/vectors.cuh"

namespace warpbook::elementwise {

using depthwise::Packed;

/// The part of a Reader that streams through an array, `Slots` loads at a time.
template <class Chunk, int Slots>
struct ChunkQueue {
  Chunk chunks[Slots];

  __device__ __forceinline__ void gather(unsigned /*index*/) {}
  /// Registers cannot be indexed, so the chunks move up instead.
  __device__ __forceinline__ void advance() {
#pragma unroll
    for (int slot = 1; slot < Slots; ++slot) chunks[slot - 1] = chunks[slot];
  }
};

/// An operand of the output's shape. The function gets a float.
template <class T>
struct Dense {
  const T* data;

  explicit Dense(const void* array) : data(static_cast<const T*>(array)) {}
  Dense on(const Piece& piece) const {
    require_array(data, "an operand");
    return Dense(data + piece.first);
  }
  bool takes_chunks() const { return is_chunk_aligned(data); }

  template <int Width, int Slots>
  struct Reader : ChunkQueue<Packed<T, Width>, Slots> {
    const T* data;

    __device__ explicit Reader(const Dense& operand) : data(operand.data) {}
    __device__ __forceinline__ void load(int slot, unsigned index, bool is_present) {
      this->chunks[slot] = Packed<T, Width>::load(data + index, is_present);
    }
    __device__ __forceinline__ float operator[](int i) const { return this->chunks[0][i]; }
  };
};

/// Where the function's floats go, rounded once.
template <class T>
struct Output {
  using Value = float;
  static constexpr int width = chunk_elements<T>;
  T* data;

  explicit Output(void* array) : data(static_cast<T*>(array)) {}
  Output on(const Piece& piece) const {
    require_array(data, "the output");
    return Output(data + piece.first);
  }
  bool takes_chunks() const { return is_chunk_aligned(data); }

  template <int Width>
  __device__ __forceinline__ void store(unsigned index, const float (&values)[Width]) const {
    if constexpr (Width == 1) {
      data[index] = T(values[0]);
    } else {
      const Vector<T, Width> rounded = round_to<T, Width>(values);
      *reinterpret_cast<uint4*>(data + index) = reinterpret_cast<const uint4&>(rounded);
    }
  }
};

/// What the function gets from several arrays at once: `const auto [mean, scale] = them.values`.
template <int Arrays>
struct Factors {
  float values[Arrays];
};

/// What a kernel knows of a Repeated operand.
template <class T, int Arrays>
struct Gathered {
  const T* arrays[Arrays];
  IndexMap map;
  bool has_whole_chunks;  // each chunk of the output meets an aligned chunk of each array

  bool takes_chunks() const { return true; }

  /// For the elements `index`, `index + apart` and so on.
  template <int Count>
  __device__ __forceinline__ void find(unsigned index, int apart,
                                       unsigned (&offsets)[Count]) const {
#pragma unroll
    for (unsigned& offset : offsets) offset = 0;
#pragma unroll 1
    for (int t = 0; t < map.term_count; ++t) {
      const IndexMap::Term term = map.terms[t];
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const int outer = term.inner.divide(index + i * apart).quotient;
        offsets[i] += term.extent.divide(outer).remainder * term.stride;
      }
    }
  }

  template <int Width, int Slots>
  struct Reader {
    const Gathered& operand;
    Factors<Arrays> held[Width];

    __device__ explicit Reader(const Gathered& source) : operand(source) {}
    __device__ __forceinline__ void load(int /*slot*/, unsigned /*index*/, bool /*is_present*/) {}
    __device__ __forceinline__ void advance() {}
    __device__ __forceinline__ auto operator[](int i) const {
      if constexpr (Arrays == 1) {
        return held[i].values[0];
      } else {
        return held[i];
      }
    }

    __device__ __forceinline__ void gather(unsigned index) {
      if (Width > 1 && operand.map.terms[0].inner.value() >= Width) {
        gather_two_runs(index);
      } else if (Width > 1 && operand.has_whole_chunks) {
        gather_chunk(index);
      } else {
        unsigned offsets[Width];
        operand.find(index, 1, offsets);
#pragma unroll
        for (int i = 0; i < Width; ++i) held[i] = at(offsets[i]);
      }
    }

   private:
    __device__ __forceinline__ Factors<Arrays> at(unsigned offset) const {
      Factors<Arrays> factors;
#pragma unroll
      for (int a = 0; a < Arrays; ++a) factors.values[a] = operand.arrays[a][offset];
      return factors;
    }

    /// As for the channels of NCHW: a chunk lies in one plane, or ends one and starts the next.
    __device__ __forceinline__ void gather_two_runs(unsigned index) {
      unsigned ends[2];
      operand.find(index, Width - 1, ends);
      const Factors<Arrays> front = at(ends[0]);
      const Factors<Arrays> back = at(ends[1]);
      const Divisor run = operand.map.terms[0].inner;
      const int in_front = run.value() - run.divide(index).remainder;
#pragma unroll
      for (int i = 0; i < Width; ++i) {
#pragma unroll
        for (int a = 0; a < Arrays; ++a) {
          held[i].values[a] = i < in_front ? front.values[a] : back.values[a];
        }
      }
    }

    /// As for the channels of NHWC.
    __device__ __forceinline__ void gather_chunk(unsigned index) {
      unsigned offset[1];
      operand.find(index, 0, offset);
#pragma unroll
      for (int a = 0; a < Arrays; ++a) {
        const auto chunk = Packed<T, Width>::load(operand.arrays[a] + offset[0], true);
#pragma unroll
        for (int i = 0; i < Width; ++i) held[i].values[a] = chunk[i];
      }
    }
  };
};

template <class Operand>
inline constexpr bool is_gathered = false;
template <class T, int Arrays>
inline constexpr bool is_gathered<Gathered<T, Arrays>> = true;

/// One or more arrays of one shape, which is broadcast to the output's by NumPy's rule. The
/// function gets a float from one array, and Factors from several.
template <class T, int Arrays = 1>
struct Repeated {
  Extents extents;
  const T* arrays[Arrays];

  Gathered<T, Arrays> on(const Piece& piece) const {
    constexpr int widest = chunk_elements<half>;
    Gathered<T, Arrays> part{{}, index_map(piece, extents), false};
    const IndexMap::Term& innermost = part.map.terms[0];
    part.has_whole_chunks = innermost.inner.value() == 1 && innermost.extent.value() % widest == 0;
    for (int a = 0; a < Arrays; ++a) {
      require_array(arrays[a], "a broadcast operand");
      part.arrays[a] = arrays[a] + part.map.first;
      part.has_whole_chunks &= is_chunk_aligned(part.arrays[a]);
    }
    return part;
  }
};

/// The extents of a Repeated operand with a value for each channel, or each channel of each image.
inline Extents per_channel(const ImageShape& shape, Layout layout) {
  return ImageShape{.channels = shape.channels}.as_stored(layout);
}
inline Extents per_plane(const ImageShape& shape, Layout layout) {
  return ImageShape{.batch = shape.batch, .channels = shape.channels}.as_stored(layout);
}

}  // namespace warpbook::elementwise
