#include "nn/layers.hpp"

#include <algorithm>
#include <cmath>

#include "nn/operators/activations.hpp"
#include "nn/operators/products.hpp"

namespace warpbook::nn {
namespace {

/// A product's inputs. An output sums many terms, so each starts small: within 1 / √terms.
std::vector<Value> with_weights(const Scope& scope, const Value& x, const Shape& weights,
                                bool has_bias) {
  const auto terms = static_cast<float>(weights.with(0, 1).size());
  const ParameterSettings small{.spread = 1 / std::sqrt(terms)};
  std::vector<Value> inputs{x, scope.parameter("weight", weights, small)};
  if (has_bias) inputs.push_back(scope.parameter("bias", {weights[0]}, small));
  return inputs;
}

}  // namespace

Value Conv2d::build(const Scope& scope, const Value& x) const {
  const auto& [filters, size, stride, padding, dilation, groups, has_bias] = settings_;
  require_between(scope.path("filters"), filters, 1);
  require_between(scope.path("size"), std::min(size.h, size.w), 1);
  require_between(scope.path("groups"), groups, 1);
  const Shape weights{filters, x.shape.channels() / groups, size.h, size.w};
  return scope.apply("", Convolution({stride, padding, dilation, groups}),
                     with_weights(scope, x, weights, has_bias));
}

Value Linear::build(const Scope& scope, const Value& x) const {
  require_between(scope.path("outputs"), outputs_, 1);
  return scope.apply("", MatrixProduct(),
                     with_weights(scope, x, {outputs_, x.shape.channels()}, has_bias_));
}

Value BatchNorm::build(const Scope& scope, const Value& x) const {
  const auto per_channel = [&](const std::string& name, float first_value, bool is_learned) {
    return scope.parameter(name, {x.shape.channels()},
                           {.centre = first_value, .is_learned = is_learned, .always_fp32 = true});
  };
  return scope.apply("", BatchNormalisation(settings_),
                     {x, per_channel("weight", 1, true), per_channel("bias", 0, true),
                      per_channel("running_mean", 0, false), per_channel("running_var", 1, false)});
}

Value Prelu::build(const Scope& scope, const Value& x) const {
  const Value slopes = scope.parameter("weight", {per_channel_ ? x.shape.channels() : 1},
                                       {.centre = 0.25F, .always_fp32 = true});
  return scope.apply("", ParametricRelu(), {x, slopes});
}

}  // namespace warpbook::nn
