#include "nn/operators/attention.hpp"

#include <array>
#include <cstddef>

namespace warpbook::nn {
namespace {

constexpr int parts = 3;  // Q, K and V

/// Where each part starts, or its gradient. `data_of` gives the array for an input's index.
template <class Byte, class DataOf>
std::array<Byte*, parts> starts_of_parts(const Call& call, const DataOf& data_of) {
  const auto bytes_of = [&](std::size_t index) { return static_cast<Byte*>(data_of(index)); };
  if (call.inputs.size() == parts) return {bytes_of(0), bytes_of(1), bytes_of(2)};
  if (call.output.size() == 0) return {};
  Byte* const packed = bytes_of(0);
  const std::int64_t part = call.output.shape().channels() * element_bytes(call.options.type);
  return {packed, packed + part, packed + 2 * part};
}

}  // namespace

AttentionProblem Attention::problem_for(const Shapes& inputs) const {
  const bool is_packed = inputs.size() == 1;
  if (!is_packed && inputs.size() != parts)
    throw BadInput("it takes Q, K and V, or one input that holds all three");
  auto [queries, batch, channels] = require_sequences(inputs[0]);
  int keys = queries;
  if (is_packed) {
    if (channels % parts != 0)
      throw BadInput("its input's channels must split into thirds, for Q, K and V");
    channels /= parts;
  } else {
    keys = require_sequences(inputs[1]).steps;
    require_shape("K", inputs[1], inputs[0].with(0, keys));
    require_shape("V", inputs[2], inputs[1]);
  }
  require_between("the number of heads", heads_, 1);
  if (channels % heads_ != 0) {
    throw BadInput(std::to_string(heads_) + " heads cannot share " + std::to_string(channels) +
                   " channels equally");
  }
  const AttentionProblem problem{.batch = batch,
                                 .heads = heads_,
                                 .queries = queries,
                                 .keys = keys,
                                 .head_size = channels / heads_,
                                 .is_causal = is_causal_,
                                 .layout = is_packed ? HeadLayout::packed : HeadLayout::time_first};
  validate(problem);
  return problem;
}

Shape Attention::output_shape(const Shapes& inputs) const {
  const std::int64_t head_size = problem_for(inputs).head_size;
  return inputs[0].with_vectors(heads_ * head_size);
}

AttentionTensors Attention::tensors_for(const Call& call) {
  const auto [queries, keys, values] = starts_of_parts<const std::byte>(
      call, [&](std::size_t index) { return call.input(index).data(); });
  return {queries, keys, values, call.output.mutable_data(),
          call.is_training ? log_sums_.mutable_data<float>() : nullptr};
}

void Attention::forward(const Call& call) {
  if (!plan_) {
    Shapes shapes;
    for (const Tensor* input : call.inputs) shapes.push_back(input->shape());
    AttentionProblem problem = problem_for(shapes);
    problem.type = call.options.type;
    plan_.emplace(problem);
    log_sums_ = Tensor({static_cast<std::int64_t>(plan_->log_sum_count())});
  }
  plan_->forward(tensors_for(call), call.workspace.reserve(plan_->forward_workspace_bytes()),
                 call.stream);
}

void Attention::backward(const Call& call, const Gradients& gradients) {
  if (!plan_) throw BadInput("the forward pass must come first");
  const auto [queries, keys, values] = starts_of_parts<std::byte>(
      call, [&](std::size_t index) { return gradients.input(index).mutable_data(); });
  plan_->backward(tensors_for(call), {gradients.output.data(), queries, keys, values},
                  call.workspace.reserve(plan_->backward_workspace_bytes()), call.stream);
}

}  // namespace warpbook::nn
