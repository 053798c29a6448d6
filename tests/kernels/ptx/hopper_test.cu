#include <algorithm>
#include <numeric>

#include "kernels/gemm/wgmma_loop.cuh"
#include "tests/kernels/ptx/support.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr int box_rows = 16;
constexpr int box_columns = 32;  // floats

struct BoxAndBarrier {
  float box[box_rows * box_columns];
  std::uint64_t barrier;
};

/// Where an element of a box lies in shared memory, worked out apart from the kernels' code.
int swizzled(int row, int column) {
  return row * box_columns + ((column / 4) ^ (row % 8)) * 4 + column % 4;
}

enum class MapKind { matrix, patch, im2col };

struct Corner {
  MapKind kind;
  int x, y, z, image, col_offset, row_offset;
};

__global__ void load_box(const __grid_constant__ CUtensorMap map, Corner at, float* raw) {
  if constexpr (ptx::has_wgmma) {
    auto& shared = *dynamic_shared_memory<BoxAndBarrier>();
    ptx::prefetch_tensor_map(map);
    ptx::mbarrier_init(&shared.barrier, 1);
    ptx::fence_for_async_units();
    ptx::mbarrier_arrive_expecting(&shared.barrier, sizeof shared.box);
    if (at.kind == MapKind::im2col) {
      ptx::tma_load_im2col(shared.box, map, &shared.barrier, at.x, at.y, at.z, at.image,
                           at.col_offset, at.row_offset);
    } else if (at.kind == MapKind::patch) {
      ptx::tma_load(shared.box, map, &shared.barrier, at.x, at.y, at.z, at.image);
    } else {
      ptx::tma_load(shared.box, map, &shared.barrier, at.x, at.y, at.z);
    }
    ptx::mbarrier_wait(&shared.barrier, 0);
    for (int i = 0; i < box_rows * box_columns; ++i) raw[i] = shared.box[i];
  }
}

std::vector<float> loaded_box(const CUtensorMap& map, const Corner& corner) {
  const DeviceBuffer<float> raw(box_rows * box_columns);
  load_box<<<1, 1, sizeof(BoxAndBarrier)>>>(map, corner, raw.data());
  return after_kernel(raw);
}

__global__ void store_numbered_box(const __grid_constant__ CUtensorMap map, Corner at) {
  if constexpr (ptx::has_wgmma) {
    float* const box = dynamic_shared_memory<float>();
    for (int i = 0; i < box_rows * box_columns; ++i) box[i] = i;
    ptx::fence_for_async_units();
    if (at.kind == MapKind::patch) {
      ptx::tma_store(map, box, at.x, at.y, at.z, at.image);
    } else {
      ptx::tma_store(map, box, at.x, at.y, at.z);
    }
    ptx::tma_store_commit();
    ptx::tma_store_wait<0>();
  }
}

