// The twin of kernels/ptx/mma.cuh.
#pragma once

#include <cstdint>

#include "sim/ptx/tensor_core.hpp"

namespace warpbook::sim {
void mma(Format format, float* sums, const std::uint32_t* a, std::uint32_t b0, std::uint32_t b1);
}

namespace warpbook::ptx {

template <class T>
void mma(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
  sim::mma(sim::format_of<T>, sums, a, b0, b1);
}

void load_matrices(std::uint32_t (&words)[4], const void* shared_row);
void load_matrices_transposed(std::uint32_t (&words)[4], const void* shared_row);
void store_matrices(void* shared_row, const std::uint32_t (&words)[4]);
void store_matrices_transposed(void* shared_row, const std::uint32_t (&words)[4]);
float round_to_tf32(float value);

}  // namespace warpbook::ptx
