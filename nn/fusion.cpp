#include "nn/fusion.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "nn/operators/activations.hpp"
#include "nn/operators/joins.hpp"
#include "nn/operators/normalisation.hpp"
#include "nn/operators/products.hpp"

namespace warpbook::nn {
namespace {

std::ptrdiff_t readers_of(const Model& model, int node) {
  std::ptrdiff_t readers = 0;
  for (const int reader : model.graph.order(model.output))
    readers += std::ranges::count(model.graph[reader].inputs, node);
  return readers;
}

/// All that read `node` now read `replacement`.
void bypass(Model& model, int node, int replacement) {
  for (int reader = 0; reader < model.graph.size(); ++reader)
    std::ranges::replace(model.graph[reader].inputs, node, replacement);
  if (model.output == node) model.output = replacement;
}

/// Whether a node is a product that has one reader, and whose epilogue can still take more.
bool is_open_product(const Model& model, int node) {
  const auto* const product = model.graph[node].op.as<Product>();
  return product && product->activation == Activation::none && readers_of(model, node) == 1;
}

bool has_residual(const Node& product) {
  return product.inputs.size() > Product::residual;
}

/// A new parameter, since other layers may share the one that it replaces.
void give_parameter(Model& model, int product, std::size_t index, Tensor values) {
  const std::string name =
      model.graph[product].name + ".fused" + std::to_string(model.graph.size());
  const int parameter = model.graph.parameter(name, Parameter(values.shape())).node;
  model.parameters.emplace(name, std::move(values));
  std::vector<int>& inputs = model.graph[product].inputs;
  inputs.resize(std::max(inputs.size(), index + 1));
  inputs[index] = parameter;
}

/// Whether all of a node's inputs but the first are known before the network runs.
bool has_fixed_weights(const Model& model, int node) {
  const std::vector<int>& inputs = model.graph[node].inputs;
  return std::all_of(inputs.begin() + 1, inputs.end(),
                     [&](int input) { return model.graph[input].op.as<Parameter>() != nullptr; });
}

//   norm(x ⋆ w + b) = x ⋆ (w · factor) + (b - mean) · factor + shift,   factor = scale / deviation
void fold_normalisation(Model& model, int norm) {
  using Norm = BatchNormalisation;
  const int product = model.graph[norm].inputs[Norm::x];
  if (!is_open_product(model, product) || has_residual(model.graph[product])) return;
  if (!has_fixed_weights(model, product) || !has_fixed_weights(model, norm)) return;
  const auto parameter = [&](int node, int index) -> const Tensor& {
    return model.parameters.at(model.graph[model.graph[node].inputs[index]].name);
  };
  Tensor weights = parameter(product, Product::weights);
  const std::int64_t filters = weights.shape()[0];
  const std::int64_t depth = weights.shape().with(0, 1).size();
  const bool has_bias = model.graph[product].inputs.size() > Product::bias;
  Tensor bias = has_bias ? parameter(product, Product::bias) : Tensor({filters});

  const double epsilon = model.graph[norm].op.as<Norm>()->epsilon();
  for (std::int64_t filter = 0; filter < filters; ++filter) {
    const auto of = [&](int index) -> double { return parameter(norm, index).values()[filter]; };
    const double factor = of(Norm::scale) / std::sqrt(of(Norm::running_variance) + epsilon);
    for (float& weight : weights.mutable_values().subspan(filter * depth, depth))
      weight = static_cast<float>(weight * factor);
    float& shift = bias.mutable_values()[filter];
    shift = static_cast<float>((shift - of(Norm::running_mean)) * factor + of(Norm::shift));
  }
  give_parameter(model, product, Product::weights, std::move(weights));
  give_parameter(model, product, Product::bias, std::move(bias));
  bypass(model, norm, product);
}

std::set<int> inputs_behind(const Graph& graph, int last) {
  std::set<int> inputs;
  for (const int node : graph.order(last)) {
    if (graph[node].op.as<Input>()) inputs.insert(node);
  }
  return inputs;
}

/// An epilogue cannot repeat its residual. Shapes that agree for the example's batch will agree for
/// another only if the same inputs decide both: a parameter, or a second input, might stay at one.
bool keep_equal_shapes(const Graph& graph, int a, int b) {
  return graph[a].shape == graph[b].shape && inputs_behind(graph, a) == inputs_behind(graph, b);
}

void fuse_addition(Model& model, int sum) {
  for (const int side : {0, 1}) {
    const int product = model.graph[sum].inputs[side];
    const int residual = model.graph[sum].inputs[1 - side];
    if (!is_open_product(model, product) || has_residual(model.graph[product])) continue;
    if (!keep_equal_shapes(model.graph, product, residual)) continue;
    const std::int64_t filters = model.graph[product].shape.channels();
    if (model.graph[product].inputs.size() == Product::bias)
      give_parameter(model, product, Product::bias, Tensor({filters}));
    model.graph[product].inputs.push_back(residual);
    return bypass(model, sum, product);
  }
}

void fuse_activation(Model& model, int node) {
  const int product = model.graph[node].inputs[0];
  if (!is_open_product(model, product)) return;
  for (const Activation activation : all_activations) {
    if (name_of(activation) != name_of(model.graph[node].op.as<Activate>()->function())) continue;
    model.graph[product].op.as<Product>()->activation = activation;
    bypass(model, node, product);
  }
}

}  // namespace

void fuse(Model& model) {
  for (const int node : model.graph.order(model.output)) {
    const Polymorphic<Operator>& op = model.graph[node].op;
    if (op.as<Dropout>()) {
      bypass(model, node, model.graph[node].inputs[0]);
    } else if (op.as<BatchNormalisation>()) {
      fold_normalisation(model, node);
    } else if (op.as<Add>()) {
      fuse_addition(model, node);
    } else if (op.as<Activate>()) {
      fuse_activation(model, node);
    }
  }
}

}  // namespace warpbook::nn
