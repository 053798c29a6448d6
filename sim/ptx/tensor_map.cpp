// The driver's encoders, with its limits. Maps of a kind that is not simulated are refused too.
#include "sim/ptx/tensor_map.hpp"

#include <cstring>
#include <string_view>

using namespace warpbook::sim;

namespace {

bool describe_tensor(TensorMap& map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                     const cuuint64_t* sizes, const cuuint64_t* strides, cuuint32_t box_width) {
  const bool is_16_bit =
      type == CU_TENSOR_MAP_DATA_TYPE_FLOAT16 || type == CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  map = {.address = static_cast<std::byte*>(address), .type = type, .sizes = {1, 1, 1, 1}};
  map.strides[0] = is_16_bit ? 2 : 4;
  for (cuuint32_t axis = 0; axis < rank; ++axis) {
    if (sizes[axis] == 0 || sizes[axis] > 1ULL << 32) return false;
    map.sizes[axis] = sizes[axis];
    if (axis == 0) continue;
    if (strides[axis - 1] % 16 != 0 || strides[axis - 1] >= 1ULL << 40) return false;
    map.strides[axis] = strides[axis - 1];
  }
  return reinterpret_cast<std::uintptr_t>(address) % 16 == 0 &&
         box_width * map.strides[0] == box_row_bytes;
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill) {
  TensorMap tensor{};
  if (rank < 3 || rank > 4 ||
      !describe_tensor(tensor, type, rank, address, sizes, strides, box[0]) ||
      (rank == 4 && box[3] != 1)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  for (cuuint32_t axis = 0; axis < rank; ++axis) {
    if (box[axis] == 0 || box[axis] > 256 || steps[axis] != 1) return CUDA_ERROR_INVALID_VALUE;
  }
  tensor.box_rows = box[1] * box[2];
  tensor.box_width = box[1];
  std::memcpy(map, &tensor, sizeof tensor);
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                 void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                 const int* lower_corner, const int* upper_corner,
                                 cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
                                 CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
                                 CUtensorMapFloatOOBfill) {
  TensorMap tensor{};
  if (rank != 4 || !describe_tensor(tensor, type, rank, address, sizes, strides, channels) ||
      pixels == 0 || pixels > 1024) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  tensor.box_rows = pixels;
  const auto fits_a_byte = [](int corner) { return corner >= -128 && corner <= 127; };
  for (int axis = 0; axis < 2; ++axis) {
    const cuuint32_t step = steps[axis + 1];
    if (!fits_a_byte(lower_corner[axis]) || !fits_a_byte(upper_corner[axis]) || step == 0 ||
        step > 8) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    tensor.lower_corner[axis] = lower_corner[axis];
    tensor.upper_corner[axis] = upper_corner[axis];
    tensor.steps[axis] = step;
  }
  std::memcpy(map, &tensor, sizeof tensor);
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/) {
  const std::string_view wanted = name;
  *function = nullptr;
  if (wanted == "cuTensorMapEncodeTiled")
    *function = reinterpret_cast<void*>(cuTensorMapEncodeTiled);
  if (wanted == "cuTensorMapEncodeIm2col")
    *function = reinterpret_cast<void*>(cuTensorMapEncodeIm2col);
  return *function ? cudaSuccess : cudaErrorNotSupported;
}
