#include "kernels/gemm/tensor_map.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "common/check.hpp"

namespace warpbook {
namespace {

constexpr int box_bytes = 128;

/// Asking the runtime for it, and not linking libcuda, lets programs start without a driver.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned first_version_with_tma = 12000;
  CUDA_CHECK(
      cudaGetDriverEntryPointByVersion(name, &function, first_version_with_tma, cudaEnableDefault));
#else
  CUDA_CHECK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
  if (!function)
    throw NeedsOtherHardware(std::string("the NVIDIA driver lacks ") + name + ": update it");
  return reinterpret_cast<Function*>(function);
}

void check_encoded(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  throw std::runtime_error("the driver refused a tensor map with error " + std::to_string(result));
}

CUtensorMapDataType map_type(DataType type) {
  if (type == DataType::fp16) return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  if (type == DataType::bf16) return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  return type == DataType::tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                                : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
}

/// How far a window's corner may go past the input's last row and column; usually negative.
HeightWidth upper_corner(const ConvShape& shape) {
  return {shape.padding.h - (shape.filter_height - 1) * shape.dilation.h,
          shape.padding.w - (shape.filter_width - 1) * shape.dilation.w};
}

/// Drivers up to 13.1 set a bit in im2col maps that is unsafe for tensors under 128 KiB.
/// NVIDIA's own CUTLASS clears it in the same cases.
void mend_small_tensor(CUtensorMap& map, std::uint64_t tensor_bytes) {
  constexpr int last_affected_driver = 13010;
  int driver = 0;
  CUDA_CHECK(cudaDriverGetVersion(&driver));
  if (driver <= last_affected_driver && tensor_bytes < 128 << 10) map.opaque[1] &= ~(1ULL << 21);
}

/// Axes go innermost first. The first is dense, and has no entry in `strides`.
template <cuuint32_t Rank>
CUtensorMap tiled_map(const void* data, DataType type, const cuuint64_t (&sizes)[Rank],
                      const cuuint64_t* strides, const cuuint32_t (&box)[Rank]) {
  static auto* const encode =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const cuuint32_t steps[] = {1, 1, 1, 1};
  CUtensorMap map{};
  check_encoded(encode(&map, map_type(type), Rank, const_cast<void*>(data), sizes, strides, box,
                       steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                       CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

}  // namespace

CUtensorMap matrix_map(const Matrices& matrices, int box_rows) {
  const cuuint32_t bytes = element_bytes(matrices.type);
  const cuuint64_t sizes[] = {cuuint64_t(matrices.columns), cuuint64_t(matrices.rows),
                              cuuint64_t(matrices.batch)};
  const cuuint64_t strides[] = {cuuint64_t(matrices.row_stride) * bytes,
                                cuuint64_t(matrices.batch_stride) * bytes};
  const cuuint32_t box[] = {box_bytes / bytes, cuuint32_t(box_rows), 1};
  return tiled_map(matrices.data, matrices.type, sizes, strides, box);
}

CUtensorMap matrix_map(const Matrices& matrices, int batches, std::int64_t between_batches,
                       int box_rows) {
  const cuuint32_t bytes = element_bytes(matrices.type);
  const cuuint64_t sizes[] = {cuuint64_t(matrices.columns), cuuint64_t(matrices.rows),
                              cuuint64_t(matrices.batch), cuuint64_t(batches)};
  const cuuint64_t strides[] = {cuuint64_t(matrices.row_stride) * bytes,
                                cuuint64_t(matrices.batch_stride) * bytes,
                                cuuint64_t(between_batches) * bytes};
  const cuuint32_t box[] = {box_bytes / bytes, cuuint32_t(box_rows), 1, 1};
  return tiled_map(matrices.data, matrices.type, sizes, strides, box);
}

CUtensorMap patch_map(const Images& images, HeightWidth patch) {
  const cuuint32_t bytes = element_bytes(images.type);
  const cuuint64_t sizes[] = {cuuint64_t(images.channels), cuuint64_t(images.width),
                              cuuint64_t(images.height), cuuint64_t(images.batch)};
  const cuuint64_t pixel_bytes = sizes[0] * bytes;
  const cuuint64_t strides[] = {pixel_bytes, pixel_bytes * images.width,
                                pixel_bytes * images.width * images.height};
  const cuuint32_t box[] = {box_bytes / bytes, cuuint32_t(patch.w), cuuint32_t(patch.h), 1};
  return tiled_map(images.data, images.type, sizes, strides, box);
}

bool window_fits_tma(const ConvShape& shape) {
  // Corners are signed bytes. That also keeps a tap's offset within its unsigned one.
  constexpr int largest_stride = 8;
  const HeightWidth upper = upper_corner(shape);
  return std::max(shape.stride.h, shape.stride.w) <= largest_stride &&
         std::max(shape.padding.h, shape.padding.w) <= INT8_MAX &&
         std::min(upper.h, upper.w) >= INT8_MIN;
}

CUtensorMap im2col_map(const Images& images, const WindowTravel& travel, int windows) {
  static auto* const encode =
      driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
  const cuuint32_t bytes = element_bytes(images.type);
  const cuuint64_t sizes[] = {cuuint64_t(images.channels), cuuint64_t(images.width),
                              cuuint64_t(images.height), cuuint64_t(images.batch)};
  const cuuint64_t pixel_bytes = sizes[0] * bytes;
  const cuuint64_t strides[] = {pixel_bytes, pixel_bytes * images.width,
                                pixel_bytes * images.width * images.height};
  const int lower[] = {travel.first.w, travel.first.h};
  const int upper[] = {travel.past_last.w, travel.past_last.h};
  const cuuint32_t steps[] = {1, cuuint32_t(travel.stride.w), cuuint32_t(travel.stride.h), 1};
  CUtensorMap map{};
  check_encoded(encode(&map, map_type(images.type), 4, const_cast<void*>(images.data), sizes,
                       strides, lower, upper, box_bytes / bytes, windows, steps,
                       CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                       CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  mend_small_tensor(map, strides[2] * images.batch);
  return map;
}

CUtensorMap im2col_map(const void* input, DataType type, const ConvShape& shape, int pixels) {
  return im2col_map({input, type, shape.batch, shape.height, shape.width, shape.channels},
                    {{-shape.padding.h, -shape.padding.w}, upper_corner(shape), shape.stride},
                    pixels);
}

}  // namespace warpbook
