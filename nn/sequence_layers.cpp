#include "nn/sequence_layers.hpp"

#include <cmath>
#include <string>
#include <vector>

#include "nn/operators/attention.hpp"
#include "nn/operators/products.hpp"

namespace warpbook::nn {

Value RecurrentModule::build(const Scope& scope, const Value& x) const {
  const RecurrentLayers layers(cell_, settings_);
  std::vector<RecurrentLayers::NamedShape> parameters;
  try {
    parameters = layers.parameters(x.shape);
  } catch (const BadInput& error) {  // the graph has no node yet whose name it could add
    throw BadInput(Node{scope.path(""), layers, {}, {}}.label() + ": " + error.what());
  }
  const ParameterSettings small{.spread = 1 / std::sqrt(static_cast<float>(settings_.hidden))};
  std::vector<Value> inputs{x};
  for (const auto& [name, shape] : parameters)
    inputs.push_back(scope.parameter(name, shape, small));
  return scope.apply("", layers, inputs);
}

Value MultiHeadAttention::build(const Scope& scope, const Value& x) const {
  const std::int64_t channels = x.shape.channels();
  const auto project = [&](const std::string& name, const std::string& prefix, const Value& from,
                           std::int64_t outputs, float spread) {
    std::vector<Value> inputs{
        from, scope.parameter(prefix + "weight", {outputs, channels}, {.spread = spread})};
    if (settings_.has_bias) inputs.push_back(scope.parameter(prefix + "bias", {outputs}));
    return scope.apply(name, MatrixProduct(), inputs);
  };
  const auto width = static_cast<float>(channels);
  const float glorot_spread = std::sqrt(6 / (width + 3 * width));  // of the inputs and the outputs
  const Value packed = project("in_proj", "in_proj_", x, 3 * channels, glorot_spread);
  const Value heads = scope.apply("", Attention(settings_.heads, settings_.is_causal), packed);
  return project("out_proj", "out_proj.", heads, channels, 1 / std::sqrt(width));
}

}  // namespace warpbook::nn
