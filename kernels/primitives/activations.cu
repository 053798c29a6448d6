#include "kernels/primitives/activations.hpp"

#include "kernels/primitives/elementwise/skeleton.cuh"
#include "kernels/primitives/nonlinearities.cuh"

namespace warpbook {
namespace {

using namespace elementwise;

template <class T>
struct AnyNonlinearity : Choice {
  Nonlinearity function;
  float slope;

  template <class Use>
  __device__ __forceinline__ void choose(const Use& use) const {
    switch (function) {
      case Nonlinearity::relu:
        return use(nonlinear::Relu{});
      case Nonlinearity::relu6:
        return use(nonlinear::Relu6{});
      case Nonlinearity::leaky_relu:
        return use(nonlinear::LeakyRelu{slope});
      case Nonlinearity::sigmoid:
        return use(nonlinear::Sigmoid{});
      case Nonlinearity::tanh:
        return use(std::conditional_t<sizeof(T) == 2, nonlinear::ShortTanh, nonlinear::Tanh>{});
      case Nonlinearity::gelu:
        return use(nonlinear::Gelu{});
      default:
        return use(nonlinear::Silu{});
    }
  }
};

struct Prelu {
  __device__ float operator()(float slope, float x) const { return nonlinear::LeakyRelu{slope}(x); }
  __device__ float operator()(float slope, float x, float dy) const {
    return nonlinear::LeakyRelu{slope}(x, dy);
  }
};

template <class... Pointers>
void run_activation(const ActivationProblem& problem, cudaStream_t stream, void* output,
                    Pointers... inputs) {
  with_element_type(problem.type, [&](auto element) {
    using T = decltype(element);
    apply(AnyNonlinearity<T>{{}, problem.function, problem.slope}, {problem.count}, stream,
          Output<T>(output), Dense<T>(inputs)...);
  });
}

template <class... Pointers>
void run_prelu(const PreluProblem& problem, const float* slopes, cudaStream_t stream, void* output,
               Pointers... inputs) {
  const Extents shared_by =
      problem.per_channel ? per_channel(problem.shape, problem.layout) : Extents{};
  with_element_type(problem.type, [&](auto element) {
    using T = decltype(element);
    apply(Prelu{}, problem.shape.as_stored(problem.layout), stream, Output<T>(output),
          Repeated<float>{shared_by, {slopes}}, Dense<T>(inputs)...);
  });
}

}  // namespace

void activation_forward(const ActivationProblem& problem, const void* x, void* y,
                        cudaStream_t stream) {
  run_activation(problem, stream, y, x);
}

void activation_backward(const ActivationProblem& problem, const void* saved, const void* dy,
                         void* dx, cudaStream_t stream) {
  run_activation(problem, stream, dx, saved, dy);
}

void prelu_forward(const PreluProblem& problem, const void* x, const float* slopes, void* y,
                   cudaStream_t stream) {
  run_prelu(problem, slopes, stream, y, x);
}

void prelu_backward(const PreluProblem& problem, const void* x, const float* slopes, const void* dy,
                    void* dx, cudaStream_t stream) {
  run_prelu(problem, slopes, stream, dx, x, dy);
}

}  // namespace warpbook
