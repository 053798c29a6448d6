// First layers on mma.sync: lanes take their registers of A straight from the halo.
//
// The order of the depth is ours to choose, as long as both operands agree. Here each lane gives
// each mma one "piece" of 8 bytes: four channels of a pixel in 16 bits, two in tf32.
//
//   lane % 4:      0       1       2       3
//   slice 0:     tap 0   tap 1   tap 2   tap 3
//   slice 1:     tap 4   tap 5   tap 6   tap 7   ...
//
// A pixel of more than one piece has them in separate planes, and the taps start over for each.
#pragma once

#include "kernels/conv/implicit_gemm/few_channels/by_mma_epilogue.cuh"
#include "kernels/gemm/split.cuh"
#include "kernels/ptx/barriers.cuh"
#include "kernels/ptx/instruction_set.cuh"

namespace warpbook::few_channels::by_mma {

using Piece = uint2;
inline constexpr int pieces_per_slice = slice_bytes / sizeof(Piece);
template <class T>
inline constexpr int piece_channels = sizeof(Piece) / sizeof(T);

// A tile is made of runs of 16 pixels side by side, each one the rows of a fragment.
inline constexpr int run_pixels = fragment_rows;
inline constexpr int warp_runs = 2;  // at a time
inline constexpr int team_runs = team_warps * warp_runs;

struct Geometry : Staging {
  int out_height, out_width;
  int runs;
  Divisor runs_across;
  TileGrid grid;  // of one output plane for each image
  int plane_pieces, halo_pieces, slices;
};

/// Dynamic shared memory, in this order.
template <class T>
struct Shared {
  WeightStep<T>* weights;  // [step]
  float* bias;             // [column]
  int* piece_offsets;      // [slice][lane % 4]: from a window's corner in the halo
  Piece* halos;            // [team][plane][row][col], each team's followed by a piece of zeros
};

template <bool Split, class T>
__device__ __forceinline__ void prepare(const Shared<T>& shared, const Geometry& geometry,
                                        const T* weights, const Output<T>& output) {
  const ConvShape& shape = geometry.shape;
  const int taps = shape.taps();
  const auto depth_of = [&](unsigned tap, unsigned channel) {
    // mma pairs a lane's two words with the same word of a slice's two chunks.
    constexpr int word_elements = piece_channels<T> / 2;
    const unsigned piece = channel / piece_channels<T> * taps + tap;
    return DepthPlace{piece / pieces_per_slice * chunks_per_slice + channel / word_elements % 2,
                      piece % pieces_per_slice * word_elements + channel % word_elements};
  };
  stage_weights<Split>(shared.weights, geometry, weights, depth_of,
                       [](unsigned filter) { return column_of<T>(filter); });

  for (int piece = threadIdx.x; piece < geometry.slices * pieces_per_slice; piece += blockDim.x) {
    const int tap = piece % taps;
    shared.piece_offsets[piece] =
        piece / taps * geometry.plane_pieces +
        tap / shape.filter_width * shape.dilation.h * geometry.halo_width.value() +
        tap % shape.filter_width * shape.dilation.w;
  }
  if (threadIdx.x < tile_filters)
    shared.bias[column_of<T>(threadIdx.x)] = output.bias_at(0, first_filter() + threadIdx.x);
  __syncthreads();
}

/// `windows` are the corners, in the halo, of the first of the lane's two pixels in each run.
template <bool Split, class T>
__device__ __forceinline__ void multiply(RunSums (&sums)[warp_runs], const Shared<T>& shared,
                                         const Piece* halo, const int (&windows)[warp_runs],
                                         const Geometry& geometry) {
  const unsigned lane = threadIdx.x % warp_threads;
#pragma unroll 1
  for (unsigned slice = 0; slice < static_cast<unsigned>(geometry.slices); ++slice) {
    const int offset = shared.piece_offsets[slice * pieces_per_slice + lane % pieces_per_slice];
    std::uint32_t a[warp_runs][4];
#pragma unroll
    for (int run = 0; run < warp_runs; ++run) {
#pragma unroll
      for (int second = 0; second < 2; ++second) {
        // Spare pieces read the zeros. Their zero weights alone would turn a pixel's Inf into NaN.
        const Piece piece = halo[min(windows[run] + second * geometry.shape.stride.w + offset,
                                     geometry.halo_pieces)];
        a[run][second] = piece.x;
        a[run][second + 2] = piece.y;
      }
    }

    WeightStep<T>& weights = shared.weights[slice / slices_per_step];
    const int chunk = slice % slices_per_step * chunks_per_slice + lane / 8 % 2;
#pragma unroll
    for (int j = 0; j < filter_fragments; j += 2) {
      std::uint32_t b[4];
      ptx::load_matrices(b, &weights.chunk((j + lane / 16) * fragment_columns + lane % 8, chunk));
#pragma unroll
      for (int run = 0; run < warp_runs; ++run) {
        multiply_fragments<T, Split>(sums[run][j], a[run], {b[0], b[1]});
        multiply_fragments<T, Split>(sums[run][j + 1], a[run], {b[2], b[3]});
      }
    }
  }
}

/// One warp's runs, from `first_run` on.
template <bool Split, class T>
__device__ __forceinline__ void compute_runs(int first_run, const TileCorner& tile,
                                             const Shared<T>& shared, const Piece* halo,
                                             const Geometry& geometry,
                                             const Epilogue<T>& epilogue) {
  const ConvShape& shape = geometry.shape;
  int rows[warp_runs];
  int cols[warp_runs];
  int windows[warp_runs];
#pragma unroll
  for (int run = 0; run < warp_runs; ++run) {
    const auto [row, across] = geometry.runs_across.divide(first_run + run);
    const int col = across * run_pixels + 2 * row_in_fragment();
    rows[run] = tile.row + row;
    cols[run] = tile.column + col;
    windows[run] = row * shape.stride.h * geometry.halo_width.value() + col * shape.stride.w;
  }

  RunSums sums[warp_runs]{};
  multiply<Split>(sums, shared, halo, windows, geometry);
#pragma unroll
  for (int run = 0; run < warp_runs; ++run) {
    if (rows[run] >= geometry.out_height) continue;
    epilogue.store(sums[run], tile.batch, rows[run] * geometry.out_width + cols[run],
                   geometry.out_width - cols[run]);
  }
}

template <class T, bool Split>
__global__ void __launch_bounds__(most_teams* team_threads, 1)
    kernel(const __grid_constant__ Geometry geometry, const T* input, const T* weights,
           const __grid_constant__ Destination<T> destination) {
  if constexpr (ptx::has_mma) {
    const int teams = blockDim.x / team_threads;
    const int team = threadIdx.x / team_threads;
    Shared<T> shared{dynamic_shared_memory<WeightStep<T>>()};
    shared.bias =
        reinterpret_cast<float*>(shared.weights + ceil_div(geometry.slices, slices_per_step));
    shared.piece_offsets = reinterpret_cast<int*>(shared.bias + tile_filters);
    shared.halos =
        reinterpret_cast<Piece*>(shared.piece_offsets + geometry.slices * pieces_per_slice);
    clear_shared_memory(shared.weights, shared.halos + teams * (geometry.halo_pieces + 1));
    ptx::wait_for_previous_grid();
    ptx::let_next_grid_start();
    prepare<Split>(shared, geometry, weights, destination.output);

    Piece* const halo = shared.halos + team * (geometry.halo_pieces + 1);
    const auto top_of = [&](int col, unsigned channel) {
      Piece* const piece = halo + (channel / piece_channels<T> * geometry.plane_pieces + col);
      return reinterpret_cast<T*>(piece) + channel % piece_channels<T>;
    };
    const Epilogue<T> epilogue(destination, shared.bias);
    const int warp = threadIdx.x / warp_threads % team_warps;
    for (int index = team * gridDim.y + blockIdx.y; index < geometry.grid.count();
         index += teams * gridDim.y) {
      const TileCorner tile = geometry.grid.corner(index);
      stage_halo<Split>(geometry, input, tile, geometry.halo_width.value() * piece_channels<T>,
                        top_of);
      ptx::named_barrier_wait(1 + team, team_threads);
      if (index + teams * gridDim.y < static_cast<unsigned>(geometry.grid.count())) {
        prefetch_halo(geometry, input, geometry.grid.corner(index + teams * gridDim.y));
      }
      for (int run = warp * warp_runs; run < geometry.runs; run += team_runs) {
        compute_runs<Split>(run, tile, shared, halo, geometry, epilogue);
      }
      ptx::named_barrier_wait(1 + team, team_threads);  // the halo is free for the next tile
    }
  }
}

}  // namespace warpbook::few_channels::by_mma