std::vector<float> numbered(int count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

constexpr int handovers = 5;

/// Warp 1 hands numbers to warp 0 through one cell: an mbarrier says "full", a named one "empty".
__global__ void hand_over(int* received) {
  if constexpr (ptx::has_wgmma) {
    __shared__ std::uint64_t full;
    __shared__ int cell;
    if (threadIdx.x == 0) ptx::mbarrier_init(&full, 32);
    __syncthreads();
    ptx::mbarrier_wait(&full, 1);  // passes: the phase before the first counts as ended
    __syncthreads();
    for (int i = 0; i < handovers; ++i) {
      if (threadIdx.x >= 32) {
        if (threadIdx.x == 63) cell = 10 * i;
        ptx::mbarrier_arrive(&full);
        ptx::named_barrier_wait(1, 64);
      } else {
        ptx::mbarrier_wait(&full, i % 2);
        if (threadIdx.x == 0) received[i] = cell;
        ptx::named_barrier_arrive(1, 64);
      }
    }
  }
}

__global__ void elect_twice(int* votes) {
  if constexpr (ptx::has_wgmma) {
    const bool first = ptx::is_elected();
    const bool second = ptx::is_elected();
    votes[threadIdx.x] = int{first} + int{second};
  }
}

__global__ void pass_through_stmatrix(std::uint16_t* matrices, bool transposes) {
  if constexpr (ptx::has_wgmma) {
    __shared__ uint4 rows[32];
    const unsigned lane = threadIdx.x;
    const auto* const words = reinterpret_cast<const std::uint32_t*>(matrices);
    std::uint32_t mine[4];
    for (int matrix = 0; matrix < 4; ++matrix) mine[matrix] = words[32 * matrix + lane];
    if (transposes) {
      ptx::store_matrices_transposed(&rows[lane], mine);
    } else {
      ptx::store_matrices(&rows[lane], mine);
    }
    __syncwarp();
    reinterpret_cast<uint4*>(matrices)[lane] = rows[lane];
  }
}

// Two matrices of 10 × 40, and a box that hangs over the second one's bottom right corner.
constexpr int rows = 10;
constexpr int columns = 40;
constexpr Corner overhang{MapKind::matrix, 16, 3, 1};

CUtensorMap two_matrices(const DeviceBuffer<float>& tensor, DataType type) {
  return matrix_map({tensor.data(), type, rows, columns, 2, columns, rows * columns}, box_rows);
}

template <class Visit>
void for_each_inside(const Visit& visit) {
  for (int row = overhang.y; row < rows; ++row) {
    for (int column = overhang.x; column < columns; ++column) {
      visit(swizzled(row - overhang.y, column - overhang.x), (rows + row) * columns + column);
    }
  }
}

// Two images of 5 × 6 pixels, and patches of 2 × 8 whose channels also run past the last.
constexpr int height = 5;
constexpr int width = 6;
constexpr int channels = 40;
constexpr int patch_width = 8;
constexpr Corner top_left{MapKind::patch, 16, -1, -1, 1};  // only a load may start outside
constexpr Corner bottom_right{MapKind::patch, 16, 3, 4, 0};

CUtensorMap two_images(const DeviceBuffer<float>& tensor) {
  return patch_map({tensor.data(), DataType::fp32, 2, height, width, channels},
                   {box_rows / patch_width, patch_width});
}

template <class Visit>
void for_each_in_image(const Corner& at, const Visit& visit) {
  for (int pixel = 0; pixel < box_rows; ++pixel) {
    const int row = at.z + pixel / patch_width;
    const int col = at.y + pixel % patch_width;
    if (row < 0 || row >= height || col < 0 || col >= width) continue;
    for (int channel = at.x; channel < channels; ++channel) {
      visit(swizzled(pixel, channel - at.x),
            ((at.image * height + row) * width + col) * channels + channel);
    }
  }
}

}  // namespace

TEST_CASE("a TMA load swizzles its box, and reads zeros outside the tensor") {
  need_instructions_of(MainLoop::wgmma);
  const std::vector<float> values = numbered(2 * rows * columns);
  const DeviceBuffer<float> tensor(values);
  std::vector<float> expected(box_rows * box_columns);
  for_each_inside([&](int in_box, int in_tensor) { expected[in_box] = values[in_tensor]; });
  CHECK(loaded_box(two_matrices(tensor, DataType::fp32), overhang) == expected);
}

TEST_CASE("a TMA store undoes the swizzle, and writes nothing outside the tensor") {
  need_instructions_of(MainLoop::wgmma);
  std::vector<float> expected(2 * rows * columns, -1);
  const DeviceBuffer<float> tensor(expected);
  for_each_inside([&](int in_box, int in_tensor) { expected[in_tensor] = in_box; });
  store_numbered_box<<<1, 1, sizeof(BoxAndBarrier)>>>(two_matrices(tensor, DataType::fp32),
                                                      overhang);
  CHECK(after_kernel(tensor) == expected);
}

TEST_CASE("a TMA load of a patch reads zeros beyond each edge of its image") {
  need_instructions_of(MainLoop::wgmma);
  const std::vector<float> values = numbered(2 * height * width * channels);
  const DeviceBuffer<float> tensor(values);
  for (const Corner& at : {top_left, bottom_right}) {
    std::vector<float> expected(box_rows * box_columns);
    for_each_in_image(at, [&](int in_box, int in_tensor) { expected[in_box] = values[in_tensor]; });
    CHECK(loaded_box(two_images(tensor), at) == expected);
  }
}

