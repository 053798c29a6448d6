#include "sim/ptx/tma.hpp"

#include <bit>
#include <cmath>

#include "sim/api/shared.hpp"
#include "sim/device/shared_memory.hpp"
#include "sim/ptx/barriers.hpp"
#include "sim/ptx/common.hpp"
#include "sim/ptx/tensor_core.hpp"
#include "sim/ptx/tensor_map.hpp"

namespace warpbook::sim {
namespace {

using Coordinates = std::array<std::int64_t, 4>;

/// A box in shared memory, and where each of its rows starts in the tensor.
struct Box {
  TensorMap tensor;
  std::uint32_t shared;
  std::vector<Coordinates> rows;

  Box(const CUtensorMap& map, const void* shared_pointer, int first_column)
      : shared(__cvta_generic_to_shared(shared_pointer)) {
    require_architecture("TMA", 90);
    std::memcpy(&tensor, &map, sizeof tensor);
    if (first_column * tensor.strides[0] % 16 != 0) {
      fault(cudaErrorIllegalInstruction, "a TMA box must start at a multiple of 16 bytes");
    }
  }

  int bytes() const { return tensor.box_rows * box_row_bytes; }
  std::byte* shared_bytes() const { return shared_bytes_at(shared, bytes(), box_row_bytes); }

  /// Calls visit(in shared memory, in the tensor) for each element that lies inside the tensor.
  template <class Visit>
  void for_each_element(Visit visit) const {
    std::byte* const start = shared_bytes();
    const int element_bytes = tensor.strides[0];
    for (int row = 0; row < tensor.box_rows; ++row) {
      bool inside = true;
      std::int64_t offset = 0;
      for (int axis = 1; axis < 4; ++axis) {
        inside = inside && rows[row][axis] >= 0 && rows[row][axis] < tensor.sizes[axis];
        offset += rows[row][axis] * tensor.strides[axis];
      }
      for (int column = 0; inside && column < box_row_bytes / element_bytes; ++column) {
        const std::int64_t x = rows[row][0] + column;
        if (x < 0 || x >= tensor.sizes[0]) continue;
        visit(start + (swizzle(shared + row * box_row_bytes + column * element_bytes) - shared),
              tensor.address + offset + x * element_bytes);
      }
    }
  }

  /// Tells the checker that the tensor is used so. Its elements come in runs, as rows do.
  void report_tensor(Use use) const {
    if (!observer) return;
    const std::byte* start = nullptr;
    const std::byte* end = nullptr;
    const auto report_run = [&] {
      if (start) observer->accessed(start, end - start, use, Issuer::unit);
    };
    for_each_element([&](const std::byte* /*shared*/, const std::byte* global) {
      if (global != end) {
        report_run();
        start = global;
      }
      end = global + tensor.strides[0];
    });
    report_run();
  }

  void report_shared(Use use) const {
    notify(&Observer::accessed, shared_bytes(), bytes(), use, Issuer::unit);
  }

  void copy_element(std::byte* to, const std::byte* from) const {
    if (tensor.strides[0] == 2) {
      std::memcpy(to, from, 2);
    } else {
      std::memcpy(to, from, 4);
    }
  }
};

Box tiled_box(const CUtensorMap& map, const void* shared, int x, int y, int z, int w) {
  Box box(map, shared, x);
  const int width = box.tensor.box_width;
  for (int row = 0; row < box.tensor.box_rows; ++row) {
    box.rows.push_back({x, y + row % width, z + row / width, w});
  }
  return box;
}

/// A tf32 tensor is rounded on its way in: to the nearest, ties to even.
void round_in_place(std::byte* element) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, element, sizeof bits);
  if (!std::isfinite(std::bit_cast<float>(bits))) return;
  const bool is_odd = (bits & (tf32_dropped_bits + 1)) != 0;
  bits = (bits + tf32_dropped_bits / 2 + (is_odd ? 1 : 0)) & ~tf32_dropped_bits;
  std::memcpy(element, &bits, sizeof bits);
}

void start_load(const Box& box, std::uint64_t* barrier) {
  box.report_tensor(Use::read);
  box.report_shared(Use::write);
  poison(box.shared_bytes(), box.bytes());
  land_at_wait(barrier, box.bytes(), [box] {
    notify(&Observer::landed, box.shared_bytes(), box.bytes());
    std::memset(box.shared_bytes(), 0, box.bytes());
    box.for_each_element([&](std::byte* shared, const std::byte* global) {
      box.copy_element(shared, global);
      if (box.tensor.type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32) round_in_place(shared);
    });
  });
}

using Stores = CommitGroups<Box>;

}  // namespace

void land_tma_stores(int pending) {
  for (const Box& box : Stores::of_this_thread().take_all_but(pending)) {
    box.report_shared(Use::read);
    box.report_tensor(Use::write);
    box.for_each_element(
        [&](const std::byte* shared, std::byte* global) { box.copy_element(global, shared); });
  }
}

}  // namespace warpbook::sim

namespace warpbook::ptx {

bool is_elected() {
  return sim::thread_rank() % warpSize == 0;
}

void tma_load(void* shared, const CUtensorMap& map, std::uint64_t* barrier, int x, int y, int z,
              int w) {
  sim::start_load(sim::tiled_box(map, shared, x, y, z, w), barrier);
}

void tma_load_im2col(void* shared, const CUtensorMap& map, std::uint64_t* barrier, int channel,
                     int col, int row, int image, std::uint16_t col_offset,
                     std::uint16_t row_offset) {
  if (col_offset > UINT8_MAX || row_offset > UINT8_MAX) {
    sim::fault(cudaErrorIllegalInstruction, "the offsets of a 4-D im2col load are 8 bits wide");
  }
  sim::Box box(map, shared, channel);
  const sim::TensorMap& tensor = box.tensor;
  // Steps along an axis, and says whether that left the corners' range and so started over.
  const auto wraps = [&](int& position, int axis) {
    position += tensor.steps[axis];
    if (position < tensor.sizes[axis + 1] + tensor.upper_corner[axis]) return false;
    position = tensor.lower_corner[axis];
    return true;
  };
  for (int pixel = 0; pixel < tensor.box_rows; ++pixel) {
    box.rows.push_back({channel, col + col_offset, row + row_offset, image});
    if (wraps(col, 0) && wraps(row, 1)) ++image;
  }
  sim::start_load(box, barrier);
}

void tma_store(const CUtensorMap& map, const void* shared, int x, int y, int z, int w) {
  const sim::Box box = sim::tiled_box(map, shared, x, y, z, w);
  box.report_shared(sim::Use::read);  // it may read at any time from now until the wait
  sim::Stores::of_this_thread().add(box);
}

void tma_store_commit() {
  sim::Stores::of_this_thread().commit();
}

}  // namespace warpbook::ptx
