#include <numeric>

#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/exp2.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/ptx/mma.cuh"
#include "tests/kernels/ptx/support.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

__global__ void copy_two_groups(const int4* from, int4* to) {
  if constexpr (ptx::has_mma) {
    __shared__ int4 chunks[2];
    ptx::copy_async(&chunks[0], from, true);
    ptx::copy_async_commit();
    ptx::copy_async(&chunks[1], from, false);
    ptx::copy_async_commit();
    ptx::copy_async_wait<1>();
    to[0] = chunks[0];
    ptx::copy_async_wait<0>();
    to[1] = chunks[1];
  }
}

__global__ void raise_two(float* values) {
  values[threadIdx.x] = ptx::exp2(values[threadIdx.x]);
}

__global__ void load_numbered_matrices(unsigned* words) {
  __shared__ uint4 rows[32];
  const unsigned lane = threadIdx.x;
  rows[lane] = make_uint4(4 * lane, 4 * lane + 1, 4 * lane + 2, 4 * lane + 3);
  __syncwarp();
  std::uint32_t mine[4];
  ptx::load_matrices(mine, &rows[lane]);
  for (int matrix = 0; matrix < 4; ++matrix) words[32 * matrix + lane] = mine[matrix];
}

__global__ void transpose_by_loading(std::uint16_t* matrices) {
  __shared__ uint4 rows[32];
  const unsigned lane = threadIdx.x;
  rows[lane] = reinterpret_cast<const uint4*>(matrices)[lane];
  __syncwarp();
  std::uint32_t mine[4];
  ptx::load_matrices_transposed(mine, &rows[lane]);
  auto* const words = reinterpret_cast<std::uint32_t*>(matrices);
  for (int matrix = 0; matrix < 4; ++matrix) words[32 * matrix + lane] = mine[matrix];
}

template <class T>
__global__ void multiply_twice(const T* a, const T* b, float* c) {
  if constexpr (ptx::has_mma) {
    using Row = std::uint32_t[8];
    const auto* a_rows = reinterpret_cast<const Row*>(a);
    const auto* b_rows = reinterpret_cast<const Row*>(b);
    const int row = threadIdx.x / 4;
    const int word = threadIdx.x % 4;
    const std::uint32_t fragment[4] = {a_rows[row][word], a_rows[row + 8][word],
                                       a_rows[row][word + 4], a_rows[row + 8][word + 4]};
    float sums[4]{};
    for (int i = 0; i < 2; ++i)
      ptx::mma<T>(sums, fragment, b_rows[row][word], b_rows[row][word + 4]);
    for (int i = 0; i < 4; ++i) c[(row + i / 2 * 8) * 8 + 2 * word + i % 2] = sums[i] / 2;
  }
}

template <class T>
std::vector<float> mma_product(const std::vector<T>& a, const std::vector<T>& b) {
  const DeviceBuffer<T> device_a(a);
  const DeviceBuffer<T> device_b(b);
  const DeviceBuffer<float> c(16 * 8);
  multiply_twice<<<1, 32>>>(device_a.data(), device_b.data(), c.data());
  return after_kernel(c);
}

__global__ void round_each(float* values) {
  if constexpr (ptx::has_mma) values[threadIdx.x] = ptx::round_to_tf32(values[threadIdx.x]);
}

}  // namespace

TEST_CASE("cp.async copies a chunk, or zeros, by the time its group is waited for") {
  need_instructions_of(MainLoop::mma);
  const DeviceBuffer<int> from(std::vector{1, 2, 3, 4});
  const DeviceBuffer<int> to(8);
  copy_two_groups<<<1, 1>>>(reinterpret_cast<int4*>(from.data()),
                            reinterpret_cast<int4*>(to.data()));
  CHECK(after_kernel(to) == std::vector{1, 2, 3, 4, 0, 0, 0, 0});
}

TEST_CASE("ldmatrix gives lane n the n-th word of each matrix") {
  need_instructions_of(MainLoop::mma);
  const DeviceBuffer<unsigned> words(128);
  load_numbered_matrices<<<1, 32>>>(words.data());
  std::vector<unsigned> expected(128);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(after_kernel(words) == expected);
}

TEST_CASE("ldmatrix.trans transposes each matrix") {
  need_instructions_of(MainLoop::mma);
  const DeviceBuffer<std::uint16_t> matrices(numbered_matrices(false));
  transpose_by_loading<<<1, 32>>>(matrices.data());
  CHECK(after_kernel(matrices) == numbered_matrices(true));
}

TEMPLATE_TEST_CASE("mma.sync accumulates in the documented layout", "", half, nv_bfloat16, float) {
  need_instructions_of(MainLoop::mma);
  constexpr int depth = 32 / sizeof(TestType);
  const auto a = small_integers<TestType>(16 * depth, 1);
  const auto b = small_integers<TestType>(8 * depth, 2);
  CHECK(mma_product(a, b) == product_of(a, b, depth));
}

TEST_CASE("mma.sync cuts a float down to tf32") {
  need_instructions_of(MainLoop::mma);
  const std::vector<float> a(16 * 8, 1 + 1.75F * tf32_place);
  CHECK(mma_product(a, std::vector<float>(8 * 8, 1)) ==
        std::vector<float>(16 * 8, 8 + 8 * tf32_place));
}

TEST_CASE("cvt.rna rounds to tf32 with ties away from zero") {
  need_instructions_of(MainLoop::mma);
  const DeviceBuffer<float> values(std::vector{1 + 0.25F * tf32_place, 1 + 0.5F * tf32_place,
                                               -1 - 0.5F * tf32_place, 1 + 1.5F * tf32_place,
                                               INFINITY});
  round_each<<<1, 5>>>(values.data());
  CHECK(after_kernel(values) ==
        std::vector{1.0F, 1 + tf32_place, -1 - tf32_place, 1 + 2 * tf32_place, INFINITY});
}

TEST_CASE("ex2 is exact for whole numbers, and flushes tiny results to zero") {
  const DeviceBuffer<float> values(std::vector<float>{0, 5, -126, -127, -INFINITY, 128});
  raise_two<<<1, 6>>>(values.data());
  CHECK(after_kernel(values) == std::vector<float>{1, 32, 0x1p-126F, 0, 0, INFINITY});
}
