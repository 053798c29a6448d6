// wgmma (sm_90a): a warpgroup of four warps multiplies 64 rows of A by up to 256 columns of B, over
// 32 bytes of depth, straight from shared memory and in the background.
//
// Warp w holds rows 16·w to 16·w + 15, and sums[j] is columns 8·j to 8·j + 7, laid out as for mma.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "kernels/ptx/shared_address.cuh"

#ifdef WARPBOOK_SIM
#include "sim/ptx/wgmma.hpp"
#else

namespace warpbook::ptx {

// The instruction names every register, so these macros spell out the lists.
// clang-format off
#define WARPBOOK_4(j) "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])
#define WARPBOOK_16(j) WARPBOOK_4(j), WARPBOOK_4(j + 1), WARPBOOK_4(j + 2), WARPBOOK_4(j + 3)
#define WARPBOOK_32(j) WARPBOOK_16(j), WARPBOOK_16(j + 4)
#define WARPBOOK_64(j) WARPBOOK_32(j), WARPBOOK_32(j + 8)
#define WARPBOOK_TEN(tens) "%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4," \
                           "%" #tens "5,%" #tens "6,%" #tens "7,%" #tens "8,%" #tens "9,"
#define WARPBOOK_THIRTY WARPBOOK_TEN() WARPBOOK_TEN(1) WARPBOOK_TEN(2)
#define WARPBOOK_FIFTY WARPBOOK_THIRTY WARPBOOK_TEN(3) WARPBOOK_TEN(4)
#define WARPBOOK_SIXTY WARPBOOK_FIFTY WARPBOOK_TEN(5)
#define WARPBOOK_HUNDRED WARPBOOK_SIXTY WARPBOOK_TEN(6) WARPBOOK_TEN(7) WARPBOOK_TEN(8) WARPBOOK_TEN(9)

#define WARPBOOK_WGMMA_AS(depth_and_types, transposes, columns, registers, descriptors, flag, ...) \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, " flag ", 0;\n"                              \
               "  wgmma.mma_async.sync.aligned.m64n" #columns depth_and_types                     \
               " {" registers "}, " descriptors ", keep, 1, 1" transposes "; }"                   \
               : __VA_ARGS__ : "l"(a), "l"(b), "r"(int{accumulate}))
#define WARPBOOK_WGMMA_16(depth_and_types, ...) \
  { if constexpr (TransposesA && TransposesB) WARPBOOK_WGMMA_AS(depth_and_types, ", 1, 1", __VA_ARGS__); \
    else if constexpr (TransposesA) WARPBOOK_WGMMA_AS(depth_and_types, ", 1, 0", __VA_ARGS__); \
    else if constexpr (TransposesB) WARPBOOK_WGMMA_AS(depth_and_types, ", 0, 1", __VA_ARGS__); \
    else WARPBOOK_WGMMA_AS(depth_and_types, ", 0, 0", __VA_ARGS__); }
#define WARPBOOK_WGMMA(...)                                                                       \
  if constexpr (std::is_same_v<T, half>) WARPBOOK_WGMMA_16("k16.f32.f16.f16", __VA_ARGS__) \
  if constexpr (std::is_same_v<T, nv_bfloat16>) WARPBOOK_WGMMA_16("k16.f32.bf16.bf16", __VA_ARGS__) \
  if constexpr (std::is_same_v<T, float>) WARPBOOK_WGMMA_AS("k8.f32.tf32.tf32", "", __VA_ARGS__)

/// Starts sums = A · Bᵀ, or += if `accumulate`. `a` and `b` are matrix descriptors.
/// In 16 bits either may be transposed: a row in shared memory is then 64 of its rows at one depth.
template <class T, int Fragments, bool TransposesA = false, bool TransposesB = false>
__device__ __forceinline__ void wgmma(float (&sums)[Fragments][4], std::uint64_t a, std::uint64_t b,
                                      bool accumulate) {
  static_assert(sizeof(T) == 2 || !(TransposesA || TransposesB));
  constexpr int columns = 8 * Fragments;
  if constexpr (columns == 64) {
    WARPBOOK_WGMMA(64, WARPBOOK_THIRTY "%30,%31", "%32, %33", "%34", WARPBOOK_32(0));
  } else if constexpr (columns == 104) {
    WARPBOOK_WGMMA(104, WARPBOOK_FIFTY "%50,%51", "%52, %53", "%54",
                   WARPBOOK_32(0), WARPBOOK_16(8), WARPBOOK_4(12));
  } else if constexpr (columns == 128) {
    WARPBOOK_WGMMA(128, WARPBOOK_SIXTY "%60,%61,%62,%63", "%64, %65", "%66", WARPBOOK_64(0));
  } else if constexpr (columns == 160) {
    WARPBOOK_WGMMA(160, WARPBOOK_SIXTY WARPBOOK_TEN(6) "%70,%71,%72,%73,%74,%75,%76,%77,%78,%79",
                   "%80, %81", "%82", WARPBOOK_64(0), WARPBOOK_16(16));
  } else if constexpr (columns == 192) {
    WARPBOOK_WGMMA(192, WARPBOOK_SIXTY WARPBOOK_TEN(6) WARPBOOK_TEN(7) WARPBOOK_TEN(8)
                   "%90,%91,%92,%93,%94,%95", "%96, %97", "%98", WARPBOOK_64(0), WARPBOOK_32(16));
  } else if constexpr (columns == 224) {
    WARPBOOK_WGMMA(224, WARPBOOK_HUNDRED WARPBOOK_TEN(10) "%110,%111", "%112, %113", "%114",
                   WARPBOOK_64(0), WARPBOOK_32(16), WARPBOOK_16(24));
  } else {
    static_assert(columns == 256, "another width needs its own list of registers");
    WARPBOOK_WGMMA(256, WARPBOOK_HUNDRED WARPBOOK_TEN(10) WARPBOOK_TEN(11)
                   "%120,%121,%122,%123,%124,%125,%126,%127",
                   "%128, %129", "%130", WARPBOOK_64(0), WARPBOOK_64(16));
  }
}

