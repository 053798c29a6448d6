// The twin of kernels/ptx/wgmma.cuh. A product runs as late as it may: at the wait.
#pragma once

#include <cstdint>

#include "sim/ptx/tensor_core.hpp"

namespace warpbook::sim {

struct Wgmma {
  Format format;
  float (*sums)[4];
  int fragments;
  std::uint64_t a, b;
  bool accumulate;
  const std::uint32_t* a_registers = nullptr;  // in place of the descriptor
  bool transposes_a = false, transposes_b = false;
};

void start_wgmma(const Wgmma& product);
void run_wgmmas(int pending);

}  // namespace warpbook::sim

namespace warpbook::ptx {

template <class T, int Fragments, bool TransposesA = false, bool TransposesB = false>
void wgmma(float (&sums)[Fragments][4], std::uint64_t a, std::uint64_t b, bool accumulate) {
  static_assert(sizeof(T) == 2 || !(TransposesA || TransposesB));
  sim::start_wgmma(
      {sim::format_of<T>, sums, Fragments, a, b, accumulate, nullptr, TransposesA, TransposesB});
}

template <int Fragments>
void wgmma_tf32(float (&sums)[Fragments][4], const std::uint32_t (&a)[4], std::uint64_t b,
                bool accumulate) {
  sim::start_wgmma({sim::Format::tf32, sums, Fragments, 0, b, accumulate, a});
}

template <class T, int Fragments>
void wgmma_from_registers(float (&sums)[Fragments][4], const std::uint32_t (&a)[4], std::uint64_t b,
                          bool accumulate) {
  sim::start_wgmma({sim::format_of<T>, sums, Fragments, 0, b, accumulate, a, false, true});
}

void wgmma_begin();
void wgmma_commit();

template <int Pending>
void wgmma_wait() {
  sim::run_wgmmas(Pending);
}

// These are about registers, which a fiber has no shortage of.
inline void wgmma_hand_over(std::uint32_t (&/*a*/)[4]) {}
template <int Fragments>
void wgmma_receive(float (&/*sums*/)[Fragments][4]) {}
template <int Registers>
void give_up_registers() {}
template <int Registers>
void take_registers() {}

}  // namespace warpbook::ptx
