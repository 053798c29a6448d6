// A module is a recipe for a piece of a graph: parameters, operators and other modules. It has no
// backward pass to write. To add one, derive from it:
//
//   struct Residual : Module {
//     Value build(const Scope& scope, const Value& x) const override {
//       const Value y = scope.apply("linear", Linear(x.shape.channels()), x);
//       return scope.apply("add", Add(), {x, y});
//     }
//   };
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "nn/graph.hpp"

namespace warpbook::nn {

class Scope;

class Module {
 public:
  virtual ~Module() = default;
  virtual Value build(const Scope& scope, const Value& x) const = 0;
};

/// Adds to a graph under a module's name. Names nest with dots, as PyTorch's do, and an empty one
/// is the module's own.
class Scope {
 public:
  explicit Scope(Graph& graph, std::string name = "") : graph_(graph), name_(std::move(name)) {}

  Value parameter(const std::string& name, const Shape& shape,
                  ParameterSettings settings = {}) const {
    return graph_.parameter(path(name), Parameter(shape, settings));
  }
  Value apply(const std::string& name, const Polymorphic<Operator>& op,
              const std::vector<Value>& inputs) const {
    return graph_.apply(path(name), op, inputs);
  }
  Value apply(const std::string& name, const Polymorphic<Operator>& op, const Value& x) const {
    return graph_.apply(path(name), op, {x});
  }
  Value apply(const std::string& name, const Module& module, const Value& x) const {
    return module.build(Scope(graph_, path(name)), x);
  }

  std::string path(const std::string& name) const {
    return name_.empty() || name.empty() ? name_ + name : name_ + "." + name;
  }

 private:
  Graph& graph_;
  std::string name_;
};

/// Layers one after another. Those without a name are numbered from 0, as in PyTorch.
class Sequential : public Module {
 public:
  /// A module, or an operator of one input.
  using Layer = std::variant<Polymorphic<Module>, Polymorphic<Operator>>;

  Sequential& add(const std::string& name, Layer layer) {
    layers_.emplace_back(name, std::move(layer));
    return *this;
  }
  Sequential& add(Layer layer) { return add(std::to_string(layers_.size()), std::move(layer)); }

  Value build(const Scope& scope, const Value& x) const override {
    Value y = x;
    for (const auto& [name, layer] : layers_) {
      const auto* const module = std::get_if<Polymorphic<Module>>(&layer);
      y = module ? scope.apply(name, **module, y)
                 : scope.apply(name, std::get<Polymorphic<Operator>>(layer), y);
    }
    return y;
  }

 private:
  std::vector<std::pair<std::string, Layer>> layers_;
};

}  // namespace warpbook::nn
