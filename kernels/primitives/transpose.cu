// NCHW to NHWC and back are one job: each image is a matrix, of channels × pixels or the reverse,
// to be transposed. A block stages a tile as it lies in the source, moves its elements to where
// they lie in the target, also in shared memory, and sends that out:
//
//   source   a b c d e        target   a f k
//            f g h i j   ⇒             b g l
//            k l m n o                 …
//
// Short rows are taken whole, and then follow on from each other in one long run. That keeps three
// channels, or 49 pixels, as fast as any other number.
#include <algorithm>
#include <cstdint>

#include "common/arithmetic.hpp"
#include "kernels/launch.cuh"
#include "kernels/primitives/broadcast.hpp"
#include "kernels/primitives/rearrange.hpp"
#include "kernels/primitives/require.hpp"
#include "kernels/primitives/staging.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook {
namespace {

constexpr int threads = 256;
constexpr int sector_elements = 16;  // fill whole sectors of 32 bytes, in any type

/// The rows or the columns of the source.
struct Side {
  std::int64_t length;
  int tile;
  Divisor tiles;
};

/// The source or the target. T is an unsigned integer of the element's size.
template <class T>
struct Matrix {
  Staging<T> staging;
  bool is_one_run;
  int row_pitch;  // in shared memory
};

template <class T>
struct Transposition {
  Matrix<T> source, target;
  std::int64_t images;
  Side rows, cols;
  int tile_images;  // more than one only if images are taken whole
  // Threads share out the tile's lines, which run along its longer side.
  Divisor image_lines, line_threads;
  bool has_async_copy;
};

template <class T>
__device__ __forceinline__ StagedRuns<T> runs_of(const Matrix<T>& matrix, std::int64_t start,
                                                 int rows, int cols) {
  return {matrix.staging, start, matrix.is_one_run ? 1 : rows,
          matrix.is_one_run ? rows * cols : cols};
}

__device__ inline int part_within(std::int64_t first, int count, std::int64_t length) {
  return first + count <= length ? count : length - first;
}

template <class T>
__global__ void __launch_bounds__(threads) transpose(const __grid_constant__ Transposition<T> job) {
  const auto [rest, col_tile] = job.cols.tiles.divide(blockIdx.x);
  const auto [image_tile, row_tile] = job.rows.tiles.divide(rest);
  const std::int64_t first_image = std::int64_t{image_tile} * job.tile_images;
  const std::int64_t row = std::int64_t{row_tile} * job.rows.tile;
  const std::int64_t col = std::int64_t{col_tile} * job.cols.tile;
  const int images = part_within(first_image, job.tile_images, job.images);
  const int rows = part_within(row, job.rows.tile, job.rows.length);
  const int cols = part_within(col, job.cols.tile, job.cols.length);
  const std::int64_t start = first_image * job.rows.length * job.cols.length;
  const auto source = runs_of(job.source, start + row * job.cols.length + col, images * rows, cols);
  const auto target = runs_of(job.target, start + col * job.rows.length + row, images * cols, rows);

  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  source.start_loading(job.has_async_copy);
  wait_for_staging(job.has_async_copy);

  const bool along_rows = job.cols.tile >= job.rows.tile;
  const int ways = job.line_threads.value();
  const auto [line_in_tile, way] = job.line_threads.divide(threadIdx.x);
  const auto [image, line] = job.image_lines.divide(line_in_tile);
  if (image < images && line < (along_rows ? rows : cols)) {
    const int own_row = along_rows ? line : way;
    const int own_col = along_rows ? way : line;
    const T* from = source.first() + (image * rows + own_row) * job.source.row_pitch + own_col;
    T* to = target.first() + (image * cols + own_col) * job.target.row_pitch + own_row;
    const int from_step = along_rows ? ways : ways * job.source.row_pitch;
    const int to_step = along_rows ? ways * job.target.row_pitch : ways;
    constexpr int batch = 4;  // the compiler would not dare to load ahead of a store
    int left = job.line_threads.divide((along_rows ? cols : rows) + ways - 1 - way).quotient;
#pragma unroll 1
    for (; left >= batch; left -= batch, from += batch * from_step, to += batch * to_step) {
      T values[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) values[i] = from[i * from_step];
#pragma unroll
      for (int i = 0; i < batch; ++i) to[i * to_step] = values[i];
    }
#pragma unroll 1
    for (int i = 0; i < left; ++i) to[i * to_step] = from[i * from_step];
  }
  __syncthreads();
  target.store();
}

/// Cuts a side into even tiles of about `most`, in whole sectors.
Side side_of(std::int64_t length, std::int64_t most) {
  const std::int64_t even = ceil_div(length, ceil_div(length, most));
  const int tile = std::min(length, round_up(even, sector_elements));
  return {length, tile, Divisor(ceil_div(length, tile))};
}

template <class T>
Matrix<T> matrix_of(const void* tensor, std::int64_t size, int tile_rows, const Side& cols,
                    int shared_start) {
  // Rows of whole chunks stay apart, so that padding keeps a column out of a single bank.
  const bool is_whole = cols.tile == cols.length;
  if (is_whole && (cols.tile % chunk_elements<T> != 0 || cols.tile == chunk_elements<T>)) {
    return {Staging<T>::of(tensor, size, {1, tile_rows * cols.tile, 0, 1}, threads, shared_start),
            true, cols.tile};
  }
  const auto staging = Staging<T>::of(tensor, size, {tile_rows, cols.tile, cols.length, cols.tile},
                                      threads, shared_start);
  return {staging, false, staging.shared_pitch};
}

template <class T>
void transpose_images(std::int64_t images, std::int64_t height, std::int64_t width,
                      const void* from, void* to, cudaStream_t stream) {
  constexpr int tile_size = 16384;  // in bytes
  const int tile_elements = tile_size / sizeof(T);
  constexpr int usual_side = 64;
  // Cutting a side whose rows are not aligned would leave many short runs with ragged ends.
  const std::int64_t shorter = std::min(height, width);
  const int longest_whole = shorter % sector_elements == 0 ? usual_side + sector_elements : threads;
  const Side short_side = side_of(shorter, shorter <= longest_whole ? shorter : usual_side);
  const Side long_side = side_of(std::max(height, width), tile_elements / short_side.tile);
  const Side& rows = height <= width ? short_side : long_side;
  const Side& cols = height <= width ? long_side : short_side;
  const int lines = std::min(rows.tile, cols.tile);
  const int tile_images =
      std::clamp<std::int64_t>(tile_elements / (height * width), 1, threads / lines);

  const std::int64_t size = images * height * width;
  const Device device = Device::current();
  const Matrix<T> source = matrix_of<T>(from, size, tile_images * rows.tile, cols, 0);
  const Matrix<T> target =
      matrix_of<T>(to, size, tile_images * cols.tile, rows, source.staging.shared_end);
  const Transposition<T> job{
      source,        target,      images,         rows,
      cols,          tile_images, Divisor(lines), Divisor(threads / (tile_images * lines)),
      device.has_mma};
  const dim3 blocks(ceil_div(images, tile_images) * rows.tiles.value() * cols.tiles.value());
  launch(
      transpose<T>,
      {blocks, threads, static_cast<std::size_t>(target.staging.shared_end), /*starts_early=*/true},
      device, stream, job);
}

}  // namespace

void change_layout(const ImageShape& shape, DataType type, Layout from_layout, const void* from,
                   Layout to_layout, void* to, cudaStream_t stream) {
  const std::int64_t count = element_count(shape.as_stored(from_layout));
  const std::int64_t pixels = shape.height * shape.width;
  if (count == 0 || from_layout == to_layout || shape.channels == 1 || pixels == 1) {
    return convert(count, type, from, type, to, stream);
  }
  require_array(from, "the source");
  require_array(to, "the target");
  const std::int64_t height = from_layout == Layout::nchw ? shape.channels : pixels;
  const std::int64_t width = from_layout == Layout::nchw ? pixels : shape.channels;
  if (element_bytes(type) == 2) {
    transpose_images<std::uint16_t>(shape.batch, height, width, from, to, stream);
  } else {
    transpose_images<std::uint32_t>(shape.batch, height, width, from, to, stream);
  }
}

}  // namespace warpbook
