// Seen from the axis, the whole is a matrix and each part is some of its columns:
//
//   part 0   a a a     part 1   b b     whole   a a a b b
//            a a a              b b             a a a b b
#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "kernels/primitives/elementwise/skeleton.cuh"
#include "kernels/primitives/rearrange.hpp"

namespace warpbook {
namespace {

using namespace elementwise;

/// One launch copies so many parts. Each costs every chunk a few instructions.
constexpr int most_parts = 4;

/// Some columns of a matrix, which lie in one array or several, as an operand or an output. Bits is
/// an unsigned integer.
template <class Bits>
struct Columns {
  using Value = Bits;
  static constexpr int width = chunk_elements<Bits>;
  struct Part {
    Bits* data;
    std::int64_t pitch, first_col;
  };
  Part parts[most_parts];
  int part_count = 0;
  Divisor count{1};
  bool is_aligned = true;

  Columns on(const Piece& piece) const {
    const std::int64_t cols = piece.extents[1];
    Columns within{{}, 0, Divisor(cols)};
    for (const auto& [data, pitch, first_col] : std::span(parts, part_count)) {
      const std::int64_t skipped = std::max<std::int64_t>(piece.corner[1] - first_col, 0);
      const std::int64_t first = first_col + skipped - piece.corner[1];
      if (skipped >= pitch || first >= cols) continue;
      Bits* const corner = data + piece.corner[0] * pitch + skipped;
      within.parts[within.part_count++] = {corner, pitch, first};
      within.is_aligned &= is_chunk_aligned(corner) && first % width == 0 &&
                           (piece.extents[0] == 1 || (cols % width == 0 && pitch % width == 0));
    }
    return within;
  }
  bool takes_chunks() const { return is_aligned; }

  template <int Width>
  __device__ __forceinline__ Vector<Bits, Width>& at(unsigned index) const {
    const auto [row, col] = count.divide(index);
    Bits* element = nullptr;
#pragma unroll
    for (int i = 0; i < most_parts; ++i) {
      const int in_part = col - static_cast<int>(parts[i].first_col);
      if (i > 0 && (i >= part_count || in_part < 0)) break;
      element = parts[i].data + row * parts[i].pitch + in_part;
    }
    return *reinterpret_cast<Vector<Bits, Width>*>(element);
  }

  template <int Width>
  __device__ __forceinline__ void store(unsigned index, const Bits (&values)[Width]) const {
    Vector<Bits, Width> chunk;
#pragma unroll
    for (int i = 0; i < Width; ++i) chunk.values[i] = values[i];
    at<Width>(index) = chunk;
  }

  template <int Width, int Slots>
  struct Reader : ChunkQueue<Vector<Bits, Width>, Slots> {
    const Columns& operand;

    __device__ explicit Reader(const Columns& source)
        : ChunkQueue<Vector<Bits, Width>, Slots>{}, operand(source) {}
    __device__ __forceinline__ void load(int slot, unsigned index, bool is_present) {
      if (is_present) this->chunks[slot] = operand.at<Width>(index);
    }
    __device__ __forceinline__ Bits operator[](int i) const { return this->chunks[0].values[i]; }
  };
};

template <class Bits, class Pointer>
void copy_parts(const ConcatProblem& problem, const std::vector<Pointer>& parts, const void* whole,
                bool into_whole, cudaStream_t stream) {
  const auto bits = [](const void* array) { return static_cast<Bits*>(const_cast<void*>(array)); };
  const AxisView view = around_axis(concatenated_extents(problem), problem.axis);
  if (parts.size() != problem.parts.size()) {
    throw BadInput(std::to_string(parts.size()) + " arrays were given for " +
                   std::to_string(problem.parts.size()) + " parts");
  }
  if (view.outer == 0) return;
  std::int64_t copied_cols = 0;
  for (std::size_t i = 0; i < parts.size();) {
    Columns<Bits> apart{};
    std::int64_t cols = 0;
    for (; i < parts.size() && apart.part_count < most_parts; ++i) {
      const std::int64_t part_cols = element_count(problem.parts[i]) / view.outer;
      if (part_cols == 0) continue;
      require_array(parts[i], "a part");
      apart.parts[apart.part_count++] = {bits(parts[i]), part_cols, cols};
      cols += part_cols;
    }
    if (cols == 0) return;
    require_array(whole, "the whole");
    const Columns<Bits> together{{{bits(whole) + copied_cols, view.length * view.inner, 0}}, 1};
    apply(Unchanged{}, {view.outer, cols}, stream, into_whole ? together : apart,
          into_whole ? apart : together);
    copied_cols += cols;
  }
}

}  // namespace

Extents concatenated_extents(const ConcatProblem& problem) {
  if (problem.parts.empty()) throw BadInput("there are no parts to concatenate");
  const Extents& first = problem.parts.front();
  const int axis = checked_axis(first, problem.axis);
  Extents whole = first;
  whole[axis] = 0;
  for (const Extents& part : problem.parts) {
    element_count(part);
    Extents alike = first;
    if (part.size() == first.size()) alike[axis] = part[axis];
    if (part != alike) {
      throw BadInput(describe(first) + " and " + describe(part) + " differ outside axis " +
                     std::to_string(axis));
    }
    whole[axis] += part[axis];
    element_count(whole);
  }
  return whole;
}

void concatenate(const ConcatProblem& problem, const std::vector<const void*>& parts, void* whole,
                 cudaStream_t stream) {
  if (element_bytes(problem.type) == 2) {
    copy_parts<std::uint16_t>(problem, parts, whole, /*into_whole=*/true, stream);
  } else {
    copy_parts<std::uint32_t>(problem, parts, whole, /*into_whole=*/true, stream);
  }
}

void split(const ConcatProblem& problem, const void* whole, const std::vector<void*>& parts,
           cudaStream_t stream) {
  if (element_bytes(problem.type) == 2) {
    copy_parts<std::uint16_t>(problem, parts, whole, /*into_whole=*/false, stream);
  } else {
    copy_parts<std::uint32_t>(problem, parts, whole, /*into_whole=*/false, stream);
  }
}

}  // namespace warpbook
