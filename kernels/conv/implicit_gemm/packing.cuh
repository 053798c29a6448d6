// The kernel that copies a tensor into NHWC, with each group's channels padded to whole chunks.
//
// From NCHW that is a transposition. A "band" is the channels that make up one chunk of a packed
// pixel. A block stages some pixels of some bands just as they lie in memory, and then each thread
// collects chunks by reading down a band:
//
//              pixels →                                  chunks →
//   band 0   a a a a a a a a a a a               pixel 0   ab…h  ij…p
//            b b b b b b b b b b b                     1   ab…h  ij…p
//            …                           ⇒             2   ab…h  ij…p
//   band 1   i i i i i i i i i i i                     …
//
// Planes start at any address, yet every load is an aligned chunk: a run of pixels keeps its
// misalignment in shared memory, and brings along a few neighbours that nobody reads.
#pragma once

#include <cstdint>

#include "common/arithmetic.hpp"
#include "kernels/divisor.cuh"
#include "kernels/launch.cuh"
#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/instruction_set.cuh"
#include "kernels/vectors.cuh"

namespace warpbook::packing {

inline constexpr int threads = 256;
inline constexpr int resident_blocks = ptx::has_wgmma ? 8 : 4;  // not every GPU can hold eight
inline constexpr int padded_chunks_per_thread = 2;

/// The pixels of a plane that a strided 1×1 filter reads.
struct Sampling {
  bool keeps_all;
  Divisor width, kept_width, kept_pixels, row_stride, col_stride;

  __device__ int kept_before(int pixel) const {
    const auto [row, col] = width.divide(pixel);
    const auto [rows, rows_past] = row_stride.divide(row);
    const int cols = col_stride.divide(col + col_stride.value() - 1).quotient;
    return rows * kept_width.value() + (rows_past == 0 ? cols : kept_width.value());
  }

  __device__ int source_of(int kept) const {
    const auto [row, col] = kept_width.divide(kept);
    return row * row_stride.value() * width.value() + col * col_stride.value();
  }
};

/// How one tensor is packed. Weights count as images of one group each. Where the channels are
/// innermost already there is nothing to transpose, and each pixel counts as an image.
struct Job {
  bool transposes;
  std::int64_t images, plane, kept_plane, elements;
  int channels, group_channels;
  int chunks;  // of a packed pixel
  Divisor group_chunks;
  Sampling sampling;

  // A block takes one tile of images × chunks × pixels.
  int tile_images;
  Divisor tile_chunks;
  int tile_pixels;
  Divisor tiles_across_chunks, tiles_across_plane;
  int tiles;

