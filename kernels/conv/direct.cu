#include "kernels/conv/direct.hpp"

#include <algorithm>

#include "common/arithmetic.hpp"
#include "kernels/activation.cuh"
#include "kernels/conv/plain_gradients.cuh"
#include "kernels/gemm/cost_model.hpp"
#include "kernels/launch.cuh"

namespace warpbook::direct {
namespace {

constexpr int threads = 256;
constexpr int blocks_per_multiprocessor = 32;  // a few waves, so that the last one is short

/// Elements are numbered as they lie in memory, so that a warp's stores are contiguous.
__device__ OutputPosition position_of(std::int64_t index, const ImageShape& result, Layout layout) {
  const auto peel = [&](int size) {
    const int digit = index % size;
    index /= size;
    return digit;
  };
  OutputPosition position{};
  if (layout == Layout::nhwc) position.filter = peel(result.channels);
  position.col = peel(result.width);
  position.row = peel(result.height);
  if (layout == Layout::nchw) position.filter = peel(result.channels);
  position.image = index;
  return position;
}

/// `Sum` is the definition of one pass.
template <class T, class Sum>
__global__ void __launch_bounds__(threads)
    kernel(const Sum sum, const ImageShape result, const Layout layout, const ConvTensors tensors) {
  const std::int64_t outputs = result.size();
  for (std::int64_t index = std::int64_t{blockIdx.x} * threads + threadIdx.x; index < outputs;
       index += std::int64_t{gridDim.x} * threads) {
    const OutputPosition out = position_of(index, result, layout);
    const float bias =
        tensors.bias ? static_cast<float>(static_cast<const T*>(tensors.bias)[out.filter]) : 0.0F;
    float total = sum.at(out) + bias;
    if (tensors.residual)
      total += static_cast<float>(static_cast<const T*>(tensors.residual)[index]);
    activate<1>(&total, tensors.activation);
    static_cast<T*>(tensors.output)[index] = static_cast<T>(total);
  }
}

double predict(const ConvProblem& problem, const Device& device) {
  constexpr double instructions_per_output = 200;
  constexpr double instructions_per_tap = 30;
  constexpr double instructions_per_product = 24;
  constexpr double uncoalesced_slowdown = 4;  // in NHWC, neighbouring threads read distant filters
  constexpr int threads_to_hide_latency = 1024;

  const ConvShape& shape = problem.shape;
  const double terms = problem.terms_per_result();
  const double taps = problem.pass == Pass::wgrad ? terms : shape.taps();
  const bool is_uncoalesced = problem.layout == Layout::nhwc && shape.channels_per_group() > 1;
  const double products =
      instructions_per_product * terms * (is_uncoalesced ? uncoalesced_slowdown : 1);
  const double outputs =
      std::max<double>(problem.result().size(), threads_to_hide_latency * device.multiprocessors);
  return predict_simple_kernel(
      0, outputs * (instructions_per_output + instructions_per_tap * taps + products), device);
}

}  // namespace

std::string why_unsupported(const ConvProblem& /*problem*/) {
  return "";
}

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  const ImageShape result = problem.result();
  const int blocks = std::min<std::int64_t>(ceil_div(result.size(), threads),
                                            blocks_per_multiprocessor * device.multiprocessors);
  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    with_element_type(problem.type, [&]<class T>(T) {
      const auto compute = [&]<class Sum>(const Sum& sum) {
        launch(kernel<T, Sum>, {dim3(blocks), threads}, device, stream, sum, result, problem.layout,
               tensors);
      };
      if (problem.pass == Pass::forward) compute(PlainSum<T>(problem, tensors));
      if (problem.pass == Pass::dgrad) compute(PlainDgrad<T>(problem, tensors));
      if (problem.pass == Pass::wgrad) compute(PlainWgrad<T>(problem, tensors));
    });
  };

  return {{"a thread per output", MainLoop::simt, predict(problem, device), 0, run}};
}

}  // namespace warpbook::direct
