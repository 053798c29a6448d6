// How sums leave the mma.sync kernel for first layers: straight from the registers. A lane has two
// neighbouring pixels and, thanks to column_of, whole chunks of filters. So it can store 16 bytes
// at a time in NHWC, and eight lanes fill a sector in NCHW.
#pragma once

#include "kernels/conv/implicit_gemm/few_channels/staging.cuh"

namespace warpbook::few_channels::by_mma {

inline constexpr int filter_fragments = tile_filters / fragment_columns;

using RunSums = float[filter_fragments][4];

/// A lane has two columns of each fragment. We deal the filters out to the columns so that those of
/// successive fragments are consecutive filters, which the lane can store as one chunk.
template <class T>
__device__ __forceinline__ unsigned column_of(unsigned filter) {
  constexpr unsigned width = chunk_elements<T>;
  const unsigned fragment = filter / (4 * width) * (width / 2) + filter % width / 2;
  const unsigned lane = filter / width % 4;
  return fragment * fragment_columns + 2 * lane + filter % 2;
}

template <class T>
struct Destination {
  Output<T> output;
  std::int64_t image_stride;
  bool in_chunks, in_pairs;

  Destination(const Output<T>& output, const ConvProblem& problem)
      : output(output),
        image_stride(std::int64_t{problem.shape.out_height()} * problem.shape.out_width() *
                     output.columns),
        in_chunks(output.is_plain() && output.vector_width >= chunk_elements<T>),
        in_pairs(output.is_plain() && problem.layout == Layout::nchw &&
                 problem.shape.out_width() % 2 == 0 &&
                 reinterpret_cast<std::uintptr_t>(output.data) % sizeof(Vector<T, 2>) == 0) {}
};

template <class T>
class Epilogue {
 public:
  __device__ Epilogue(const Destination<T>& destination, const float* bias)
      : destination_(destination),
        bias_(bias + column_in_fragment()),
        first_filter_(first_filter() + threadIdx.x % 4 * width) {}

  /// `pixel` is the first of the lane's pair in its image. Its row has `pixels_left`, counting it.
  __device__ __forceinline__ void store(RunSums& sums, int image, int pixel,
                                        int pixels_left) const {
    const Output<T>& output = destination_.output;
    if (pixels_left <= 0) return;
    T* const first = output.data + (image * destination_.image_stride + pixel * output.row_stride);
    if (output.bias) {
#pragma unroll
      for (int i = 0; i < 4 * filter_fragments; ++i)
        sums[i / 4][i % 4] += bias_[i / 4 * fragment_columns + i % 2];
    }
    if (!destination_.in_chunks && !destination_.in_pairs)
      return store_slowly(Pair(sums), first, pixels_left);
    if (output.activation != Activation::none) {
#pragma unroll
      for (int j = 0; j < filter_fragments; ++j) rectify<4>(sums[j], output.activation);
    }
    if (destination_.in_chunks) return store_chunks(Pair(sums), first + first_filter_, pixels_left);
    store_pairs(Pair(sums), first + first_filter_ * output.column_stride);
  }

 private:
  static constexpr int width = chunk_elements<T>;
  static constexpr int chunks = 2 * filter_fragments / width;
  static constexpr int chunk_spacing = 4 * width;  // the other three lanes' lie between

  /// The same registers, in the order of the filters.
  struct alignas(chunk_bytes) Pair {
    float values[2][chunks][width];

    __device__ __forceinline__ explicit Pair(const RunSums& sums) {
#pragma unroll
      for (int i = 0; i < chunks * width; ++i) {
        values[0][i / width][i % width] = sums[i / 2][i % 2];
        values[1][i / width][i % width] = sums[i / 2][i % 2 + 2];
      }
    }
  };

  __device__ int filters_left() const {
    return destination_.output.columns - first_filter_;
  }

  __device__ __forceinline__ void store_chunks(const Pair& pair, T* first, int pixels_left) const {
#pragma unroll
    for (int second = 0; second < 2; ++second, first += destination_.output.row_stride) {
#pragma unroll
      for (int chunk = 0; chunk < chunks; ++chunk) {
        const auto rounded = round_to<T, width>(pair.values[second][chunk]);
        if (second < pixels_left && chunk * chunk_spacing < filters_left())
          reinterpret_cast<Vector<T, width>&>(first[chunk * chunk_spacing]) = rounded;
      }
    }
  }

  __device__ __forceinline__ void store_pairs(const Pair& pair, T* first) const {
    const int plane = destination_.output.rows_per_image;
#pragma unroll
    for (int i = 0; i < chunks * width; ++i) {
      const int filter = i / width * chunk_spacing + i % width;
      const float neighbours[] = {pair.values[0][i / width][i % width],
                                  pair.values[1][i / width][i % width]};
      const auto rounded = round_to<T, 2>(neighbours);
      if (filter < filters_left()) store_pair(first + std::int64_t{filter} * plane, rounded);
    }
  }

  /// Indexing puts the pair in local memory, which costs less than a GELU unrolled for every sum.
  __device__ __forceinline__ void store_slowly(Pair pair, T* first, int pixels_left) const {
    const Output<T>& output = destination_.output;
#pragma unroll 1
    for (int i = 0; i < min(pixels_left, 2) * chunks; ++i) {
      const int second = i / chunks;
      const int chunk = i % chunks;
      if (chunk * chunk_spacing >= filters_left()) continue;
      auto totals = reinterpret_cast<const Vector<float, width>&>(pair.values[second][chunk]);
      output.store_biased(first + second * output.row_stride, first_filter_ + chunk * chunk_spacing,
                          totals.values);
    }
  }

  const Destination<T>& destination_;
  const float* bias_;
  int first_filter_;
};

}  // namespace warpbook::few_channels::by_mma
