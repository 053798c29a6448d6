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

/// Reads rows of the matrix that a descriptor points at, which come in groups of eight. Swizzled
/// rows are 128 bytes apart. Others are 16, and have their second chunk somewhere else.
template <int Rows>
OperandRows<Rows> read_rows(Format format, std::uint64_t descriptor, int first_row) {
  if (descriptor >> 62 > 1)
    fault(cudaErrorNotSupported, "of wgmma's swizzles, only that of 128 bytes is simulated");
  const bool is_swizzled = descriptor >> 62 == 1;

  OperandRows<Rows> rows;
  for (int row = 0; row < Rows; ++row) {
    const std::uint32_t group =
        field(descriptor, 0) + (first_row + row) / 8 * field(descriptor, 32);
    for (int chunk = 0; chunk < 2; ++chunk) {
      const std::uint32_t address =
          is_swizzled ? swizzle(group + row % 8 * 128 + chunk * chunk_bytes)
                      : group + row % 8 * chunk_bytes + chunk * field(descriptor, 16);
      const std::byte* const source = shared_bytes_at(address, chunk_bytes, chunk_bytes);
      notify(&Observer::accessed, source, chunk_bytes, Use::read, Issuer::unit);
      std::uint32_t words[4];
      std::memcpy(words, source, sizeof words);
      for (int word = 0; word < 4; ++word) rows.set(format, row, 4 * chunk + word, words[word]);
    }
  }
  return rows;
}

/// The same for a swizzled matrix of halves, each of whose 128-byte rows is one place in the depth.
OperandRows<16> read_columns(Format format, std::uint64_t descriptor, int first_row) {
  OperandRows<16> rows;
  for (int row = 0; row < 16; ++row) {
    for (int word = 0; word < words_of_depth; ++word) {
      std::uint16_t pair[2];
      for (int depth = 2 * word; depth < 2 * word + 2; ++depth) {
        const std::uint32_t address = field(descriptor, 0) + depth / 8 * field(descriptor, 32) +
                                      depth % 8 * 128 + (first_row + row) * 2;
        const std::byte* const source = shared_bytes_at(swizzle(address), 2, 2);
        if (row % 8 == 0) notify(&Observer::accessed, source, chunk_bytes, Use::read, Issuer::unit);
        std::memcpy(&pair[depth % 2], source, 2);
      }
      rows.set(format, row, word, std::bit_cast<std::uint32_t>(pair));
    }
  }
  return rows;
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
    } else if (product.transposes_a) {
      a = read_columns(product.format, product.a, first_row);
    } else {
      a = read_rows<16>(product.format, product.a, first_row);
    }
    for (int fragment = 0; fragment < product.fragments; ++fragment) {
      std::array<float*, warpSize> sums{};
      for (int lane = 0; lane < warpSize; ++lane) {
        sums[lane] = (*lanes[lane])[i].sums[fragment];
        if (!product.accumulate) std::fill_n(sums[lane], 4, 0.0F);
      }
      multiply_add(a, read_rows<8>(product.format, product.b, 8 * fragment), sums);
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
