#include "sim/ptx/mma.hpp"

#include <algorithm>

#include "sim/api/shared.hpp"
#include "sim/api/warp.hpp"
#include "sim/device/shared_memory.hpp"
#include "sim/ptx/common.hpp"

namespace warpbook::sim {
namespace {

template <class Operands>
void require_whole_warp(const std::array<Operands*, warpSize>& lanes) {
  if (std::find(lanes.begin(), lanes.end(), nullptr) == lanes.end()) return;
  fault(cudaErrorIllegalInstruction, "a matrix instruction needs all 32 lanes of the warp");
}

struct MmaOperands {
  Format format;
  float* sums;
  const std::uint32_t* a;
  std::uint32_t b[2];
};

void multiply_fragments(const std::array<MmaOperands*, warpSize>& lanes) {
  require_architecture("mma.sync", 80);
  require_whole_warp(lanes);
  OperandRows<16> a;
  OperandRows<8> b;
  std::array<float*, warpSize> sums{};
  for (int lane = 0; lane < warpSize; ++lane) {
    const MmaOperands& held = *lanes[lane];
    a.set_lane(held.format, lane, held.a);
    b.set_lane(held.format, lane, held.b);
    sums[lane] = held.sums;
  }
  multiply_add(a, b, sums);
}

struct MatrixMove {
  std::uint32_t* words;
  std::byte* row;
  Use use;  // of the row
  bool transposed;
};

void move_rows(const std::array<MatrixMove*, warpSize>& lanes) {
  require_whole_warp(lanes);
  for (int lane = 0; lane < warpSize; ++lane) {
    const MatrixMove& move = *lanes[lane];
    for (int held = 0; held < 8; ++held) {  // two halves of each of four matrices
      int row = lane / 4;
      int column = lane % 4 * 2 + held % 2;
      if (move.transposed) std::swap(row, column);
      std::byte* const in_row = lanes[held / 2 * 8 + row]->row + 2 * column;
      std::byte* const in_lane = reinterpret_cast<std::byte*>(move.words) + 2 * held;
      std::memcpy(move.use == Use::read ? in_lane : in_row,
                  move.use == Use::read ? in_row : in_lane, 2);
    }
  }
}

void move_matrices(const std::uint32_t* words, const void* shared_row, Use use, bool transposed) {
  if (use == Use::write) require_architecture("stmatrix", 90);
  MatrixMove mine{const_cast<std::uint32_t*>(words),
                  shared_bytes_at(__cvta_generic_to_shared(shared_row), 16, 16), use, transposed};
  notify(&Observer::accessed, shared_row, 16, use, Issuer::lane);
  warp_collective<move_rows>(all_lanes, mine);
}

}  // namespace

void multiply_add(const OperandRows<16>& a, const OperandRows<8>& b,
                  const std::array<float*, warpSize>& sums) {
  for (int row = 0; row < 8; ++row) {
    float upper[8]{};
    float lower[8]{};
    for (int k = 0; k < 2 * words_of_depth; ++k) {
#pragma GCC unroll 8
      for (int column = 0; column < 8; ++column) {
        upper[column] += a.values[k][row] * b.values[k][column];
        lower[column] += a.values[k][row + 8] * b.values[k][column];
      }
    }
    for (int column = 0; column < 8; ++column) {
      float* lane_sums = sums[4 * row + column / 2];
      lane_sums[column % 2] += upper[column];
      lane_sums[2 + column % 2] += lower[column];
    }
  }
}

void mma(Format format, float* sums, const std::uint32_t* a, std::uint32_t b0, std::uint32_t b1) {
  MmaOperands mine{format, sums, a, {b0, b1}};
  warp_collective<multiply_fragments>(all_lanes, mine);
}

}  // namespace warpbook::sim

namespace warpbook::ptx {

void load_matrices(std::uint32_t (&words)[4], const void* shared_row) {
  sim::move_matrices(words, shared_row, sim::Use::read, /*transposed=*/false);
}

void load_matrices_transposed(std::uint32_t (&words)[4], const void* shared_row) {
  sim::move_matrices(words, shared_row, sim::Use::read, /*transposed=*/true);
}

void store_matrices(void* shared_row, const std::uint32_t (&words)[4]) {
  sim::move_matrices(words, shared_row, sim::Use::write, /*transposed=*/false);
}

void store_matrices_transposed(void* shared_row, const std::uint32_t (&words)[4]) {
  sim::move_matrices(words, shared_row, sim::Use::write, /*transposed=*/true);
}

float round_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  constexpr std::uint32_t half_a_place = (sim::tf32_dropped_bits + 1) / 2;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + half_a_place) &
                              ~sim::tf32_dropped_bits);
}

}  // namespace warpbook::ptx
