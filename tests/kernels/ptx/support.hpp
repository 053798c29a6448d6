// The tests here expect the same bits from an instruction and from its CPU twin.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/buffer.hpp"
#include "common/random.hpp"
#include "kernels/main_loop.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/skip.hpp"

namespace warpbook::test {

inline void need_instructions_of(MainLoop loop) {
  const std::string reason = why_unavailable(loop, DataType::fp16);
  if (!reason.empty()) skip_program(reason);
}

template <class T>
std::vector<T> small_integers(int count, Seed seed) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>(random_small_integer(seed, i));
  return values;
}

/// A · Bᵀ for row-major operands of this depth.
template <class T>
std::vector<float> product_of(const std::vector<T>& a, const std::vector<T>& b, std::size_t depth) {
  const std::size_t columns = b.size() / depth;
  std::vector<float> product(a.size() / depth * columns);
  for (std::size_t i = 0; i < product.size(); ++i) {
    for (std::size_t k = 0; k < depth; ++k) {
      product[i] += float(a[i / columns * depth + k]) * float(b[i % columns * depth + k]);
    }
  }
  return product;
}

/// Four matrices of 8 × 8, numbered along their rows or, if transposed, down their columns.
inline std::vector<std::uint16_t> numbered_matrices(bool is_transposed) {
  std::vector<std::uint16_t> values(4 * 64);
  for (int i = 0; i < 4 * 64; ++i) {
    values[i] = is_transposed ? i / 64 * 64 + i % 8 * 8 + i / 8 % 8 : i;
  }
  return values;
}

template <class T>
std::vector<T> after_kernel(const DeviceBuffer<T>& buffer) {
  CUDA_CHECK(cudaGetLastError());
  return buffer.download();
}

inline constexpr float tf32_place = 1.0F / 1024;  // the last place of numbers from 1 to 2

}  // namespace warpbook::test