  // The rest is for transposing.
  Divisor tile_bands, band_threads;
  Divisor run_chunks;             // the most that one run touches
  int channel_pitch, band_pitch;  // in shared memory, in elements
};

struct Tile {
  std::int64_t image, pixel;
  int chunk;
};

__device__ inline Tile tile_at(const Job& job, int index) {
  const auto [rest, across] = job.tiles_across_chunks.divide(index);
  const auto [images, along] = job.tiles_across_plane.divide(rest);
  return {std::int64_t{images} * job.tile_images, std::int64_t{along} * job.tile_pixels,
          across * job.tile_chunks.value()};
}

struct Band {
  std::int64_t image;
  int chunk, first_channel;
  int channels;  // that exist; none if the band lies outside the tile or the tensor
};

template <class T>
__device__ __forceinline__ Band band_at(const Job& job, const Tile& tile, int index) {
  const auto [image, chunk] = job.tile_chunks.divide(index);
  const auto [group, in_group] = job.group_chunks.divide(tile.chunk + chunk);
  const int skipped = in_group * chunk_elements<T>;
  const bool exists =
      image < job.tile_images && tile.image + image < job.images && tile.chunk + chunk < job.chunks;
  return {tile.image + image, tile.chunk + chunk, group * job.group_channels + skipped,
          exists ? min(job.group_channels - skipped, chunk_elements<T>) : 0};
}

template <class T>
using Chunk = Vector<T, chunk_elements<T>>;

/// A chunk of at least one channel. The others read the last again: a load under a condition costs
/// more than a needless one.
template <class T>
__device__ __forceinline__ Chunk<T> collect(const T* first, int pitch, int channels) {
  Chunk<T> chunk;
#pragma unroll
  for (int i = 0; i < chunk_elements<T>; ++i) {
    const T value = first[min(i, channels - 1) * pitch];
    chunk.values[i] = i < channels ? value : 0;
  }
  return chunk;
}

template <class T>
__device__ __forceinline__ void pad(const Job& job, const Tile& tile, const T* from, Chunk<T>* to) {
#pragma unroll 1
  for (int i = 0; i < padded_chunks_per_thread; ++i) {
    const Band band = band_at<T>(job, tile, threadIdx.x + i * threads);
    if (band.channels == 0) continue;
    std::int64_t pixel = band.image;
    if (!job.sampling.keeps_all) {
      const auto [image, kept] = job.sampling.kept_pixels.divide(pixel);
      pixel = image * job.plane + job.sampling.source_of(kept);
    }
    to[band.image * job.chunks + band.chunk] =
        collect(from + pixel * job.channels + band.first_channel, 1, band.channels);
  }
}

/// Where a band's part of the tile starts in the tensor.
__device__ inline std::int64_t start_of(const Job& job, const Tile& tile, const Band& band) {
  return (band.image * job.channels + band.first_channel) * job.plane + tile.pixel;
}

/// How many elements past an aligned address this one is.
template <class T>
__device__ __forceinline__ int misalignment(const T* element) {
  return reinterpret_cast<std::uintptr_t>(element) % chunk_bytes / sizeof(T);
}

template <class T>
__device__ __forceinline__ void stage(const Job& job, const Tile& tile, int pixels, const T* from,
                                      T* staged) {
  const auto [band_index, thread] = job.band_threads.divide(threadIdx.x);
  const Band band = band_at<T>(job, tile, band_index);
  if (band.channels == 0) return;
  const std::int64_t start = start_of(job, tile, band);
  const T* const source = from + start;
  const unsigned shift = misalignment(source);
  staged += band_index * job.band_pitch;

  const bool is_one_run = pixels == job.plane;  // whole planes follow on from each other
  const int runs = is_one_run ? 1 : band.channels;
  const int length = is_one_run ? band.channels * pixels : pixels;
  const std::int64_t span =
      round_up<std::uint64_t>(shift + (runs - 1) * job.plane + length, chunk_elements<T>);
  if (start < shift || start - shift + span > job.elements) {  // chunks would overhang the tensor
#pragma unroll 1
    for (int run = 0; run < runs; ++run) {
#pragma unroll 4
      for (int i = thread; i < length; i += job.band_threads.value())
        staged[shift + run * job.channel_pitch + i] = source[run * job.plane + i];
    }
    return;
  }

  const Divisor run_chunks = job.run_chunks;
#pragma unroll 1
  for (int i = thread; i < runs * run_chunks.value(); i += job.band_threads.value()) {
    const auto [run, chunk] = run_chunks.divide(i);
    const unsigned run_start = shift + run * job.channel_pitch;
    const int in_run = chunk * chunk_elements<T> - static_cast<int>(run_start % chunk_elements<T>);
    if (in_run >= length) continue;
    ptx::copy_async(staged + (run_start + in_run), source + run * job.plane + in_run, true);
  }
}

template <class T>
__device__ __forceinline__ void transpose(const Job& job, const Tile& tile, const T* from,
                                          Chunk<T>* to) {
  const Sampling& sampling = job.sampling;
  const int pixels =
      tile.pixel + job.tile_pixels < job.plane ? job.tile_pixels : job.plane - tile.pixel;
  const std::int64_t first_kept =
      sampling.keeps_all ? tile.pixel : sampling.kept_before(tile.pixel);
  const int kept =
      sampling.keeps_all ? pixels : sampling.kept_before(tile.pixel + pixels) - first_kept;
  if (kept == 0) return;

  T* const staged = dynamic_shared_memory<T>();
  stage(job, tile, pixels, from, staged);
  ptx::copy_async_commit();

  // Neighbouring threads now take neighbouring bands, so that they write whole lines.
  const auto [thread, band_index] = job.tile_bands.divide(threadIdx.x);
  const Band band = band_at<T>(job, tile, band_index);
  const T* const source =
      staged + band_index * job.band_pitch + misalignment(from + start_of(job, tile, band));
  Chunk<T>* const target =
      to + (band.image * job.kept_plane + first_kept) * job.chunks + band.chunk;
  ptx::copy_async_wait<0>();
  __syncthreads();

  if (band.channels == 0 || thread >= job.band_threads.value()) return;
  const auto collect_all = [&](int channels) {
#pragma unroll 1
    for (int i = thread; i < kept; i += job.band_threads.value()) {
      const int pixel = sampling.keeps_all ? i : sampling.source_of(first_kept + i) - tile.pixel;
      target[std::int64_t{i} * job.chunks] = collect(source + pixel, job.channel_pitch, channels);
    }
  };
  if (band.channels == chunk_elements<T>) {
    collect_all(chunk_elements<T>);  // a constant makes for half the instructions
  } else {
    collect_all(band.channels);
  }
}

/// T is an unsigned integer of the element's size.
template <class T>
struct Operand {
  Job job;
  const T* from;
  Chunk<T>* to;
};

template <class T>
__device__ __forceinline__ void pack_tile(const Operand<T>& operand, int index) {
  const Tile tile = tile_at(operand.job, index);
  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  if (operand.job.transposes) {
    transpose(operand.job, tile, operand.from, operand.to);
  } else {
    pad(operand.job, tile, operand.from, operand.to);
  }
}

/// The first blocks take the input, and the rest the weights.
template <class T>
__global__ void __launch_bounds__(threads, resident_blocks)
    pack(const __grid_constant__ Operand<T> input, const __grid_constant__ Operand<T> weights) {
  if constexpr (ptx::has_mma) {  // as have all the kernels that want packed operands
    const int index = blockIdx.x;
    if (index < input.job.tiles) {
      pack_tile(input, index);
    } else {
      pack_tile(weights, index - input.job.tiles);
    }
  }
}

}  // namespace warpbook::packing
