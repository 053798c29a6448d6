#include "cli/bench/cudnn/legacy_algorithms.hpp"

#include <cstddef>
#include <string>

namespace warpbook::bench::cudnn {
namespace {

template <class Id>
struct Algorithm {
  Id id;
  const char* name;
  const char* our_name;
};
constexpr Algorithm<cudnnConvolutionFwdAlgo_t> forward_algorithms[] = {
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, "implicit_precomp_gemm", "precomp_gemm"},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED, "winograd_nonfused", "winograd4"},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, "winograd", "winograd2"},
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, "implicit_gemm", "implicit_gemm"},
    {CUDNN_CONVOLUTION_FWD_ALGO_GEMM, "gemm", "im2col"},
    {CUDNN_CONVOLUTION_FWD_ALGO_DIRECT, "direct", "direct"},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING, "fft_tiling", "fft_tiled"},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT, "fft", "fft"}};
// Numbers 0, 1 and 3 are implicit GEMMs. 0 and 3 add with atomics, and 3 precomputes its indices.
constexpr Algorithm<cudnnConvolutionBwdDataAlgo_t> dgrad_algorithms[] = {
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, "algo_1", "implicit_gemm"},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED, "winograd_nonfused", "winograd4"},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD, "winograd", "winograd2"},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, "algo_0", "implicit_gemm"},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING, "fft_tiling", "fft_tiled"},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT, "fft", "fft"}};
constexpr Algorithm<cudnnConvolutionBwdFilterAlgo_t> wgrad_algorithms[] = {
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, "algo_1", "implicit_gemm"},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED, "winograd_nonfused", "winograd4"},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, "algo_0", "implicit_gemm"},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3, "algo_3", "precomp_gemm"},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING, "fft_tiling", "fft_tiled"},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT, "fft", "fft"}};

/// The default would let tensor cores round fp32 to tf32.
std::vector<cudnnMathType_t> math_types(DataType type) {
  if (type == DataType::fp32) return {CUDNN_FMA_MATH};
  return {CUDNN_TENSOR_OP_MATH, CUDNN_DEFAULT_MATH};
}

cudnnTensorFormat_t format_of(const ConvProblem& problem) {
  return problem.layout == Layout::nchw ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC;
}

Shared<cudnnTensorDescriptor_t> tensor(const ConvProblem& problem, int channels, int height,
                                       int width) {
  cudnnTensorDescriptor_t raw = nullptr;
  CUDNN_CALL(cudnnCreateTensorDescriptor, &raw);
  Shared<cudnnTensorDescriptor_t> owned(raw, CUDNN_FUNCTION(cudnnDestroyTensorDescriptor));
  CUDNN_CALL(cudnnSetTensor4dDescriptor, raw, format_of(problem), storage_type(problem.type),
             problem.shape.batch, channels, height, width);
  return owned;
}

Shared<cudnnFilterDescriptor_t> filters(const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  cudnnFilterDescriptor_t raw = nullptr;
  CUDNN_CALL(cudnnCreateFilterDescriptor, &raw);
  Shared<cudnnFilterDescriptor_t> owned(raw, CUDNN_FUNCTION(cudnnDestroyFilterDescriptor));
  CUDNN_CALL(cudnnSetFilter4dDescriptor, raw, storage_type(problem.type), format_of(problem),
             shape.filters, shape.channels_per_group(), shape.filter_height, shape.filter_width);
  return owned;
}

Shared<cudnnConvolutionDescriptor_t> convolution(const ConvShape& shape, cudnnMathType_t math) {
  cudnnConvolutionDescriptor_t raw = nullptr;
  CUDNN_CALL(cudnnCreateConvolutionDescriptor, &raw);
  Shared<cudnnConvolutionDescriptor_t> owned(raw,
                                             CUDNN_FUNCTION(cudnnDestroyConvolutionDescriptor));
  CUDNN_CALL(cudnnSetConvolution2dDescriptor, raw, shape.padding.h, shape.padding.w, shape.stride.h,
             shape.stride.w, shape.dilation.h, shape.dilation.w, CUDNN_CROSS_CORRELATION,
             CUDNN_DATA_FLOAT);
  CUDNN_CALL(cudnnSetConvolutionGroupCount, raw, shape.groups);
  CUDNN_CALL(cudnnSetConvolutionMathType, raw, math);
  return owned;
}

