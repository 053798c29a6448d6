#include "cli/conv_bias_gradient.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/buffer.hpp"
#include "common/trial/trial_tensor.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::cli {

BiasGradient verified_bias_gradient(const ConvProblem& problem, const Array& grad_output,
                                    const void* on_device) {
  const StoredImages dy{y_shape(problem.shape), problem.type, problem.layout};
  const std::int64_t filters = dy.shape.channels;
  const TrialTensor sums({filters, 1, 1, Layout::nchw}, dy.type);
  const DeviceBuffer<std::byte> workspace(bias_gradient_workspace_bytes(dy));
  bias_gradient(dy, on_device, sums.data(), workspace.data());

  const std::int64_t pixels = dy.shape.height * dy.shape.width;
  std::vector<Expected> reference(filters);
  for (std::int64_t i = 0; i < dy.shape.size(); ++i) {
    reference[i / pixels % filters].add(rounded_to(dy.type, grad_output.values[i]));
  }
  const Array result{{filters}, sums.download()};
  return {result, verify(result.values, reference, bound_for(standard_bounds, dy.type))};
}

}  // namespace warpbook::cli
