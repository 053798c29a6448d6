// How the wgmma kernel numbers its work. dx is cut into cells of stride × stride pixels, and each
// phase has the same place in every cell. So every phase is a product with a row for each cell:
//
//   a b │ a b │ a b       3 × 3 at stride 2, with padding 1
//   c d │ c d │ c d
//   ────┼─────┼────       phase   a   b   c   d
//   a b │ a b │ a b       taps    1   2   2   4
#pragma once

#include "kernels/gemm/tiles.hpp"

namespace warpbook::dgrad {

inline constexpr int most_places = 16;

struct Cell {
  int image, row, col;
};

struct Cells {
  int count;
  Divisor down, across;  // in one image
  HeightWidth image, stride;
  /// Those of the phases come first, the deepest leading. No tap reaches the others.
  HeightWidth places[most_places]{};
  int phases = 0;

  __host__ __device__ int places_in_cell() const { return stride.h * stride.w; }

  __device__ Cell at(int index) const {
    const auto [line, col] = across.divide(index);
    const auto [image_index, row] = down.divide(line);
    return {image_index, row, col};
  }

  /// Counted through the whole batch; negative if the cell or that part of it lies outside dx.
  __device__ int pixel_at(int index, int place) const {
    const Cell cell = at(index);
    const int row = cell.row * stride.h + places[place].h;
    const int col = cell.col * stride.w + places[place].w;
    if (index >= count || row >= image.h || col >= image.w) return -1;
    return (cell.image * image.h + row) * image.w + col;
  }
};

// A tile's `batch` holds both of these.
__device__ inline int group_of(const TileCorner& tile) {
  return static_cast<unsigned>(tile.batch) / most_places;
}
__device__ inline int phase_of(const TileCorner& tile) {
  return static_cast<unsigned>(tile.batch) % most_places;
}

/// The scheduler. Phases differ in depth, so a block takes all the phases of one tile in a row,
/// which also finds their dy in the cache. The last tiles are too few for that to keep every block
/// busy. Their phases are dealt out, the deepest first. Only the first blocks get one of the last
/// wave, so the first wave goes backwards, which spares those blocks its deepest.
class PhaseGrid {
 public:
  PhaseGrid(const TileGrid& tiles, int phases, int blocks)
      : tiles_(tiles),
        count_(tiles.count() * phases),
        whole_(tiles.count() / blocks * blocks),
        phases_(phases),
        blocks_(blocks),
        last_tiles_(std::max(1, tiles.count() - whole_)) {}

  __host__ __device__ int count() const { return count_; }

  __device__ TileCorner corner(int index) const {
    if (phases_.value() == 1) return corner(index, 0);
    const int blocks = blocks_.value();
    const auto [wave, block] = blocks_.divide(index);
    const int among_last = index - whole_ * phases_.value();
    if (among_last < 0) {
      const auto [round, phase] = phases_.divide(wave);
      return corner(round * blocks + block, phase);
    }
    const bool goes_back = among_last < blocks && index - block + blocks <= count_;
    const auto [phase, tile] = last_tiles_.divide(goes_back ? blocks - 1 - block : among_last);
    return corner(whole_ + tile, phase);
  }

 private:
  __device__ TileCorner corner(int tile, int phase) const {
    const auto [group, row, column] = tiles_.corner(tile);
    return {group * most_places + phase, row, column};
  }

  TileGrid tiles_;
  int count_;
  int whole_;  // the tiles that a block takes with all their phases
  Divisor phases_, blocks_, last_tiles_;
};

}  // namespace warpbook::dgrad
