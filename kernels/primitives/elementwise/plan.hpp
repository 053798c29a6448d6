// How the element-wise skeleton shares out its work. All of this is decided on the host.
#pragma once

#include <cstdint>
#include <vector>

#include "common/extents.hpp"
#include "kernels/divisor.cuh"

namespace warpbook::elementwise {

inline constexpr int block_threads = 256;
/// With a broadcast operand a thread takes several chunks, and starts so many loads before it waits
/// for the first. Without, it takes one chunk: memory is then swept in order, which is faster.
inline constexpr int loads_in_flight = 4;

/// A stretch of the output that is short enough for a kernel to index in 32 bits.
struct Piece {
  Extents extents;
  Extents corner;      // the coordinates of its first element in the whole
  std::int64_t first;  // and that element's index
};

/// An empty tensor has no pieces, and nearly every other has one.
std::vector<Piece> cut_into_pieces(const Extents& whole, std::int64_t longest = largest_extent);

/// Finds the element of a broadcast operand that belongs to an element of a piece. Each run of axes
/// that the operand really has adds a term: index / inner % extent · stride.
struct IndexMap {
  static constexpr int most_terms = 4;  // enough for any eight axes
  struct Term {
    Divisor inner{1}, extent{1};
    int stride = 0;
  };
  Term terms[most_terms];  // the innermost first
  int term_count = 0;
  std::int64_t first = 0;  // the offset that belongs to the piece's first element
};

/// `operand` is lined up with the piece's last axes, as in NumPy.
IndexMap index_map(const Piece& piece, const Extents& operand);

/// A thread takes several chunks, `step` chunks apart. With 3 steps of 4:
///
///   chunk    0 1 2 3 4 5 6 7 8 9 10 11 12 13 …
///   thread   0 1 2 3 0 1 2 3 0 1  2  3  4  5 …
///
/// Broadcast operands repeat themselves, and the step is chosen so that a thread meets the same
/// values each time, for as long as it stays in one `segment`. It keeps them in registers.
struct Walk {
  int first;  // an element's index
  int chunks, threads, steps;
  Divisor step;
  Divisor segment;  // in elements
};

/// Whole chunks as far as they go, then single elements.
struct Plan {
  Walk chunks, elements;
};

/// `repeated` has the extents of the broadcast operands. A width of 0 rules chunks out.
Plan plan_for(const Piece& piece, const std::vector<Extents>& repeated, int width);

}  // namespace warpbook::elementwise
