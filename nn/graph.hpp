// A graph says what is computed from what. It holds no tensors, and runs nothing.
#pragma once

#include <string>
#include <vector>

#include "nn/operator.hpp"
#include "nn/operators/holders.hpp"
#include "nn/polymorphic.hpp"

namespace warpbook::nn {

/// The tensor that a node will compute.
struct Value {
  int node;
  Shape shape;
};

struct Node {
  std::string name;  // such as "layer1.0.conv1"
  Polymorphic<Operator> op;
  std::vector<int> inputs;
  Shape shape;  // of its output

  /// For errors: "layer1.0.conv1 (convolution)".
  std::string label() const { return name.empty() ? op->kind() : name + " (" + op->kind() + ")"; }
};

class Graph {
 public:
  /// A network takes its inputs in the order of these calls.
  Value input(const std::string& name, const Shape& shape);
  /// Asking for a name again gives the same parameter, which is how layers share weights.
  Value parameter(const std::string& name, const Parameter& parameter);
  /// Throws BadInput, with the layer's name, if the shapes do not fit.
  Value apply(const std::string& name, Polymorphic<Operator> op, const std::vector<Value>& inputs);

  int size() const { return static_cast<int>(nodes_.size()); }
  const Node& operator[](int node) const { return nodes_.at(node); }
  Node& operator[](int node) { return nodes_.at(node); }
  const std::vector<int>& inputs() const { return inputs_; }

  /// The nodes that `last` depends on, each after its inputs, and then `last`. That is the order of
  /// the forward pass, and the reverse of the backward pass's.
  std::vector<int> order(int last) const;
  /// Gives the first inputs other shapes, and works out those of all that `last` depends on.
  void reshape(const Shapes& input_shapes, int last);

 private:
  Shape shape_of(const Node& node) const;
  void visit(int node, std::vector<bool>& is_listed, std::vector<int>& order) const;

  std::vector<Node> nodes_;
  std::vector<int> inputs_;
};

}  // namespace warpbook::nn