TEST_CASE("a TMA store of a patch spills into no other pixel, row or image") {
  need_instructions_of(MainLoop::wgmma);
  std::vector<float> expected(2 * height * width * channels, -1);
  const DeviceBuffer<float> tensor(expected);
  for_each_in_image(bottom_right, [&](int in_box, int in_tensor) { expected[in_tensor] = in_box; });
  store_numbered_box<<<1, 1, sizeof(BoxAndBarrier)>>>(two_images(tensor), bottom_right);
  CHECK(after_kernel(tensor) == expected);
}

TEST_CASE("a TMA load rounds to tf32 with ties to even") {
  need_instructions_of(MainLoop::wgmma);
  std::vector<float> values{1 + 0.25F * tf32_place, 1 + 0.5F * tf32_place, 1 + 0.75F * tf32_place,
                            1 + 1.5F * tf32_place};
  values.resize(2 * rows * columns);
  const DeviceBuffer<float> tensor(values);
  std::vector<float> places = loaded_box(two_matrices(tensor, DataType::tf32), {});
  places.resize(4);
  for (float& value : places) value = (value - 1) / tf32_place;
  CHECK(places == std::vector<float>{0, 0, 1, 2});
}

TEST_CASE("an im2col load walks on through rows and images, with zeros for the padding") {
  need_instructions_of(MainLoop::wgmma);
  const ConvShape shape{2, 24, 5, 7, 1, 3, 2, {2, 3}, {1, 2}, {1, 2}};  // 3 × 3 outputs an image
  const std::vector<float> values = numbered(shape.input_size());
  const DeviceBuffer<float> tensor(values);
  const int first_pixel = 4;
  const int filter_row = GENERATE(0, 2);
  const int filter_col = GENERATE(0, 1);

  std::vector<float> expected(box_rows * box_columns);
  for (int pixel = first_pixel; pixel < shape.out_pixels(); ++pixel) {
    const int row = pixel / 3 % 3 * 2 - 1 + filter_row;
    const int col = pixel % 3 * 3 - 2 + 2 * filter_col;
    if (row < 0 || row >= shape.height || col < 0 || col >= shape.width) continue;
    for (int channel = 0; channel < shape.channels; ++channel) {
      expected[swizzled(pixel - first_pixel, channel)] =
          values[((pixel / 9 * shape.height + row) * shape.width + col) * shape.channels + channel];
    }
  }
  const CUtensorMap map = im2col_map(tensor.data(), DataType::fp32, shape, box_rows);
  CHECK(loaded_box(map, {MapKind::im2col, 0, 1, 1, 0, 2 * filter_col, filter_row}) == expected);
}

TEST_CASE("mbarriers and named barriers hand values over, phase after phase") {
  need_instructions_of(MainLoop::wgmma);
  const DeviceBuffer<int> received(handovers);
  hand_over<<<1, 64>>>(received.data());
  CHECK(after_kernel(received) == std::vector{0, 10, 20, 30, 40});
}

TEST_CASE("elect.sync picks one lane of each warp, and the same one again") {
  need_instructions_of(MainLoop::wgmma);
  const DeviceBuffer<int> device_votes(64);
  elect_twice<<<1, 64>>>(device_votes.data());
  const std::vector<int> votes = after_kernel(device_votes);
  for (auto warp = votes.begin(); warp != votes.end(); warp += 32) {
    CHECK(std::count(warp, warp + 32, 2) == 1);
    CHECK(std::count(warp, warp + 32, 0) == 31);
  }
}

TEST_CASE("stmatrix takes the n-th word of each matrix from lane n, and can transpose") {
  need_instructions_of(MainLoop::wgmma);
  const bool transposes = GENERATE(false, true);
  const DeviceBuffer<std::uint16_t> matrices(numbered_matrices(false));
  pass_through_stmatrix<<<1, 32>>>(matrices.data(), transposes);
  CHECK(after_kernel(matrices) == numbered_matrices(transposes));
}
