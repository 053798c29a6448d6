// The main loop for any GPU: tiles in shared memory, sums in registers, plain multiply-adds.
#pragma once

#include "kernels/gemm/product.cuh"
#include "kernels/launch.cuh"

namespace warpbook::simt {

inline constexpr int side = 16;  // the block is side × side threads
inline constexpr int threads = side * side;
inline constexpr int step_depth = simt_step_depth;
inline constexpr int vector_width = 4;  // a thread's rows and columns come in fours: one float4
inline constexpr int steps_per_partial_sum = terms_per_partial_sum / step_depth;

/// One step of an operand. It is stored transposed, so that a thread's rows are a vector load, and
/// padded, so that storing along the depth does not keep hitting one bank.
template <int Rows>
using Stage = float[step_depth][Rows + vector_width];

/// Carries a step of an operand through registers, so that its loads overlap the previous step.
template <int Rows, class Operand>
class Fetcher {
 public:
  __device__ Fetcher(const Operand& operand, int batch, int tile_row) : operand_(operand) {
    // Neighbouring threads go whichever way the memory is contiguous.
    first_row_ = operand.is_depth_major() ? threadIdx.x / depth_spacing : threadIdx.x % row_spacing;
    first_depth_ =
        operand.is_depth_major() ? threadIdx.x % depth_spacing : threadIdx.x / row_spacing;
#pragma unroll
    for (int i = 0; i < my_rows; ++i)
      rows_[i] = operand.row(batch, tile_row + first_row_ + i * row_spacing);
  }

  __device__ void fetch(int start) {
#pragma unroll
    for (int j = 0; j < my_depths; ++j) {
      const auto depth = operand_.at_depth(start + first_depth_ + j * depth_spacing);
#pragma unroll
      for (int i = 0; i < my_rows; ++i) values_[j][i] = element_or_zero(operand_, rows_[i], depth);
    }
  }

  __device__ void put(Stage<Rows>& stage) const {
#pragma unroll
    for (int j = 0; j < my_depths; ++j) {
#pragma unroll
      for (int i = 0; i < my_rows; ++i) {
        stage[first_depth_ + j * depth_spacing][first_row_ + i * row_spacing] = values_[j][i];
      }
    }
  }

 private:
  static constexpr int row_spacing = warp_threads;
  static constexpr int depth_spacing = threads / row_spacing;
  static constexpr int my_rows = Rows / row_spacing;
  static constexpr int my_depths = step_depth / depth_spacing;

  const Operand& operand_;
  int first_row_, first_depth_;
  typename Operand::Row rows_[my_rows];
  typename Operand::Element values_[my_depths][my_rows];
};

/// Moves a partial sum into the total. With `Carries`, what the rounding lost stays behind for the
/// next one (Kahan's summation), so that the error no longer grows with the depth.
template <bool Carries>
__device__ __forceinline__ void move_into(float& total, float& partial_sum) {
  const float before = total;
  total += partial_sum;
  partial_sum = Carries && isfinite(total) ? partial_sum - (total - before) : 0;
}

/// P is shaped like Product.
template <int Rows, int Columns, class P>
__global__ void __launch_bounds__(threads, 2)
    kernel(const __grid_constant__ P product, const TileGrid grid) {
  static_assert(Columns == side * vector_width && Rows % (side * vector_width) == 0);
  constexpr int my_rows = Rows / side;
  __shared__ __align__(16) Stage<Rows> a_stage;
  __shared__ __align__(16) Stage<Columns> b_stage;

  const TileCorner tile = grid.corner(blockIdx.x);
  const int my_row = threadIdx.x / side * my_rows;
  const int my_column = threadIdx.x % side * vector_width;
  const int steps = ceil_div(product.size.depth, step_depth);
  const int first_depth = product.first_depth(tile.batch);

  Fetcher<Rows, decltype(product.a)> a(product.a, tile.batch, tile.row);
  Fetcher<Columns, decltype(product.b)> b(product.b, tile.batch, tile.column);
  a.fetch(first_depth);
  b.fetch(first_depth);

  float sums[my_rows][vector_width]{};
  float partial_sums[my_rows][vector_width]{};
  for (int step = 0; step < steps;) {
    for (const int end = min(steps, step + steps_per_partial_sum); step < end; ++step) {
      __syncthreads();  // everyone has read the previous step
      a.put(a_stage);
      b.put(b_stage);
      __syncthreads();
      a.fetch(first_depth + (step + 1) * step_depth);  // past the end, has() gives zeros
      b.fetch(first_depth + (step + 1) * step_depth);
#pragma unroll
      for (int k = 0; k < step_depth; ++k) {
        const auto a_values = reinterpret_cast<const Vector<float, my_rows>&>(a_stage[k][my_row]);
        const auto b_values =
            reinterpret_cast<const Vector<float, vector_width>&>(b_stage[k][my_column]);
#pragma unroll
        for (int i = 0; i < my_rows; ++i) {
#pragma unroll
          for (int j = 0; j < vector_width; ++j)
            partial_sums[i][j] += a_values.values[i] * b_values.values[j];
        }
      }
    }
#pragma unroll
    for (int i = 0; i < my_rows * vector_width; ++i)
      move_into<P::is_deep>(sums[i / vector_width][i % vector_width],
                            partial_sums[i / vector_width][i % vector_width]);
  }

  const auto& output = product.output;
#pragma unroll
  for (int i = 0; i < my_rows; ++i) {
    const int row = tile.row + my_row + i;
    if (row >= output.rows) break;
    output.template store<vector_width>(output.row_start(tile.batch, row), tile.batch,
                                        tile.column + my_column, sums[i]);
  }
}

template <int Rows, int Columns, class P>
void run_product(const P& product, const Device& device, cudaStream_t stream) {
  const TileGrid grid(product.size, Rows, Columns);
  launch(kernel<Rows, Columns, P>, {dim3(grid.count()), threads}, device, stream, product, grid);
}

}  // namespace warpbook::simt
