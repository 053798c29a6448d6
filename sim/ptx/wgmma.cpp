#include "sim/ptx/wgmma.hpp"

#include <algorithm>

#include "sim/api/warp.hpp"
#include "sim/device/shared_memory.hpp"
#include "sim/ptx/common.hpp"

namespace warpbook::sim {
namespace {

using Products = CommitGroups<Wgmma>;

constexpr std::uint32_t chunk_bytes = 16;

/// In bytes. A descriptor's fields are 14 bits wide, and count chunks.
std::uint32_t field(std::uint64_t descriptor, int first_bit) {
  return (descriptor >> first_bit & 0x3FFF) * chunk_bytes;
}

bool is_swizzled(std::uint64_t descriptor) {
  if (descriptor >> 62 > 1)
    fault(cudaErrorNotSupported, "of wgmma's swizzles, only that of 128 bytes is simulated");
  return descriptor >> 62 == 1;
}

void read_chunk(void* target, std::uint32_t address) {
  const std::byte* const source = shared_bytes_at(address, chunk_bytes, chunk_bytes);
  notify(&Observer::accessed, source, chunk_bytes, Use::read, Issuer::unit);
  std::memcpy(target, source, chunk_bytes);
}

/// Reads rows of the matrix that a descriptor points at, which come in groups of eight. Swizzled
/// rows are 128 bytes apart. Others are 16, and have their second chunk somewhere else.
template <int Rows>
OperandRows<Rows> read_rows(Format format, std::uint64_t descriptor, int first_row) {
  const bool swizzled = is_swizzled(descriptor);
  OperandRows<Rows> rows;
  for (int row = 0; row < Rows; ++row) {
    const std::uint32_t group =
        field(descriptor, 0) + (first_row + row) / 8 * field(descriptor, 32);
    for (int chunk = 0; chunk < 2; ++chunk) {
      const std::uint32_t address =
          swizzled ? swizzle(group + row % 8 * 128 + chunk * chunk_bytes)
                   : group + row % 8 * chunk_bytes + chunk * field(descriptor, 16);
      std::uint32_t words[4];
      read_chunk(words, address);
      for (int word = 0; word < 4; ++word) rows.set(format, row, 4 * chunk + word, words[word]);
    }
  }
  return rows;
}

/// The same for a transposed matrix of halves, whose chunks are 8 rows at one place in the depth.
/// Swizzled, 64 rows lie side by side. Otherwise 8 do, and the two distances swap their meanings.
template <int Rows>
OperandRows<Rows> read_columns(Format format, std::uint64_t descriptor, int first_row) {
  const bool swizzled = is_swizzled(descriptor);
  const std::uint32_t start = field(descriptor, 0);
  const std::uint32_t leading = field(descriptor, 16);
  const std::uint32_t stride = field(descriptor, 32);

  OperandRows<Rows> rows;
  for (int eight = 0; eight < Rows; eight += 8) {
    const int row = first_row + eight;
    std::uint16_t halves[2 * words_of_depth][8];
    for (int depth = 0; depth < 2 * words_of_depth; ++depth) {
      read_chunk(halves[depth], swizzled ? swizzle(start + row / 64 * leading + row % 64 * 2 +
                                                   depth / 8 * stride + depth % 8 * 128)
                                         : start + row / 8 * stride + depth / 8 * leading +
                                               depth % 8 * chunk_bytes);
    }
    for (int i = 0; i < 8; ++i) {
      for (int word = 0; word < words_of_depth; ++word) {
        rows.set(format, eight + i, word,
                 halves[2 * word][i] | std::uint32_t{halves[2 * word + 1][i]} << 16);
      }
    }
  }
  return rows;
}

template <int Rows>
OperandRows<Rows> read_operand(Format format, std::uint64_t descriptor, bool is_transposed,
                               int first_row) {
  return is_transposed ? read_columns<Rows>(format, descriptor, first_row)
                       : read_rows<Rows>(format, descriptor, first_row);
}

/// Each warp of the warpgroup computes its own 16 rows.
void run_products(const std::array<std::vector<Wgmma>*, warpSize>& lanes) {
  for (const std::vector<Wgmma>* lane : lanes) {
    if (!lane || lane->size() != lanes[0]->size()) {
      fault(cudaErrorIllegalInstruction, "all lanes of a warp must start the same wgmmas");
    }
  }
  const int first_row = thread_rank() / warpSize % 4 * 16;
  for (std::size_t i = 0; i < lanes[0]->size(); ++i) {
    const Wgmma& product = (*lanes[0])[i];
    OperandRows<16> a;
    if (product.a_registers) {
      for (int lane = 0; lane < warpSize; ++lane) {
        a.set_lane(product.format, lane, (*lanes[lane])[i].a_registers);
      }
    } else {
      a = read_operand<16>(product.format, product.a, product.transposes_a, first_row);
    }
    for (int fragment = 0; fragment < product.fragments; ++fragment) {
      std::array<float*, warpSize> sums{};
      for (int lane = 0; lane < warpSize; ++lane) {
        sums[lane] = (*lanes[lane])[i].sums[fragment];
        if (!product.accumulate) std::fill_n(sums[lane], 4, 0.0F);
      }
      multiply_add(
          a, read_operand<8>(product.format, product.b, product.transposes_b, 8 * fragment), sums);
    }
  }
}

}  // namespace

void start_wgmma(const Wgmma& product) {
  Products::of_this_thread().add(product);
}

void run_wgmmas(int pending) {
  std::vector<Wgmma> due = Products::of_this_thread().take_all_but(pending);
  warp_collective<run_products>(all_lanes, due);
}

}  // namespace warpbook::sim

void warpbook::ptx::wgmma_begin() {
  sim::require_architecture("wgmma", 90);
}

void warpbook::ptx::wgmma_commit() {
  sim::Products::of_this_thread().commit();
}
