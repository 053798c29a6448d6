// 1 × 1 filters on NCHW, with no copy into NHWC. An image is then a matrix of channels × pixels,
// which is A transposed, and in 16 bits wgmma can read that as it lies. Each image is a product.
#include "kernels/conv/implicit_gemm/conv_output.cuh"
#include "kernels/conv/implicit_gemm/implicit_gemm.hpp"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/gemm/wgmma_loop.cuh"

namespace warpbook {
namespace planar {

template <class T>
struct Planes {
  using Element = T;
  const T* data;
  int channels, pixels;  // of one image
};

}  // namespace planar

/// A tile is 64 pixels, so that a row of its stage is one channel of them.
template <class T>
struct wgmma::TmaOperand<planar::Planes<T>> {
  static constexpr bool is_transposed = true;
  CUtensorMap map;

  static int steps(const planar::Planes<T>& operand) {
    return ceil_div(operand.channels, stage_depth<T>);
  }

  TmaOperand(const planar::Planes<T>& operand, DataType type, int images, int /*tile_rows*/)
      : map(matrix_map({operand.data, type, operand.channels, operand.pixels, images,
                        operand.pixels, std::int64_t{operand.channels} * operand.pixels},
                       stage_depth<T>)) {}

  struct Cursor {
    int image, pixel, depth;
  };
  __device__ Cursor start(int image, int pixel, int step) const {
    return {image, pixel, step * stage_depth<T>};
  }
  __device__ void advance(Cursor& cursor) const { cursor.depth += stage_depth<T>; }
  __device__ void load(void* stage, std::uint64_t* barrier, const Cursor& cursor) const {
    ptx::tma_load(stage, map, barrier, cursor.pixel, cursor.depth, cursor.image);
  }
  __device__ void prefetch(const Cursor& cursor) const {
    ptx::tma_prefetch(map, cursor.pixel, cursor.depth, cursor.image);
  }
};

}  // namespace warpbook

namespace warpbook::planar {
namespace {

bool suits(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  const std::int64_t plane = std::int64_t{shape.height} * shape.width;
  return device.can_run(MainLoop::wgmma, problem.type) && element_bytes(problem.type) == 2 &&
         problem.layout == Layout::nchw && shape.groups == 1 && shape.taps() == 1 &&
         shape.stride == HeightWidth{1, 1} && shape.padding == HeightWidth{0, 0} &&
         plane % chunk_elements<half> == 0 && shape.channels % chunk_elements<half> == 0 &&
         shape.channels <= deepest_tensor_core_sum && 2 * plane * shape.channels < tma_stride_limit;
}

template <class T, int Columns>
ConvKernel kernel_for(const ConvShape& shape, const Device& device,
                      const ConvKernel& if_unaligned) {
  constexpr Tile tile{MainLoop::wgmma, wgmma::slab_rows, Columns, 2, /*in_turns=*/true};
  using Config = wgmma::Config<T, tile.rows, tile.columns, tile.workers, tile.in_turns>;
  const GemmSize size{shape.height * shape.width, shape.filters, shape.channels, shape.batch};

  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    if (!is_chunk_aligned(tensors.input) || !is_chunk_aligned(tensors.weights)) {
      return if_unaligned.launch(tensors, nullptr, stream);
    }
    ConvShape one_image = shape;
    one_image.batch = 1;
    Output<T> output = conv_output<T>(one_image, Layout::nchw, tensors);
    output.has_one_bias = true;
    const Product<Planes<T>> product{
        .size = size,
        .a = {static_cast<const T*>(tensors.input), size.depth, size.rows},
        .b = {static_cast<const T*>(tensors.weights), size.columns, size.depth},
        .output = output,
        .has_one_b = true};
    wgmma::run_with<Config, wgmma::TmaLoader<Planes<T>>>(product, device, stream);
  };
  const ProductCost cost{size, sizeof(T), round_up(size.depth, stage_depth<T>), false,
                         static_cast<double>(shape.input_size())};
  return {name_of(tile) + " planar", MainLoop::wgmma, predict_product(tile, cost, device), 0, run};
}

template <class T>
std::vector<ConvKernel> kernels_of(const ConvShape& shape, const Device& device,
                                   const ConvKernel& if_unaligned) {
  return {kernel_for<T, 64>(shape, device, if_unaligned),
          kernel_for<T, 128>(shape, device, if_unaligned)};
}

}  // namespace

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device,
                                const ConvKernel& if_unaligned) {
  if (!suits(problem, device)) return {};
  return problem.type == DataType::fp16
             ? kernels_of<half>(problem.shape, device, if_unaligned)
             : kernels_of<nv_bfloat16>(problem.shape, device, if_unaligned);
}

}  // namespace warpbook::planar
