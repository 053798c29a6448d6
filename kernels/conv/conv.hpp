// Convolution, as PyTorch's conv2d defines it. Make a plan once, and run it as often as you like:
//
//   const ConvPlan plan({shape, DataType::fp16, Layout::nhwc});
//   const DeviceBuffer<std::byte> workspace(plan.workspace_bytes());
//   plan.run({input, weights, bias, output}, workspace.data(), stream);
//
// Its gradients are plans too:
//
//   const ConvPlan dgrad({shape, DataType::fp16, Layout::nhwc, Pass::dgrad});
//   dgrad.run(ConvTensors::for_dgrad(grad_output, weights, grad_input), workspace, stream);
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/conv_problem.hpp"
#include "kernels/conv/algorithms.hpp"
#include "kernels/main_loop.hpp"

namespace warpbook {

struct ConvOptions {
  std::string algorithm = "auto";  // or the name of a row of conv_algorithms()
  std::size_t workspace_limit = SIZE_MAX;
  std::optional<MainLoop> main_loop;  // to allow only this one
  /// Rules out Winograd and FFT, which spread an Inf or a NaN over a whole tile of outputs.
  bool contain_non_finite = false;
};

/// One way to compute one problem on the device that was current when it was made. Immutable.
class ConvPlan {
 public:
  /// The plan that the cost model expects to be fastest; nothing is run. Throws BadInput if the
  /// problem or the algorithm's name makes no sense, and Unsupported if no plan fits the options.
  explicit ConvPlan(const ConvProblem& problem, const ConvOptions& options = {});

  /// Every plan that fits the options, the most promising first. Never empty: it throws as above.
  static std::vector<ConvPlan> all(const ConvProblem& problem, const ConvOptions& options = {});

  /// Measures the plans with `microseconds`, and returns the fastest.
  static ConvPlan find(const ConvProblem& problem, const ConvOptions& options,
                       const std::function<double(const ConvPlan&)>& microseconds);

  /// Enqueues the convolution. It allocates nothing, never synchronises, can be captured in a
  /// graph, may be called from many threads, and gives the same bits each time.
  /// Pointers that are no multiple of 16 bytes take a slower path, which may round differently.
  void run(const ConvTensors& tensors, void* workspace, cudaStream_t stream = nullptr) const;

  const ConvProblem& problem() const { return problem_; }
  const ConvAlgorithm& algorithm() const { return *algorithm_; }
  /// Which of the algorithm's kernels this is, such as "wgmma 128x256".
  const std::string& kernel_name() const { return kernel_.name; }
  MainLoop main_loop() const { return kernel_.main_loop; }
  double predicted_microseconds() const { return kernel_.predicted_microseconds; }
  std::size_t workspace_bytes() const { return kernel_.workspace_bytes; }
  double error_bound() const { return bound_for(algorithm_->bounds, problem_.type); }

 private:
  ConvPlan(const ConvProblem& problem, const ConvAlgorithm& algorithm, ConvKernel kernel);

  ConvProblem problem_;
  const ConvAlgorithm* algorithm_;
  ConvKernel kernel_;
};

}  // namespace warpbook
