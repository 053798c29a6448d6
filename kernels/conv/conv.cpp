#include "kernels/conv/conv.hpp"

#include <algorithm>
#include <utility>

#include "common/check.hpp"
#include "kernels/device.hpp"

namespace warpbook {
namespace {

std::vector<const ConvAlgorithm*> algorithms_named(const std::string& name, DataType type) {
  std::vector<const ConvAlgorithm*> chosen;
  std::string names = "auto";
  for (const ConvAlgorithm& algorithm : conv_algorithms()) {
    // In the shorter types, a looser bound is the user's to ask for.
    const bool is_automatic = type == DataType::fp32 ||
                              bound_for(algorithm.bounds, type) <= bound_for(standard_bounds, type);
    if (name == "auto" ? is_automatic : name == algorithm.name) chosen.push_back(&algorithm);
    names += ", " + std::string(algorithm.name);
  }
  if (chosen.empty()) throw BadInput("there is no algorithm '" + name + "'; there are " + names);
  return chosen;
}

/// Throws Unsupported, with the reason, rather than return none.
std::vector<ConvKernel> allowed_kernels(const ConvAlgorithm& algorithm, const ConvProblem& problem,
                                        const ConvOptions& options, const Device& device) {
  if (const std::string reason = algorithm.why_unsupported(problem); !reason.empty()) {
    throw Unsupported(reason);
  }
  if (options.contain_non_finite && !algorithm.is_exact) {
    throw Unsupported("it would spread an Inf or a NaN over a whole tile");
  }
  std::vector<ConvKernel> kernels =
      algorithm.kernels_within(problem, device, options.workspace_limit);
  if (const std::optional<MainLoop> loop = options.main_loop) {
    std::erase_if(kernels, [&](const ConvKernel& kernel) { return kernel.main_loop != *loop; });
    if (kernels.empty())
      throw Unsupported("it has no kernel for this problem on the " + std::string(name_of(*loop)) +
                        " loop");
  }
  std::size_t least_bytes = SIZE_MAX;
  for (const ConvKernel& kernel : kernels)
    least_bytes = std::min(least_bytes, kernel.workspace_bytes);
  std::erase_if(kernels, [&](const ConvKernel& kernel) {
    return kernel.workspace_bytes > options.workspace_limit;
  });
  if (kernels.empty()) {
    throw Unsupported("it needs " + std::to_string(least_bytes) +
                      " bytes of workspace, and the limit is " +
                      std::to_string(options.workspace_limit));
  }
  return kernels;
}

std::size_t distance(const void* first, const void* second) {
  const auto a = reinterpret_cast<std::uintptr_t>(first);
  const auto b = reinterpret_cast<std::uintptr_t>(second);
  return std::max(a, b) - std::min(a, b);
}

}  // namespace

ConvPlan::ConvPlan(const ConvProblem& problem, const ConvAlgorithm& algorithm, ConvKernel kernel)
    : problem_(problem), algorithm_(&algorithm), kernel_(std::move(kernel)) {}

ConvPlan::ConvPlan(const ConvProblem& problem, const ConvOptions& options)
    : ConvPlan(all(problem, options).front()) {}

std::vector<ConvPlan> ConvPlan::all(const ConvProblem& problem, const ConvOptions& options) {
  validate(problem.shape);
  const std::vector<const ConvAlgorithm*> algorithms =
      algorithms_named(options.algorithm, problem.type);
  const Device device = Device::current();
  if (options.main_loop && !device.can_run(*options.main_loop, problem.type)) {
    throw Unsupported(device.why_unavailable(*options.main_loop, problem.type));
  }

  std::vector<ConvPlan> plans;
  std::string refusals;
  for (const ConvAlgorithm* algorithm : algorithms) {
    try {
      for (ConvKernel& kernel : allowed_kernels(*algorithm, problem, options, device)) {
        plans.push_back({problem, *algorithm, std::move(kernel)});
      }
    } catch (const Unsupported& reason) {
      refusals += (refusals.empty() ? "" : "; ") + std::string(algorithm->name) +
                  " cannot do this: " + reason.what();
    }
  }
  if (plans.empty()) throw Unsupported(refusals);
  std::stable_sort(plans.begin(), plans.end(), [](const ConvPlan& left, const ConvPlan& right) {
    return left.kernel_.predicted_microseconds < right.kernel_.predicted_microseconds;
  });
  return plans;
}

ConvPlan ConvPlan::find(const ConvProblem& problem, const ConvOptions& options,
                        const std::function<double(const ConvPlan&)>& microseconds) {
  const std::vector<ConvPlan> plans = all(problem, options);
  std::vector<double> times(plans.size());
  std::transform(plans.begin(), plans.end(), times.begin(), microseconds);
  return plans[std::min_element(times.begin(), times.end()) - times.begin()];
}

void ConvPlan::run(const ConvTensors& tensors, void* workspace, cudaStream_t stream) const {
  const std::size_t output_bytes = problem_.result().size() * element_bytes(problem_.type);
  if (output_bytes == 0) return;
  if (problem_.pass == Pass::wgrad) {
    if (tensors.bias || tensors.residual || tensors.activation != Activation::none) {
      throw BadInput("the weights' gradient takes no bias, residual or activation");
    }
    if (problem_.shape.batch == 0 && tensors.output) {  // a sum of no terms
      CUDA_CHECK(cudaMemsetAsync(tensors.output, 0, output_bytes, stream));
      return;
    }
  }
  if (!tensors.input || !tensors.weights || !tensors.output) {
    throw BadInput("the convolution's input, weights or output is a null pointer");
  }
  if (tensors.residual && distance(tensors.residual, tensors.output) < output_bytes) {
    throw BadInput("the convolution's residual must lie apart from its output");
  }
  if (!workspace && workspace_bytes() > 0) {
    throw BadInput("this plan needs " + std::to_string(workspace_bytes()) + " bytes of workspace");
  }
  kernel_.launch(tensors, workspace, stream);
}

}  // namespace warpbook
