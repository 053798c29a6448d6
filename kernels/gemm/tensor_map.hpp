// Tensor maps, which tell TMA how to move boxes between a tensor and a swizzled stage.
// A box is always 128 bytes wide. Addresses and strides must be multiples of 16 bytes.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "common/conv_shape.hpp"
#include "common/data_type.hpp"

namespace warpbook {

/// What an operand stored as T is to a tensor core. TMA rounds to tf32 as it loads.
template <class T>
inline constexpr DataType operand_type = std::is_same_v<T, half>          ? DataType::fp16
                                         : std::is_same_v<T, nv_bfloat16> ? DataType::bf16
                                                                          : DataType::tf32;

/// What a result stored as T is to TMA, which must leave a float as it is.
template <class T>
inline constexpr DataType result_type = std::is_same_v<T, float> ? DataType::fp32 : operand_type<T>;

inline constexpr std::int64_t tma_stride_limit = std::int64_t{1} << 40;  // in bytes

struct Matrices {
  const void* data;
  DataType type;
  int rows, columns, batch;
  std::int64_t row_stride, batch_stride;  // in elements
};

CUtensorMap matrix_map(const Matrices& matrices, int box_rows);

/// The same with one more axis: several batches of them, so many elements apart.
CUtensorMap matrix_map(const Matrices& matrices, int batches, std::int64_t between_batches,
                       int box_rows);

/// An NHWC tensor.
struct Images {
  const void* data;
  DataType type;
  int batch, height, width, channels;
};

/// A box is a rectangle of one image's pixels, row after row.
CUtensorMap patch_map(const Images& images, HeightWidth patch);

/// Where the corner of a window goes as it slides over an image, in rows and then down.
struct WindowTravel {
  HeightWidth first;      // negative in the padding
  HeightWidth past_last;  // how far it may go past the last row and column; usually negative
  HeightWidth stride;
};

/// A box is one pixel from each of so many successive windows. The corners must fit a signed byte.
CUtensorMap im2col_map(const Images& images, const WindowTravel& travel, int windows);

/// Whether the window's stride, padding and span are within what an im2col map can express.
bool window_fits_tma(const ConvShape& shape);

/// For an NHWC input. A box is one tap of `pixels` successive outputs.
CUtensorMap im2col_map(const void* input, DataType type, const ConvShape& shape, int pixels);

}  // namespace warpbook
