// How the kernel for narrow groups fills its shared memory.
#pragma once

#include "kernels/conv/implicit_gemm/narrow_groups/geometry.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::narrow_groups {

/// A filter is taps × channels in NHWC, and the reverse in NCHW. The pitches are in shared memory.
struct WeightOrder {
  Divisor inner_size;
  int outer_pitch, inner_pitch;
};

template <class T>
struct Operands {
  const T* input;  // in NHWC
  const T* weights;
  WeightOrder order;
  bool input_has_chunks, weights_have_chunks;
};

/// Each thread takes one chunk of a column, from top to bottom.
template <class T>
__device__ __forceinline__ void stage_halo(Chunk<T>* staged, const Geometry& geometry,
                                           const Operands<T>& operands, int tile) {
  const ConvShape& shape = geometry.shape;
  const Halo& halo = geometry.halo;
  const Position corner = corner_of(geometry.tiles, tile);
  const int top = corner.row * shape.stride.h - shape.padding.h;
  const int left = corner.col * shape.stride.w - shape.padding.w;
  const int first_bundle =
      geometry.bundles.slots.divide(blockIdx.x * geometry.strips * strip_slots).quotient;
  const std::int64_t row_stride = std::int64_t{shape.width} * shape.channels;

  const int count = geometry.tiles.images * halo.width.value() * halo.pixel_chunks.value();
  for (int index = threadIdx.x; index < count; index += blockDim.x) {
    const auto [pixel, chunk] = halo.pixel_chunks.divide(index);
    const auto [image, col] = halo.width.divide(pixel);
    const int channel = (first_bundle * geometry.bundles.chunks + chunk) * chunk_elements<T>;
    const bool has_column = corner.image + image < shape.batch &&
                            is_inside(left + col, shape.width) && channel < shape.channels;
    const int rows_present = has_column ? shape.height : 0;
    const T* source = operands.input +
                      (std::int64_t{corner.image + image} * shape.height + top) * row_stride +
                      std::int64_t{left + col} * shape.channels + channel;
    Chunk<T>* target = staged + image * halo.image_pitch + halo.col_offset(col) + chunk;

    ptx::wait_for_previous_grid();  // as late as can be: all of the above overlaps its end
    if (operands.input_has_chunks) {
#pragma unroll 2
      for (int row = top; row < top + halo.height; ++row) {
        const bool is_present = is_inside(row, rows_present);
        ptx::copy_async(target, is_present ? source : operands.input, is_present);
        source += row_stride;
        target += halo.row_pitch;
      }
    } else {
#pragma unroll 1
      for (int i = 0; i < halo.height * chunk_elements<T>; ++i) {
        const int row = i / chunk_elements<T>;
        const int element = i % chunk_elements<T>;
        target[row * halo.row_pitch].values[element] =
            is_inside(top + row, rows_present) ? source[row * row_stride + element] : T{};
      }
    }
  }
  ptx::copy_async_commit();
}

/// For weights that are in NHWC, aligned, and of one group for each bundle.
template <int Sharing, class T>
__device__ __forceinline__ void copy_weights(Chunk<T>* staged, const Geometry& geometry,
                                             const Operands<T>& operands) {
  const int depth = geometry.bundles.depth_chunks;
#pragma unroll 1
  for (int row = threadIdx.x / chunks_per_row; row < geometry.strips * strip_slots;
       row += blockDim.x / chunks_per_row) {
    const Filters filters = filters_at(geometry, slot_in_row<Sharing>(row));
    const bool exists = filters.count > 0;
    const auto* const source = reinterpret_cast<const Chunk<T>*>(operands.weights) +
                               std::int64_t{exists ? filters.first : 0} * depth;
#pragma unroll 1
    for (int chunk = threadIdx.x % chunks_per_row; chunk < depth; chunk += chunks_per_row) {
      ptx::copy_async(staged + row * geometry.weight_pitch + chunk, source + chunk, exists);
    }
  }
  ptx::copy_async_commit();
}

/// For any weights. The channels of the bundle's other groups get zeros.
template <int Sharing, class T>
__device__ __forceinline__ void scatter_weights(Chunk<T>* staged, const Geometry& geometry,
                                                const Operands<T>& operands) {
  constexpr int row_lanes = 4;
  constexpr int in_flight = 9;  // so that 3×3 taps of four channels wait for memory just once
  const Bundles& bundles = geometry.bundles;
#pragma unroll 1
  for (int row = threadIdx.x / row_lanes; row < geometry.strips * strip_slots;
       row += blockDim.x / row_lanes) {
    Chunk<T>* const chunks = staged + row * geometry.weight_pitch;
#pragma unroll 1
    for (int chunk = threadIdx.x % row_lanes; chunk < bundles.depth_chunks; chunk += row_lanes)
      chunks[chunk] = {};
    __syncwarp();

    const Filters filters = filters_at(geometry, slot_in_row<Sharing>(row));
    const int depth = filters.count > 0 ? bundles.group_depth : 0;
    const int group = bundles.group_filters.divide(filters.in_bundle).quotient;
    T* const target = reinterpret_cast<T*>(chunks) + group * bundles.group_channels;
#pragma unroll 1
    for (int first = threadIdx.x % row_lanes; first < depth; first += in_flight * row_lanes) {
      const T* const source = operands.weights + std::int64_t{filters.first} * depth;
      T loaded[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) loaded[i] = source[min(first + i * row_lanes, depth - 1)];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const auto [outer, inner] = operands.order.inner_size.divide(first + i * row_lanes);
        if (first + i * row_lanes < depth)
          target[outer * operands.order.outer_pitch + inner * operands.order.inner_pitch] =
              loaded[i];
      }
    }
  }
}

/// In the order of the weights' rows.
template <int Sharing, class T>
__device__ __forceinline__ void stage_biases(float* staged, const Geometry& geometry,
                                             const T* bias) {
  if (static_cast<int>(threadIdx.x) >= geometry.strips * strip_slots) return;
  const Filters filters = filters_at(geometry, slot_in_row<Sharing>(threadIdx.x));
  staged[threadIdx.x] = filters.count > 0 ? static_cast<float>(bias[filters.first]) : 0;
}

}  // namespace warpbook::narrow_groups
