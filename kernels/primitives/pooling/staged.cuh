// Small windows in NCHW, whose rows may start anywhere, and in NHWC with a few odd channels.
//
// Whole rows follow on from each other in memory, so a block can stage them in chunks whatever
// their width. It takes a run for each of its threads' lanes. A run is some rows of a
// large plane, or several small planes:
//
//   lane 0   plane 0, rows 16-31            lane 0   planes 0-19
//   lane 1   plane 1, rows 16-31     or     lane 1   planes 20-39
//   …                                       …
//
// The results are collected in shared memory too, and leave in chunks. In NHWC a "plane" is an
// image, and each of its pixels has several elements.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/arithmetic.hpp"
#include "kernels/launch.cuh"
#include "kernels/primitives/pooling/small_window.cuh"
#include "kernels/primitives/staging.cuh"
#include "kernels/ptx/barriers.cuh"

namespace warpbook::pool::staged {

inline constexpr int most_threads = 256;

template <class T, int Lanes>
struct View {
  static constexpr int lanes = Lanes;
  // All in bytes. Shared memory adds a lane's offset for free, since it is the same for all
  // threads.
  int origin;  // where row 0 would be
  int row_pitch, col_pitch;
  const int* lane_offsets;
  bool exists;

  __device__ __forceinline__ T& at(int lane, int row, int col) const {
    unsigned char* const first =
        dynamic_shared_memory<unsigned char>() + (row * row_pitch + (col * col_pitch + origin));
    return *reinterpret_cast<T*>(lane == 0 ? first : first + lane_offsets[lane]);
  }
  __device__ __forceinline__ Vector<T, lanes> load(int row, int col) const {
    Vector<T, lanes> loaded;
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) loaded.values[lane] = at(lane, row, col);
    return loaded;
  }
  /// For bytes: each is widened to half a word.
  __device__ __forceinline__ Vector<unsigned, lanes / 2> load_pairs(int row, int col) const {
    Vector<unsigned, lanes / 2> pairs;
#pragma unroll
    for (int i = 0; i < lanes / 2; ++i)
      pairs.values[i] = at(2 * i, row, col) + (at(2 * i + 1, row, col) << 16);
    return pairs;
  }
  __device__ __forceinline__ void store(int row, int col, const Vector<T, lanes>& stored) const {
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) at(lane, row, col) = stored.values[lane];
  }
};

/// The source or the target.
struct Plane {
  int rows, row_elements;
  __host__ __device__ std::int64_t size() const { return std::int64_t{rows} * row_elements; }
};

struct Tiling {
  Plane source, target;
  Span rows, cols;           // a plane's cells
  int run_planes, run_rows;  // of cells; several planes only if they are whole
  Divisor plane_tiles;
  Divisor depth, width, strips;  // the threads of a plane, the innermost first
  int strip_rows;

  __host__ __device__ int items() const {
    return run_planes * strips.value() * width.value() * depth.value();
  }
};

template <class T, int Lanes>
struct Array {
  Staging<T> staging;
  int lane_offsets[Lanes];
};

template <class T>
struct Job {
  static constexpr int runs = chunk_elements<T>;
  Geometry geometry;
  Tiling tiling;
  Array<T, runs> source, target;
  Array<std::uint8_t, runs> winners;
  bool has_async_copy;
};

/// A block's part of one array.
template <class T, int Lanes>
struct Tile {
  const Array<T, Lanes>& array;
  StagedRuns<T> staged;
  const Plane& plane;
  int first_row;
  bool exists;

  __device__ __forceinline__ Tile(const Array<T, Lanes>& whole, const Plane& shape,
                                  std::int64_t first_plane, int planes, Span rows)
      : array(whole),
        staged(whole.staging,
               first_plane * shape.size() + std::int64_t{rows.first} * shape.row_elements, Lanes,
               ((planes - 1) * shape.rows + rows.size()) * shape.row_elements),
        plane(shape),
        first_row(rows.first),
        exists(whole.staging.tensor != nullptr) {}

  __device__ __forceinline__ View<T, Lanes> view(int plane_in_run, int channel, int depth) const {
    constexpr int bytes = sizeof(T);
    const int origin = (plane_in_run * plane.rows - first_row) * plane.row_elements + channel;
    const int start =
        reinterpret_cast<unsigned char*>(staged.first()) - dynamic_shared_memory<unsigned char>();
    return {start + origin * bytes, plane.row_elements * bytes, depth * bytes, array.lane_offsets,
            exists};
  }
};

