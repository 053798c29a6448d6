#include "nn/graph.hpp"

#include <utility>

namespace warpbook::nn {

Value Graph::input(const std::string& name, const Shape& shape) {
  inputs_.push_back(size());
  return apply(name, Input(shape), {});
}

Value Graph::parameter(const std::string& name, const Parameter& parameter) {
  for (int node = 0; node < size(); ++node) {
    if (nodes_[node].name != name || !nodes_[node].op.as<Parameter>()) continue;
    require_shape("the shared parameter " + name, parameter.output_shape({}), nodes_[node].shape);
    return {node, nodes_[node].shape};
  }
  return apply(name, parameter, {});
}

Value Graph::apply(const std::string& name, Polymorphic<Operator> op,
                   const std::vector<Value>& inputs) {
  Node node{name, std::move(op), {}, {}};
  for (const Value& input : inputs) {
    if (input.node < 0 || input.node >= size() || nodes_[input.node].shape != input.shape)
      throw BadInput(node.label() + ": an input belongs to another graph");
    node.inputs.push_back(input.node);
  }
  node.shape = shape_of(node);
  nodes_.push_back(std::move(node));
  return {size() - 1, nodes_.back().shape};
}

Shape Graph::shape_of(const Node& node) const {
  Shapes inputs;
  std::string listed;
  for (const int input : node.inputs) {
    inputs.push_back(nodes_.at(input).shape);
    listed += (listed.empty() ? "" : ", ") + describe(inputs.back());
  }
  try {
    return node.op->output_shape(inputs);
  } catch (const BadInput& error) {
    throw BadInput(node.label() + ": " + error.what() + ". It was given " +
                   (inputs.empty() ? "nothing" : listed));
  }
}

void Graph::visit(int node, std::vector<bool>& is_listed, std::vector<int>& order) const {
  if (is_listed.at(node)) return;
  is_listed[node] = true;
  for (const int input : nodes_[node].inputs) visit(input, is_listed, order);
  order.push_back(node);
}

std::vector<int> Graph::order(int last) const {
  std::vector<bool> is_listed(size());
  std::vector<int> order;
  visit(last, is_listed, order);
  return order;
}

void Graph::reshape(const Shapes& input_shapes, int last) {
  for (std::size_t i = 0; i < input_shapes.size(); ++i) {
    Node& input = nodes_[inputs_.at(i)];
    input.op = Input(input_shapes[i]);
    input.shape = input_shapes[i];
  }
  for (const int node : order(last)) nodes_[node].shape = shape_of(nodes_[node]);
}

}  // namespace warpbook::nn
