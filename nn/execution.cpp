#include "nn/execution.hpp"

#include <utility>

#include "kernels/primitives/broadcast.hpp"

namespace warpbook::nn {
namespace {

/// Puts the layer's name before the cause of a refusal.
template <class Work>
void in_layer(const Node& node, const Work& work) {
  try {
    work();
  } catch (const BadInput& error) {
    throw BadInput(node.label() + ": " + error.what());
  } catch (const Unsupported& error) {
    throw Unsupported(node.label() + ": " + error.what());
  }
}

void add_to(Tensor& total, const Tensor& share, cudaStream_t stream) {
  const Extents flat{total.size()};
  broadcast({Arithmetic::add, flat, flat, total.type()}, total.data(), share.data(),
            total.mutable_data(), stream);
}

}  // namespace

// A tensor takes no memory until it is used, so every node can be given all that it might need.
Execution::Execution(Graph graph, int last, bool is_training, DataType type)
    : graph_(std::move(graph)),
      order_(graph_.order(last)),
      is_training_(is_training),
      wants_gradient_(graph_.size()),
      shares_(graph_.size()) {
  for (int node = 0; node < graph_.size(); ++node) {
    values_.emplace_back(graph_[node].shape, type);
    gradients_.emplace_back(graph_[node].shape, type);
  }
  for (const int node : order_) {
    const auto* const parameter = graph_[node].op.as<Parameter>();
    if (parameter && parameter->settings.is_learned) {
      learned_.push_back(node);
      wants_gradient_[node] = true;
    }
    for (const int input : graph_[node].inputs) {
      if (wants_gradient_[input]) wants_gradient_[node] = true;
      shares_[node].emplace_back(graph_[input].shape, type);
    }
  }
}

Call Execution::call_for(int node, const Surroundings& around) {
  std::vector<Tensor*> inputs;
  for (const int input : graph_[node].inputs) {
    const bool is_parameter = graph_[input].op.as<Parameter>() != nullptr;
    inputs.push_back(is_parameter ? &around.parameters.at(graph_[input].name) : &values_[input]);
  }
  return {inputs,         values_[node], around.stream, workspace_,
          around.options, is_training_,  around.step,   node};
}

void Execution::forward(const Surroundings& around) {
  for (const int node : order_)
    in_layer(graph_[node], [&] { graph_[node].op->forward(call_for(node, around)); });
}

// In the reverse order, all that read a node have had their turn before it, so its gradient is
// whole.
void Execution::backward(const Surroundings& around) {
  std::vector<bool> has_gradient(graph_.size());
  for (auto node = order_.rbegin(); node != order_.rend(); ++node) {
    if (wants_gradient_[*node])
      in_layer(graph_[*node], [&] { pass_back(*node, has_gradient, around); });
  }
}

// A tensor's first reader writes its gradient. Any other writes a share, which is then added.
void Execution::pass_back(int node, std::vector<bool>& has_gradient, const Surroundings& around) {
  const std::vector<int>& inputs = graph_[node].inputs;
  Gradients gradients{gradients_[node], {}, {}};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    gradients.inputs.push_back(has_gradient[inputs[i]] ? &shares_[node][i]
                                                       : &gradients_[inputs[i]]);
    gradients.is_wanted.push_back(wants_gradient_[inputs[i]]);
    has_gradient[inputs[i]] = true;
  }
  graph_[node].op->backward(call_for(node, around), gradients);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (gradients.is_wanted[i] && gradients.inputs[i] == &shares_[node][i])
      add_to(gradients_[inputs[i]], shares_[node][i], around.stream);
  }
}

}  // namespace warpbook::nn
