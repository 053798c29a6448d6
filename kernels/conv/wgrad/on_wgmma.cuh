// How the weights' gradient enters and leaves the wgmma loop. In NHWC a box of 64 pixels × 64
// channels is a square of a transposed operand, which in 16 bits wgmma reads as it is.
//
//              dy: filters             x: 64 channels of one tap after another
//             ┌──────┬──────┐         ┌──────┬──────┬──────┐
//   64 pixels │      │      │         │      │      │      │      one step of a 128 × 192 tile
//             └──────┴──────┘         └──────┴──────┴──────┘
//
// Where a group's filters or channels end within a square, it goes on with the next group's or with
// zeros. That does no harm, as those rows and columns of the tile are dropped.
#pragma once

#include "kernels/conv/wgrad/operands.cuh"
#include "kernels/gemm/wgmma_boxes.cuh"
#include "kernels/gemm/wgmma_descriptor.cuh"

namespace warpbook::wgrad {

using wgmma::square_side;

/// A tap takes whole squares, unless it is the only one.
inline int tap_columns(const ConvShape& shape) {
  return round_up(shape.channels_per_group(), shape.taps() == 1 ? 1 : square_side);
}

template <class T, int Rows, int Columns>
class SquareLoader {
 public:
  static constexpr bool by_tma = true;
  static constexpr int threads = 1;
  static constexpr bool transposes_a = true;
  static constexpr bool transposes_b = true;
  static constexpr bool has_empty_tiles = false;

  SquareLoader(const ConvShape& shape, const GemmSize& size, const ConvTensors& tensors)
      : dy_(matrix_map({tensors.weights, operand_type<T>, static_cast<int>(shape.out_pixels()),
                        shape.filters, 1, shape.filters, shape.filters},
                       square_side)),
        x_(im2col_map(tensors.input, operand_type<T>, shape, square_side)),
        geometry_(shape),
        size_(size),
        pixels_(shape.out_pixels()),
        groups_(shape.groups),
        tap_columns_(tap_columns(shape)),
        filter_width_(shape.filter_width) {}

  __device__ int steps_of(const TileCorner& tile) const {
    return ceil_div(min(size_.depth, pixels_ - first_pixel(tile)), square_side);
  }

  __device__ void prefetch(const TileCorner& tile, int first_step, int end_step) const {
    ptx::prefetch_tensor_map(dy_);
    ptx::prefetch_tensor_map(x_);
    const Squares squares = squares_of(tile);
#pragma unroll 1
    for (int step = first_step; step < min(end_step, first_step + prefetched_steps); ++step)
      prefetch_step(tile, squares, first_pixel(tile) + step * square_side);
  }

  template <int, int, class Ring>
  __device__ void load_tile(Ring& ring, unsigned& position, const TileCorner& tile) const {
    load_steps<Columns>(ring, position, tile, 0, steps_of(tile));
  }

  template <int, class Ring>
  __device__ void load_steps(Ring& ring, unsigned& position, const TileCorner& tile, int first_step,
                             int end_step) const {
    const Squares squares = squares_of(tile);
    int pixel = first_pixel(tile) + first_step * square_side;
#pragma unroll 1
    for (int step = first_step; step < end_step; ++step, ++position, pixel += square_side) {
      const Window window = geometry_.window_of(pixel);
      auto& stage = ring.wait_until_empty(position);
      std::uint64_t* const full = ring.full_barrier(position);
      ptx::mbarrier_arrive_expecting(full, sizeof stage);
#pragma unroll
      for (int i = 0; i < Rows / square_side; ++i)
        ptx::tma_load(stage.a.chunks[i * square_side], dy_, full, squares.filters[i], pixel, 0);
#pragma unroll
      for (int i = 0; i < Columns / square_side; ++i) {
        const Tap& tap = squares.taps[i];
        ptx::tma_load_im2col(stage.b.chunks[i * square_side], x_, full, tap.channel, window.left,
                             window.top, window.image, tap.right, tap.down);
      }
    }
  }

 private:
  static constexpr int prefetched_steps = 4;

