#include "kernels/gemm/wgmma_loop.cuh"
#include "tests/kernels/ptx/support.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

template <int Fragments>
__device__ void write_sums(const float (&sums)[Fragments][4], float* c) {
  const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  for (int j = 0; j < Fragments; ++j) {
    for (int i = 0; i < 4; ++i)
      c[(row + i / 2 * 8) * 8 * Fragments + 8 * j + threadIdx.x % 4 * 2 + i % 2] = sums[j][i];
  }
}

template <class T, int Columns>
__global__ void multiply_stage(const T* a, const T* b, float* c) {
  if constexpr (ptx::has_wgmma) {
    auto& stage = *dynamic_shared_memory<ProductStage<T, 64, Columns>>();
    using Chunk = Vector<T, chunk_elements<T>>;
    for (int i = threadIdx.x; i < Columns * chunks_per_row; i += blockDim.x) {
      if (i < 64 * chunks_per_row)
        stage.a.chunk(i / 8, i % 8) = reinterpret_cast<const Chunk*>(a)[i];
      stage.b.chunk(i / 8, i % 8) = reinterpret_cast<const Chunk*>(b)[i];
    }
    ptx::fence_for_async_units();
    __syncthreads();

    float sums[Columns / 8][4];
    for (int i = 0; i < Columns / 2; ++i) sums[i / 4][i % 4] = 1000;  // the first slice drops this
    ptx::wgmma_receive(sums);
    ptx::wgmma_begin();
    for (int slice = 0; slice < slices_per_step; ++slice) {
      ptx::wgmma<T>(sums, wgmma::describe_rows(&stage.a) + 2 * slice,
                    wgmma::describe_rows(&stage.b) + 2 * slice, slice > 0);
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<0>();
    ptx::wgmma_receive(sums);
    write_sums(sums, c);
  }
}

template <class T, int Columns>
void check_wgmma() {
  const auto a = small_integers<T>(64 * stage_depth<T>, 1);
  const auto b = small_integers<T>(Columns * stage_depth<T>, 2);
  const DeviceBuffer<T> device_a(a);
  const DeviceBuffer<T> device_b(b);
  const DeviceBuffer<float> c(64 * Columns);
  multiply_stage<T, Columns><<<1, 128, sizeof(ProductStage<T, 64, Columns>)>>>(
      device_a.data(), device_b.data(), c.data());
  const bool is_exact = after_kernel(c) == product_of(a, b, stage_depth<T>);
  CAPTURE(Columns);
  CHECK(is_exact);
}

}  // namespace

// The other ways to find an operand. Shared memory is filled with random halves, and the host works
// out which of them the descriptors should pick: 64 rows of 16 for each operand.
// In an unnamed namespace, nvcc would warn that a build without wgmma never calls `describe`.
namespace warpbook::test {

using Memory = SwizzledRows<half, 128>;
constexpr int halves_in_memory = sizeof(Memory) / sizeof(half);

/// Swizzled rows, from the second slice of `first_row` on.
struct Rows {
  int first_row = 0, between_eights = 8;

  __device__ std::uint64_t describe(const Memory& memory) const {
    return wgmma::describe_rows(memory.chunks[first_row], between_eights) + chunks_per_slice;
  }
  int place(int row, int depth) const {
    return swizzled(first_row + row / 8 * between_eights + row % 8, 16 + depth);
  }
  static int swizzled(int row, int column) { return row * 64 + (column ^ (row % 8 * 8)); }
};

/// Swizzled rows from the 16th on, each of which is one place in the depth.
struct Transposed {
  __device__ static std::uint64_t describe(const Memory& memory) {
    return wgmma::describe_rows(memory.chunks[16]);
  }
  static int place(int row, int depth) { return Rows::swizzled(16 + depth, row); }
};

/// No swizzle. All of these count chunks.
struct Chunks {
  int start, between_eights, first, second;
  std::uint32_t slice = wgmma::chunks_at(first, second);

