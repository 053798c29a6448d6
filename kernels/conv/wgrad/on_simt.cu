// The weights' gradient on the simt loop, which takes any problem as it lies.
#include "kernels/conv/wgrad/operands.cuh"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/gemm/simt_loop.cuh"

namespace warpbook::wgrad {
namespace {

constexpr Tile tile{MainLoop::simt, 64, 64};

/// An im2col matrix whose rows and depth have changed places.
template <class T>
struct Transposed {
  using Element = T;
  using Row = typename Im2col<T>::Depth;
  struct Depth {
    typename Im2col<T>::Row window;
    bool exists;
  };

  Im2col<T> matrix;

  __device__ Row row(int batch, int index) const {
    Row tap = matrix.at_depth(index);
    tap.offset += matrix.strides.channel * (batch % matrix.shape.groups * matrix.group_channels);
    return tap;
  }
  __device__ Depth at_depth(int pixel) const {
    return {matrix.row(0, pixel), pixel < matrix.pixels};
  }
  __device__ bool has(const Row& row, const Depth& depth) const {
    return depth.exists && matrix.has(depth.window, row);
  }
  __device__ const T* address(const Row& row, const Depth& depth) const {
    return matrix.address(depth.window, row);
  }
  __device__ bool is_depth_major() const { return !matrix.is_depth_major(); }
};

template <class T>
struct ProductInParts {
  static constexpr bool is_deep = true;

  GemmSize size;
  Transposed<T> a, b;
  SumsOutput<T, /*InVectors=*/false> output;

  __device__ int first_depth(int batch) const { return batch / a.matrix.shape.groups * size.depth; }
};

Summation summation_of(const Parts& parts, const ConvProblem& problem, const Device& device) {
  const GemmSize size = size_of(problem.shape, parts);
  const auto run = [=](const ConvTensors& tensors, float* sums, cudaStream_t stream) {
    with_element_type(problem.type, [&]<class T>(T) {
      const ProductInParts<T> product{size,
                                      {dy_operand<T>(problem, tensors)},
                                      {x_operand<T>(problem, tensors)},
                                      {size, tensors, sums}};
      simt::run_product<tile.rows, tile.columns>(product, device, stream);
    });
  };
  const double cycles =
      product_cycles(tile, {size, element_bytes(problem.type), size.depth, false}, device);
  return {name_of(tile),
          tile.loop,
          predict_summation(cycles, parts.count, problem, device),
          parts.count,
          weight_strides(problem.shape, problem.layout),
          run};
}

}  // namespace

bool are_aligned(const ConvTensors& tensors) {
  return is_chunk_aligned(tensors.input) && is_chunk_aligned(tensors.weights) &&
         is_chunk_aligned(tensors.output);
}

std::vector<Summation> on_simt(const ConvProblem& problem, const Device& device) {
  const ConvShape& shape = problem.shape;
  std::vector<Summation> all;
  for (const Parts& parts :
       cuts_to_try(shape, size_of(shape, {1, 0}), tile, 2 * device.multiprocessors, simt_step_depth,
                   largest_extent)) {
    all.push_back(summation_of(parts, problem, device));
  }
  if (all.empty()) throw Unsupported("the product has more than 2^30 tiles");
  return all;
}

}  // namespace warpbook::wgrad