  struct Tap {
    int channel, down, right;
  };
  /// Where a tile's squares start.
  struct Squares {
    int filters[Rows / square_side];
    Tap taps[Columns / square_side];
  };

  __device__ int first_pixel(const TileCorner& tile) const {
    return groups_.divide(tile.batch).quotient * size_.depth;
  }

  /// A square past the end repeats the tile's first, since TMA is slow to make zeros.
  __device__ Squares squares_of(const TileCorner& tile) const {
    const int group = groups_.divide(tile.batch).remainder;
    Squares squares;
#pragma unroll
    for (int i = 0; i < Rows / square_side; ++i) {
      const int row = tile.row + i * square_side;
      squares.filters[i] = group * size_.rows + (row < size_.rows ? row : tile.row);
    }
#pragma unroll
    for (int i = 0; i < Columns / square_side; ++i) {
      const int column = tile.column + i * square_side;
      const auto [tap, channel] =
          tap_columns_.divide(column < size_.columns ? column : tile.column);
      const auto [filter_row, filter_col] = filter_width_.divide(tap);
      squares.taps[i] = {static_cast<int>(group * geometry_.group_channels) + channel,
                         filter_row * geometry_.shape.dilation.h,
                         filter_col * geometry_.shape.dilation.w};
    }
    return squares;
  }

  /// Of the blocks that will read the same pixels, just one asks for them.
  __device__ void prefetch_step(const TileCorner& tile, const Squares& squares, int pixel) const {
    const ConvShape& shape = geometry_.shape;
    const Window window = geometry_.window_of(pixel);
#pragma unroll
    for (const int filter : squares.filters) {
      if (tile.column == 0) ptx::tma_prefetch(dy_, filter, pixel, 0);
    }
#pragma unroll
    for (const Tap& tap : squares.taps) {
      if (tile.row == 0 && tap.right < shape.stride.w) {
        ptx::tma_prefetch_im2col(x_, tap.channel, window.left, window.top, window.image, tap.right,
                                 tap.down);
      }
    }
  }

  CUtensorMap dy_, x_;
  WindowGeometry geometry_;
  GemmSize size_;
  int pixels_;
  Divisor groups_, tap_columns_, filter_width_;
};

/// Dense matrices for TMA to store, either of sums or of dw itself.
template <class T>
struct SumsDestination {
  CUtensorMap map;
  bool rounds;

  SumsDestination(const GemmSize& size, const ConvTensors& tensors, float* sums)
      : map(matrix_map(
            {sums ? sums : tensors.output, sums ? DataType::fp32 : result_type<T>, size.rows,
             size.columns, size.batch, size.columns, std::int64_t{size.rows} * size.columns},
            fragment_rows)),
        rounds(!sums) {}

  __device__ void prefetch() const { ptx::prefetch_tensor_map(map); }

  class Writer {
   public:
    __device__ Writer(const SumsDestination& destination, wgmma::OutputBox<T>* boxes,
                      int /*consumer*/)
        : destination_(destination),
          rounded_(boxes),
          floats_(reinterpret_cast<wgmma::OutputBox<float>*>(boxes)) {}

    template <int Fragments>
    __device__ __forceinline__ void store_slab(float (&sums)[Fragments][4],
                                               const TileCorner& slab) {
      if (destination_.rounds) {
        store_through(rounded_, sums, slab);
      } else {
        store_through(floats_, sums, slab);
      }
    }

    __device__ void finish() const { floats_.finish(); }

   private:
    template <class Element, int Fragments>
    __device__ __forceinline__ void store_through(wgmma::Boxes<Element>& boxes,
                                                  float (&sums)[Fragments][4],
                                                  const TileCorner& slab) const {
#pragma unroll
      for (int first = 0; first < Fragments; first += wgmma::box_fragments<Element>) {
        auto& box = boxes.take();
        boxes.fill(box, &sums[first]);
        boxes.send(box, destination_.map,
                   {slab.batch, slab.row, slab.column + first * fragment_columns});
      }
    }

    const SumsDestination& destination_;
    wgmma::Boxes<T> rounded_;
    wgmma::Boxes<float> floats_;
  };
};

}  // namespace warpbook::wgrad
