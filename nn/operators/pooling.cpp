#include "nn/operators/pooling.hpp"

#include "common/arithmetic.hpp"
#include "kernels/primitives/pooling.hpp"
#include "kernels/primitives/reduce.hpp"

namespace warpbook::nn {

PoolProblem Pool::problem(const Shape& input, DataType type) const {
  return {.pooling = pooling_,
          .input = require_images(input),
          .window = settings_.window,
          .stride = settings_.stride,
          .padding = settings_.padding,
          .ceil_mode = settings_.ceil_mode,
          .type = type,
          .layout = Layout::nhwc};
}

Shape Pool::output_shape(const Shapes& inputs) const {
  const PoolProblem pool = problem(only_input(inputs), DataType::fp32);
  validate(pool);
  return inputs[0].with_images(pool.output());
}

void Pool::forward(const Call& call) {
  const PoolProblem pool = problem(call.input(0).shape(), call.options.type);
  const auto words = static_cast<std::int64_t>(ceil_div(pool_winners_bytes(pool), sizeof(float)));
  if (winners_.shape() != Shape{words}) winners_ = Tensor({words});
  pool_forward(pool, call.input(0).data(), call.output.mutable_data(),
               call.is_training ? winners_.mutable_data() : nullptr, call.stream);
}

void Pool::backward(const Call& call, const Gradients& gradients) {
  pool_backward(problem(call.input(0).shape(), call.options.type), gradients.output.data(),
                winners_.data(), gradients.input(0).mutable_data(), call.stream);
}

Shape GlobalAveragePool::output_shape(const Shapes& inputs) const {
  const ImageShape images = require_images(only_input(inputs));
  return inputs[0].with_vectors(images.channels);
}

void GlobalAveragePool::forward(const Call& call) {
  const StoredImages images{call.input(0).shape().images(), call.options.type, Layout::nhwc};
  global_average_pool(images, call.input(0).data(), call.output.mutable_data(),
                      call.workspace.reserve(global_pool_workspace_bytes(images)), call.stream);
}

void GlobalAveragePool::backward(const Call& call, const Gradients& gradients) {
  global_average_pool_backward(call.input(0).shape().images(), call.options.type, Layout::nhwc,
                               gradients.output.data(), gradients.input(0).mutable_data(),
                               call.stream);
}

}  // namespace warpbook::nn