template <class Pass>
__global__ void __launch_bounds__(most_threads, 3)
    kernel(const __grid_constant__ Job<typename Pass::T> job) {
  const Tiling& tiling = job.tiling;
  const auto [group, in_plane] = tiling.plane_tiles.divide(blockIdx.x);
  const std::int64_t first_plane = std::int64_t{group} * job.runs * tiling.run_planes;
  const int first_row = tiling.rows.first + in_plane * tiling.run_rows;
  const Span rows{first_row, min(first_row + tiling.run_rows, tiling.rows.end)};
  const Span source_rows = Pass::source_of(job.geometry.rows, rows);
  const Span target_rows = Pass::target_of(job.geometry.rows, rows);
  const Tile source(job.source, tiling.source, first_plane, tiling.run_planes, source_rows);
  const Tile target(job.target, tiling.target, first_plane, tiling.run_planes, target_rows);
  const Tile winners(job.winners, Pass::is_forward ? tiling.target : tiling.source, first_plane,
                     tiling.run_planes, Pass::is_forward ? target_rows : source_rows);

  ptx::wait_for_previous_grid();
  ptx::let_next_grid_start();
  source.staged.start_loading(job.has_async_copy);
  if constexpr (Pass::is_max && !Pass::is_forward) winners.staged.start_loading(job.has_async_copy);
  wait_for_staging(job.has_async_copy);

  const int depth = tiling.depth.value();
  const int items = tiling.items();
#pragma unroll 1
  for (int item = threadIdx.x; item < items; item += blockDim.x) {
    const auto [pixel, channel] = tiling.depth.divide(item);
    const auto [line, col] = tiling.width.divide(pixel);
    const auto [plane, strip] = tiling.strips.divide(line);
    const int top = rows.first + strip * tiling.strip_rows;
    if (top >= rows.end) continue;
    slide<Pass>(job.geometry,
                {{top, min(top + tiling.strip_rows, rows.end)}, tiling.cols.first + col},
                source.view(plane, channel, depth), target.view(plane, channel, depth),
                winners.view(plane, channel, depth));
  }
  __syncthreads();

  target.staged.store();
  if (Pass::is_max && Pass::is_forward && winners.exists) winners.staged.store();
}

/// `depth` is the number of elements in a pixel.
inline Tiling tiling_for(const Call& call, std::int64_t planes, int depth, int runs, Span rows,
                         Span cols) {
  constexpr int tile_bytes = 40000;
  const int run_bytes = tile_bytes / runs;
  constexpr int least_strip_rows = 4;  // each strip reads two rows that are its neighbour's
  constexpr int usual_threads = 128;
  const auto plane_of = [&](const ImageShape& shape) {
    return Plane{static_cast<int>(shape.height), static_cast<int>(shape.width * depth)};
  };
  const Plane source = plane_of(call.source_shape());
  const Plane target = plane_of(call.target_shape());
  const std::int64_t plane_bytes =
      (source.size() + target.size()) * element_bytes(call.problem.type) +
      (call.winners ? (call.is_forward ? target : source).size() : 0);
  const int run_planes =
      std::clamp<std::int64_t>(run_bytes / plane_bytes, 1, ceil_div(planes, runs));
  const int run_rows = ceil_div<std::int64_t>(rows.size(), ceil_div(plane_bytes, run_bytes));
  const int strips = std::clamp(usual_threads / (run_planes * cols.size() * depth), 1,
                                ceil_div(run_rows, least_strip_rows));
  const int strip_rows = ceil_div(run_rows, strips);
  return {source,
          target,
          rows,
          cols,
          run_planes,
          run_rows,
          Divisor(ceil_div(rows.size(), run_rows)),
          Divisor(depth),
          Divisor(cols.size()),
          Divisor(ceil_div(run_rows, strip_rows)),
          strip_rows};
}

template <class Pass>
bool try_to_run(const Call& call) {
  using T = typename Pass::T;
  constexpr int runs = Job<T>::runs;
  const PoolProblem& problem = call.problem;
  const Device device = Device::current();
  const int depth = problem.layout == Layout::nhwc ? problem.input.channels : 1;
  const std::int64_t planes = problem.input.batch * problem.input.channels / depth;
  const std::int64_t padded_row = (problem.input.width + 2) * depth;
  if (padded_row > device.shared_bytes_per_block ||
      padded_row * problem.input.height > largest_extent)
    return false;

  const Geometry geometry = geometry_of(problem);
  const Tiling tiling =
      tiling_for(call, planes, depth, runs, Pass::cells(geometry.rows), Pass::cells(geometry.cols));
  const int input_rows = tiling.run_rows * problem.stride.h;
  const int overlap = problem.window.h - problem.stride.h;
  const int source_rows = (Pass::is_forward ? input_rows : tiling.run_rows) + overlap;
  const int target_rows = Pass::is_forward ? tiling.run_rows : input_rows;
  const int items = tiling.items();
  const int threads = round_up(ceil_div(items, ceil_div(items, most_threads)), warp_threads);
  int shared_bytes = 0;
  const auto staging = [&]<class Element>(Element, const void* array, bool is_source) {
    const Plane& plane = is_source ? tiling.source : tiling.target;
    const int rows = std::min(is_source ? source_rows : target_rows, plane.rows);
    const auto part = Staging<Element>::of(
        array, planes * plane.size(),
        {runs, ((tiling.run_planes - 1) * plane.rows + rows) * plane.row_elements,
         tiling.run_planes * plane.size(), plane.row_elements},
        threads, shared_bytes);
    shared_bytes = part.shared_end;
    Array<Element, runs> laid_out{part, {}};
    for (int lane = 0; lane < runs; ++lane)
      laid_out.lane_offsets[lane] = lane * part.shared_pitch * sizeof(Element);
    return laid_out;
  };
  const Job<T> job{geometry,
                   tiling,
                   staging(T{}, call.source, true),
                   staging(T{}, call.target, false),
                   staging(std::uint8_t{}, call.winners, !Pass::is_forward),
                   device.has_mma};
  const std::int64_t blocks =
      ceil_div(planes, runs * tiling.run_planes) * tiling.plane_tiles.value();
  if (shared_bytes > device.shared_bytes_per_block || blocks > largest_extent) return false;

  launch(kernel<Pass>,
         {dim3(blocks), threads, static_cast<std::size_t>(shared_bytes), /*starts_early=*/true},
         device, call.stream, job);
  return true;
}

}  // namespace warpbook::pool::staged
