// The elements of a tile that fall to one thread. An operation sees only this: it gets them as
// floats, a piece at a time, and never learns whether they were rows or columns.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/primitives/reduction/team.cuh"
#include "kernels/primitives/reduction/tile.cuh"

namespace warpbook::reduction {

template <int Size>
struct Piece {
  static constexpr int size = Size;
  int position, step;  // element i is at position + i · step along the tile's segment of the line
  float x[Size], dy[Size];
};

template <class T>
__device__ __forceinline__ void unpack(const T* from, float (&to)[chunk_elements<T>]) {
  const auto packed = *reinterpret_cast<const Vector<T, chunk_elements<T>>*>(from);
#pragma unroll
  for (int i = 0; i < chunk_elements<T>; ++i) to[i] = static_cast<float>(packed.values[i]);
}

template <class T>
__device__ __forceinline__ void pack(const float (&from)[chunk_elements<T>], T* to) {
  const auto rounded = round_to<T, chunk_elements<T>>(from);
  copy_chunk(to, &rounded);  // or nvcc splits the store
}

/// An optional array with a value for each position along a line, such as a layer's scale.
class Along {
 public:
  __device__ __forceinline__ Along(const float* array, std::int64_t first_position, float absent)
      : first_(array != nullptr ? array + first_position : nullptr), absent_(absent) {}

  template <int Size>
  __device__ __forceinline__ Vector<float, Size> at(const Piece<Size>& piece) const {
    Vector<float, Size> found;
    for (float& value : found.values) value = absent_;
    if (first_ == nullptr) return found;
    const float* values = first_ + piece.position;
    if (piece.step == 1 && reinterpret_cast<std::uintptr_t>(values) % sizeof(found) == 0) {
      return *reinterpret_cast<const Vector<float, Size>*>(values);
    }
    for (int i = 0; i < Size; ++i) found.values[i] = values[i * piece.step];
    return found;
  }

 private:
  const float* first_;
  float absent_;
};

/// The same where there is no array, at no cost.
struct Ones {
  template <int Size>
  __device__ __forceinline__ Vector<float, Size> at(const Piece<Size>& /*piece*/) const {
    Vector<float, Size> ones;
    for (float& value : ones.values) value = 1;
    return ones;
  }
};

template <class T, int Inputs>
class Share {
 public:
  std::int64_t line;
  std::int64_t first_position;  // of the tile's segment
  bool exists;                  // the last tile may have fewer lines than teams
  bool leads;                   // true for one thread of each line, in all its segments

  __device__ __forceinline__ Share(const Tile<T, Inputs>& tile, const Team& team)
      : line(tile.first_line + team.line()),
        first_position(tile.first_position),
        exists(team.line() < tile.lines),
        leads(team.member() == 0 && first_position == 0),
        tile_(tile),
        member_(team.member()),
        members_(tile.tiling.teams.members()),
        start_(is_columns() ? team.line() : tile.skew + team.line() * tile.length),
        step_bits_(is_columns() ? tile.tiling.teams.line_bits : 0) {}

  /// The average of four of the line's elements: a guess at its mean that one outlier cannot spoil.
  __device__ __forceinline__ float sample() const {
    const auto quarter = [&](int i) {
      return element(min(member_ + i * members_, tile_.length - 1)) / 4;
    };
    return (quarter(0) + quarter(1)) + (quarter(2) + quarter(3));
  }
  __device__ __forceinline__ float element(int position) const {
    return static_cast<float>(tile_.x[tile_.swizzled(place_of(position))]);
  }
  /// Between the positions of a piece's elements.
  __device__ __forceinline__ int step() const { return is_columns() ? members_ : 1; }

  /// Calls visit(piece) in the order of the positions.
  template <class Visit>
  __device__ __forceinline__ void read(const Visit& visit) const {
    sweep<false>(visit);
  }

  /// The same, and what `visit` leaves in piece.x replaces x.
  template <class Visit>
  __device__ __forceinline__ void rewrite(const Visit& visit) const {
    sweep<true>(visit);
  }

 private:
  static constexpr int chunk = chunk_elements<T>;  // a thread takes so many elements at a time

  __device__ __forceinline__ bool is_columns() const { return tile_.tiling.is_columns(); }
  __device__ __forceinline__ int place_of(int position) const {
    return start_ + (position << step_bits_);
  }

  template <bool Writes, class Visit>
  __device__ __forceinline__ void sweep(const Visit& visit) const {
    const int round = members_ * chunk;
    int pieces_end = 0;
    if (Writes ? is_columns() : tile_.tiling.is_read_apart) {
      pieces_end = tile_.length & -round;
#pragma unroll 1
      for (int at = member_; at < pieces_end; at += round) {
        visit_apart<chunk, Writes>(at, visit);
      }
    } else {  // | singly | aligned pieces ... | singly |
      const int head = min(-start_ & (chunk - 1), tile_.length);
      pieces_end = head + ((tile_.length - head) & -chunk);
#pragma unroll 1
      for (int at = member_; at < head; at += members_) visit_apart<1, Writes>(at, visit);
#pragma unroll 1
      for (int at = head + member_ * chunk; at < pieces_end; at += round) {
        visit_together<Writes>(at, visit);
      }
    }
#pragma unroll 1
    for (int at = pieces_end + member_; at < tile_.length; at += members_) {
      visit_apart<1, Writes>(at, visit);
    }
  }

  /// Elements a team apart. Tiles that are read like this have no swizzle.
  template <int Size, bool Writes, class Visit>
  __device__ __forceinline__ void visit_apart(int position, const Visit& visit) const {
    Piece<Size> piece{position, members_};
    const int place = place_of(position);
    const int apart = members_ << step_bits_;
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      piece.x[i] = static_cast<float>(tile_.x[place + i * apart]);
      if constexpr (Inputs == 2) piece.dy[i] = static_cast<float>(tile_.dy[place + i * apart]);
    }
    visit(piece);
    if constexpr (Writes) {
#pragma unroll
      for (int i = 0; i < Size; ++i) tile_.x[place + i * apart] = static_cast<T>(piece.x[i]);
    }
  }

  template <bool Writes, class Visit>
  __device__ __forceinline__ void visit_together(int position, const Visit& visit) const {
    Piece<chunk> piece{position, 1};
    const int place = tile_.swizzled(start_ + position);
    unpack(tile_.x + place, piece.x);
    if constexpr (Inputs == 2) unpack(tile_.dy + place, piece.dy);
    visit(piece);
    if constexpr (Writes) pack(piece.x, tile_.x + place);
  }

  const Tile<T, Inputs>& tile_;
  int member_, members_;
  int start_, step_bits_;  // where the line's elements are
};

}  // namespace warpbook::reduction