  __device__ std::uint64_t describe(const Memory& memory) const {
    return wgmma::describe_chunks(&memory.chunks[0][start], between_eights) + slice;
  }
  int place(int row, int depth) const {
    const int chunk = start + (depth < 8 ? first : second) + row / 8 * between_eights + row % 8;
    return 8 * chunk + depth % 8;
  }
};

__device__ inline const Memory& filled_memory(const half* values) {
  auto& memory = *dynamic_shared_memory<Memory>();
  for (int i = threadIdx.x; i < halves_in_memory / 8; i += blockDim.x) {
    memory.chunks[i / 8][i % 8] = reinterpret_cast<const Memory::Chunk*>(values)[i];
  }
  ptx::fence_for_async_units();
  __syncthreads();
  return memory;
}

template <class A, class B>
__global__ void multiply_slice(const half* values, A a, B b, float* c) {
  if constexpr (ptx::has_wgmma) {
    const Memory& memory = filled_memory(values);
    float sums[8][4]{};
    ptx::wgmma_receive(sums);
    ptx::wgmma_begin();
    ptx::wgmma<half, 8, std::is_same_v<A, Transposed>>(sums, a.describe(memory), b.describe(memory),
                                                       false);
    ptx::wgmma_commit();
    ptx::wgmma_wait<0>();
    ptx::wgmma_receive(sums);
    write_sums(sums, c);
  }
}

template <class A, class B>
bool slice_is_exact(const A& a, const B& b) {
  const auto values = small_integers<half>(halves_in_memory, 3);
  const auto picked_by = [&](const auto& operand) {
    std::vector<half> picked(64 * 16);
    for (int i = 0; i < 64 * 16; ++i) picked[i] = values.at(operand.place(i / 16, i % 16));
    return picked;
  };
  const DeviceBuffer<half> device_values(values);
  const DeviceBuffer<float> c(64 * 64);
  multiply_slice<<<1, 128, sizeof(Memory)>>>(device_values.data(), a, b, c.data());
  return after_kernel(c) == product_of(picked_by(a), picked_by(b), 16);
}

__global__ void multiply_from_registers(const half* a, const half* values, float* c) {
  if constexpr (ptx::has_wgmma) {
    const Memory& memory = filled_memory(values);
    const int row = threadIdx.x / 32 * 16 + row_in_fragment();
    std::uint32_t words[4];
    for (int i = 0; i < 4; ++i) {
      words[i] = reinterpret_cast<const std::uint32_t&>(
          a[(row + i % 2 * 8) * 16 + i / 2 * 8 + column_in_fragment()]);
    }
    float sums[8][4]{};
    ptx::wgmma_hand_over(words);
    ptx::wgmma_receive(sums);
    ptx::wgmma_begin();
    ptx::wgmma_from_registers<half>(sums, words, Transposed::describe(memory), false);
    ptx::wgmma_commit();
    ptx::wgmma_wait<0>();
    ptx::wgmma_receive(sums);
    write_sums(sums, c);
  }
}

}  // namespace warpbook::test

TEMPLATE_TEST_CASE("wgmma multiplies a swizzled stage, at every width", "", half, nv_bfloat16,
                   float) {
  need_instructions_of(MainLoop::wgmma);
  check_wgmma<TestType, 64>();
  check_wgmma<TestType, 128>();
  check_wgmma<TestType, 160>();
  check_wgmma<TestType, 256>();
}

TEST_CASE("wgmma reads swizzled rows from any row on, with any distance between the eights") {
  need_instructions_of(MainLoop::wgmma);
  const int first_row = GENERATE(0, 3, 13);
  const int between_eights = GENERATE(8, 10, 15);
  CAPTURE(first_row, between_eights);
  CHECK(slice_is_exact(Rows{}, Rows{first_row, between_eights}));
}

TEST_CASE("wgmma reads unswizzled chunks, whether apart, overlapping or the same") {
  need_instructions_of(MainLoop::wgmma);
  const int second = GENERATE(101, 3, 2);
  CAPTURE(second);
  CHECK(slice_is_exact(Rows{},
                       Chunks{.start = 5, .between_eights = 11, .first = 2, .second = second}));
}

TEST_CASE("wgmma can transpose A") {
  need_instructions_of(MainLoop::wgmma);
  CHECK(slice_is_exact(Transposed{}, Rows{.first_row = 64}));
}

TEST_CASE("wgmma takes A from registers, with B transposed") {
  need_instructions_of(MainLoop::wgmma);
  const auto a = small_integers<half>(64 * 16, 4);
  const auto values = small_integers<half>(halves_in_memory, 3);
  std::vector<half> b(64 * 16);
  for (int i = 0; i < 64 * 16; ++i) b[i] = values.at(Transposed::place(i / 16, i % 16));
  const DeviceBuffer<half> device_a(a);
  const DeviceBuffer<half> device_values(values);
  const DeviceBuffer<float> c(64 * 64);
  multiply_from_registers<<<1, 128, sizeof(test::Memory)>>>(device_a.data(), device_values.data(),
                                                            c.data());
  const bool is_exact = after_kernel(c) == product_of(a, b, 16);
  CHECK(is_exact);
}