#define WARPBOOK_WGMMA_TF32(columns, registers, operands, flag, ...)                               \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, " flag ", 0;\n"                              \
               "  wgmma.mma_async.sync.aligned.m64n" #columns "k8.f32.tf32.tf32"                  \
               " {" registers "}, " operands ", keep, 1, 1; }"                                    \
               : __VA_ARGS__                                                                      \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{accumulate}))

/// The same in tf32 with A in registers, laid out as for mma. They must not change until the wait.
template <int Fragments>
__device__ __forceinline__ void wgmma_tf32(float (&sums)[Fragments][4], const std::uint32_t (&a)[4],
                                           std::uint64_t b, bool accumulate) {
  constexpr int columns = 8 * Fragments;
  if constexpr (columns == 64) {
    WARPBOOK_WGMMA_TF32(64, WARPBOOK_THIRTY "%30,%31", "{%32,%33,%34,%35}, %36", "%37", WARPBOOK_32(0));
  } else {
    static_assert(columns == 128, "another width needs its own list of registers");
    WARPBOOK_WGMMA_TF32(128, WARPBOOK_SIXTY "%60,%61,%62,%63", "{%64,%65,%66,%67}, %68", "%69", WARPBOOK_64(0));
  }
}

#define WARPBOOK_WGMMA_REGISTERS_AS(types, columns, registers, operands, flag, ...)                \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, " flag ", 0;\n"                              \
               "  wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." types                    \
               " {" registers "}, " operands ", keep, 1, 1, 1; }"                                 \
               : __VA_ARGS__                                                                      \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{accumulate}))
#define WARPBOOK_WGMMA_REGISTERS(...)                                                              \
  if constexpr (std::is_same_v<T, half>) WARPBOOK_WGMMA_REGISTERS_AS("f16.f16", __VA_ARGS__);      \
  else WARPBOOK_WGMMA_REGISTERS_AS("bf16.bf16", __VA_ARGS__)

/// And in 16 bits, with A in registers and B transposed.
template <class T, int Fragments>
__device__ __forceinline__ void wgmma_from_registers(float (&sums)[Fragments][4],
                                                     const std::uint32_t (&a)[4], std::uint64_t b,
                                                     bool accumulate) {
  constexpr int columns = 8 * Fragments;
  if constexpr (columns == 64) {
    WARPBOOK_WGMMA_REGISTERS(64, WARPBOOK_THIRTY "%30,%31", "{%32,%33,%34,%35}, %36", "%37", WARPBOOK_32(0));
  } else {
    static_assert(columns == 128, "another width needs its own list of registers");
    WARPBOOK_WGMMA_REGISTERS(128, WARPBOOK_SIXTY "%60,%61,%62,%63", "{%64,%65,%66,%67}, %68", "%69", WARPBOOK_64(0));
  }
}
// clang-format on

/// Not an instruction. Before wgmma_begin, it stops the compiler from computing A any later.
__device__ __forceinline__ void wgmma_hand_over(std::uint32_t (&a)[4]) {
  asm volatile("" : "+r"(a[0]), "+r"(a[1]), "+r"(a[2]), "+r"(a[3])::"memory");
}

/// Must come before the first wgmma of a batch.
__device__ __forceinline__ void wgmma_begin() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until only the newest `Pending` committed batches may still be running.
template <int Pending>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Not an instruction. After the wait, it stops the compiler from reading the sums any earlier.
template <int Fragments>
__device__ __forceinline__ void wgmma_receive(float (&sums)[Fragments][4]) {
#pragma unroll
  for (int j = 0; j < Fragments; ++j) asm volatile("" : WARPBOOK_4(j)::"memory");
}

// setmaxnreg: warpgroups trade registers, down or up to `Registers` for each thread.

template <int Registers>
__device__ __forceinline__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
__device__ __forceinline__ void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

}  // namespace warpbook::ptx

#endif
