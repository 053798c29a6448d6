#include "kernels/primitives/elementwise/plan.hpp"

#include <algorithm>
#include <numeric>

#include "common/arithmetic.hpp"

namespace warpbook::elementwise {
namespace {

/// Halves the outermost axis that can be halved, which leaves each half in one stretch of memory.
void cut(const Piece& piece, std::int64_t longest, std::vector<Piece>& pieces) {
  const std::int64_t count = element_count(piece.extents);
  if (count <= longest) {
    if (count > 0) pieces.push_back(piece);
    return;
  }
  constexpr int keeps_alignment = 8;  // elements in the longest chunk
  std::size_t axis = 0;
  while (piece.extents[axis] == 1) ++axis;
  const std::int64_t extent = piece.extents[axis];
  const std::int64_t half = round_up(extent / 2, extent > keeps_alignment ? keeps_alignment : 1);
  Piece front = piece;
  Piece back = piece;
  front.extents[axis] = half;
  back.extents[axis] -= half;
  back.corner[axis] += half;
  back.first += count / extent * half;
  cut(front, longest, pieces);
  cut(back, longest, pieces);
}

/// Axes are counted from the last here, since that is where shapes are lined up.
std::int64_t from_last(const Extents& extents, std::size_t axis) {
  return axis < extents.size() ? extents[extents.size() - 1 - axis] : 1;
}

/// Within each `segment` elements, all broadcast operands repeat themselves after `period`.
struct Repetition {
  std::int64_t period, segment;
};

/// One for each run of axes that none of the operands has, the innermost first.
std::vector<Repetition> repetitions(const Piece& piece, const std::vector<Extents>& repeated) {
  std::vector<Repetition> found;
  std::int64_t inner = 1;
  for (std::size_t axis = 0; axis < piece.extents.size(); ++axis) {
    const std::int64_t outer = inner * from_last(piece.extents, axis);
    const auto lacks_axis = [&](const Extents& operand) { return from_last(operand, axis) == 1; };
    if (std::ranges::all_of(repeated, lacks_axis)) {
      if (found.empty() || found.back().segment != inner) found.push_back({inner, inner});
      found.back().segment = outer;
    }
    inner = outer;
  }
  return found;
}

Walk walk_of(int first, int chunks, int step, int steps, int segment) {
  const int rows = ceil_div(chunks, step);
  steps = std::clamp(rows, 1, steps);
  return {first, chunks, ceil_div(rows, steps) * step, steps, Divisor(step), Divisor(segment)};
}

Walk walk_in_chunks(const Piece& piece, const std::vector<Extents>& repeated, int width) {
  const int chunks = element_count(piece.extents) / width;
  if (repeated.empty()) return walk_of(0, chunks, block_threads, 1, 1);

  constexpr int least_step = 32;        // a warp's chunks should be neighbours
  constexpr int sector_chunks = 2;      // and no two warps should write the same 32 bytes
  constexpr int enough_repeats = 64;    // more would save next to nothing
  constexpr int many_chunks = 1 << 21;  // with so many, half the threads still fill any GPU
  std::int64_t best_step = least_step;
  std::int64_t best_segment = 1;
  std::int64_t most_repeats = 1;
  for (const auto [period, segment] : repetitions(piece, repeated)) {
    const std::int64_t period_chunks = std::lcm(period, sector_chunks * width) / width;
    const std::int64_t step = round_up<std::int64_t>(least_step, period_chunks);
    const std::int64_t repeats = std::min<std::int64_t>(segment / (step * width), enough_repeats);
    if (repeats <= most_repeats) continue;
    best_step = step;
    best_segment = segment;
    most_repeats = repeats;
  }
  const int rounds = chunks >= many_chunks && most_repeats > loads_in_flight ? 2 : 1;
  return walk_of(0, chunks, best_step, rounds * loads_in_flight, best_segment);
}

}  // namespace

std::vector<Piece> cut_into_pieces(const Extents& whole, std::int64_t longest) {
  std::vector<Piece> pieces;
  cut({whole, Extents(whole.size(), 0), 0}, longest, pieces);
  return pieces;
}

IndexMap index_map(const Piece& piece, const Extents& operand) {
  IndexMap map;
  std::int64_t inner = 1;   // elements of the piece, within the axis
  std::int64_t stride = 1;  // and of the operand
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    const std::int64_t extent = from_last(piece.extents, axis);
    const bool has_axis = from_last(operand, axis) > 1;
    if (has_axis) map.first += from_last(piece.corner, axis) * stride;
    if (has_axis && extent > 1) {
      IndexMap::Term& last = map.terms[std::max(map.term_count - 1, 0)];
      if (map.term_count > 0 && last.inner.value() * last.extent.value() == inner) {
        last.extent = Divisor(last.extent.value() * extent);
      } else if (map.term_count < IndexMap::most_terms) {
        map.terms[map.term_count++] = {Divisor(inner), Divisor(extent), static_cast<int>(stride)};
      } else {
        throw BadInput("the axes of " + describe(operand) + " alternate too often with size 1");
      }
    }
    inner *= extent;
    stride *= from_last(operand, axis);
  }
  if (map.term_count == 0) map.terms[map.term_count++].inner = Divisor(largest_extent);
  return map;
}

Plan plan_for(const Piece& piece, const std::vector<Extents>& repeated, int width) {
  const Walk chunks = width > 0 ? walk_in_chunks(piece, repeated, width) : walk_of(0, 0, 1, 1, 1);
  const int done = chunks.chunks * width;
  const int left = element_count(piece.extents) - done;
  return {chunks, walk_of(done, left, std::clamp(left, 1, block_threads), loads_in_flight, 1)};
}

}  // namespace warpbook::elementwise
