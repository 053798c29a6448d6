// The weights' gradient on the mma loop.
#include "kernels/conv/wgrad/operands.cuh"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/gemm/mma_loop.cuh"
#include "kernels/gemm/mma_transposed.cuh"

namespace warpbook::wgrad {
namespace {

constexpr double addressing_slowdown = 1.25;  // beside the forward pass, unless splitting hides it
constexpr int warps = 4;
constexpr int threads = warps * warp_threads;

template <class T>
struct Operands {
  GemmSize size;
  Im2col<T> dy, x;
  SumsOutput<T, /*InVectors=*/true> output;
};

template <class T, int Rows, int Columns, bool Split>
__global__ void __launch_bounds__(threads, 2)
    kernel(const __grid_constant__ Operands<T> operands, const TileGrid grid) {
  if constexpr (ptx::has_mma) {
    const auto& [size, dy, x, output] = operands;
    const TileCorner tile = grid.corner(blockIdx.x);
    const int group = tile.batch % x.shape.groups;
    const int first_pixel = tile.batch / x.shape.groups * size.depth;
    mma::TransposedCopier<Rows, threads, Im2col<T>> a(dy, group, tile.row, first_pixel);
    mma::TransposedCopier<Columns, threads, Im2col<T>> b(x, group, tile.column, first_pixel);
    mma::WarpTile<T, Rows, Columns, warps, Split, mma::TransposedFragments<T>> mine;
    mma::multiply_pipelined(mine, dynamic_shared_memory<ProductStage<T, Rows, Columns>>(), a, b,
                            ceil_div(min(size.depth, x.pixels - first_pixel), stage_depth<T>));

    mine.for_each_pair([&, &output = output](int row, int column, const float* sums) {
      if (tile.row + row >= output.rows) return;
      output.template store<2>(output.row_start(tile.batch, tile.row + row), tile.batch,
                               tile.column + column, sums);
    });
  }
}

template <class T, int Rows, int Columns, bool Split = false>
void offer(std::vector<Summation>& all, const ConvProblem& problem, const Device& device) {
  constexpr Tile tile{
      .loop = MainLoop::mma, .rows = Rows, .columns = Columns, .workers = warps, .split = Split};
  constexpr std::size_t shared_bytes = mma::stages * sizeof(ProductStage<T, Rows, Columns>);
  static_assert(shared_bytes <= mma::consumer_gpu_shared_bytes);
  const ConvShape& shape = problem.shape;
  const int resident_blocks = std::min<int>(2, device.shared_bytes_per_block / shared_bytes);

  for (const Parts& parts :
       cuts_to_try(shape, size_of(shape, {1, 0}), tile, resident_blocks * device.multiprocessors,
                   stage_depth<T>, deepest_tensor_core_sum)) {
    const GemmSize size = size_of(shape, parts);
    const auto run = [=](const ConvTensors& tensors, float* sums, cudaStream_t stream) {
      const Operands<T> operands{size,
                                 dy_operand<T>(problem, tensors),
                                 x_operand<T>(problem, tensors),
                                 {size, tensors, sums}};
      const TileGrid grid(size, Rows, Columns);
      launch(kernel<T, Rows, Columns, Split>, {dim3(grid.count()), threads, shared_bytes}, device,
             stream, operands, grid);
    };
    const double cycles = (Split ? 1 : addressing_slowdown) *
                          product_cycles(tile, {size, sizeof(T), size.depth, false}, device);
    all.push_back({name_of(tile), tile.loop,
                   predict_summation(cycles, parts.count, problem, device), parts.count,
                   weight_strides(shape, Layout::nhwc), run});
  }
}

}  // namespace

std::vector<Summation> on_mma(const ConvProblem& problem, const Device& device) {
  std::vector<Summation> all;
  if (!device.can_run(MainLoop::mma, problem.type)) return all;
  with_element_type(problem.type, [&]<class T>(T) {
    using Chunks = mma::InChunks<Im2col<T>>;
    if (!Chunks::can_read(x_operand<T>(problem, {}), problem.shape.groups) ||
        !Chunks::can_read(dy_operand<T>(problem, {}), problem.shape.groups)) {
      return;
    }
    if (problem.type == DataType::fp32)
      return offer<float, 64, 128, /*Split=*/true>(all, problem, device);
    offer<T, 64, 128>(all, problem, device);
    if constexpr (sizeof(T) == 2) {  // floats would need more registers than there are
      if (problem.shape.filters_per_group() > 64) offer<T, 128, 128>(all, problem, device);
    }
  });
  return all;
}

}  // namespace warpbook::wgrad