constexpr float alpha = 1;
constexpr float beta = 0;

/// A layer as cuDNN's three functions see it. The type of an algorithm's number picks the function.
struct Operation {
  Handle handle;
  Shared<cudnnTensorDescriptor_t> x, y;
  Shared<cudnnFilterDescriptor_t> w;
  Shared<cudnnConvolutionDescriptor_t> geometry;

  cudnnStatus_t find_workspace(cudnnConvolutionFwdAlgo_t id, std::size_t* bytes) const {
    return CUDNN_FUNCTION(cudnnGetConvolutionForwardWorkspaceSize)(
        handle.get(), x.get(), w.get(), geometry.get(), y.get(), id, bytes);
  }
  cudnnStatus_t find_workspace(cudnnConvolutionBwdDataAlgo_t id, std::size_t* bytes) const {
    return CUDNN_FUNCTION(cudnnGetConvolutionBackwardDataWorkspaceSize)(
        handle.get(), w.get(), y.get(), geometry.get(), x.get(), id, bytes);
  }
  cudnnStatus_t find_workspace(cudnnConvolutionBwdFilterAlgo_t id, std::size_t* bytes) const {
    return CUDNN_FUNCTION(cudnnGetConvolutionBackwardFilterWorkspaceSize)(
        handle.get(), x.get(), y.get(), geometry.get(), w.get(), id, bytes);
  }

  void run(cudnnConvolutionFwdAlgo_t id, const ConvTensors& tensors, void* workspace,
           std::size_t bytes) const {
    CUDNN_CALL(cudnnConvolutionForward, handle.get(), &alpha, x.get(), tensors.input, w.get(),
               tensors.weights, geometry.get(), id, workspace, bytes, &beta, y.get(),
               tensors.output);
  }
  void run(cudnnConvolutionBwdDataAlgo_t id, const ConvTensors& tensors, void* workspace,
           std::size_t bytes) const {
    CUDNN_CALL(cudnnConvolutionBackwardData, handle.get(), &alpha, w.get(), tensors.weights,
               y.get(), tensors.input, geometry.get(), id, workspace, bytes, &beta, x.get(),
               tensors.output);
  }
  void run(cudnnConvolutionBwdFilterAlgo_t id, const ConvTensors& tensors, void* workspace,
           std::size_t bytes) const {
    CUDNN_CALL(cudnnConvolutionBackwardFilter, handle.get(), &alpha, x.get(), tensors.input,
               y.get(), tensors.weights, geometry.get(), id, workspace, bytes, &beta, w.get(),
               tensors.output);
  }
};

template <class Algorithms>
std::vector<Candidate> candidates_among(const Algorithms& algorithms, const ConvProblem& problem,
                                        const Handle& handle) {
  const ConvShape& shape = problem.shape;
  std::vector<Candidate> candidates;
  for (const cudnnMathType_t math : math_types(problem.type)) {
    const Operation operation{handle, tensor(problem, shape.channels, shape.height, shape.width),
                              tensor(problem, shape.filters, shape.out_height(), shape.out_width()),
                              filters(problem), convolution(shape, math)};
    for (const auto& entry : algorithms) {
      std::size_t bytes = 0;
      if (operation.find_workspace(entry.id, &bytes) != CUDNN_STATUS_SUCCESS) continue;

      const auto launch = [=](const ConvTensors& tensors, void* workspace, cudaStream_t stream) {
        CUDNN_CALL(cudnnSetStream, operation.handle.get(), stream);
        operation.run(entry.id, tensors, workspace, bytes);
      };
      const std::string name =
          entry.name + std::string(math == CUDNN_TENSOR_OP_MATH ? " tensor_op" : "");
      candidates.push_back({{"cuDNN legacy", name, problem.layout, bytes},
                            error_bound(problem.type),
                            launch,
                            entry.our_name});
    }
  }
  return candidates;
}

}  // namespace

std::vector<Candidate> legacy_algorithms(const ConvProblem& problem, const Handle& handle) {
  if (problem.pass == Pass::dgrad) return candidates_among(dgrad_algorithms, problem, handle);
  if (problem.pass == Pass::wgrad) return candidates_among(wgrad_algorithms, problem, handle);
  return candidates_among(forward_algorithms, problem, handle);
}

}  // namespace warpbook::bench::cudnn
