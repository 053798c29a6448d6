#include "nn/models/stand_ins.hpp"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace warpbook::nn {
namespace {

float random_signed(Seed seed, std::uint64_t index) {
  return 2 * random_fraction(seed, index) - 1;
}

ParameterSettings range_of(const std::string& name, const Shape& shape) {
  // Variance 2 / terms makes up for what a ReLU cuts off (He and others, 2015).
  if (shape.rank() > 1) return {0, std::sqrt(6 / static_cast<float>(shape.with(0, 1).size()))};
  if (name.ends_with("running_var")) return {1, 0.25F};
  // A norm's scale: below 1, or each residual block would double the variance.
  if (name.ends_with("weight")) return {0.8F, 0.2F};
  return {0, 0.05F};
}

}  // namespace

void give_stand_in_weights(Network& network) {
  for (const auto& [name, parameter] : network.state().parameters) {
    Seed seed = 0;
    for (const unsigned char letter : name) seed = random_bits(seed, letter);
    const ParameterSettings range = range_of(name, parameter.shape());
    std::vector<float> values(parameter.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = range.centre + range.spread * random_signed(seed, i);
    network.set_parameter(name, {parameter.shape(), std::move(values)});
  }
}

Tensor stand_in_images(const Shape& shape, DataType type) {
  constexpr Seed noise = 1, tint = 2;
  const std::int64_t pixels = shape.images().height * shape.images().width;
  std::vector<float> values(shape.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = random_signed(noise, i) + 2 * random_signed(tint, i / pixels);
  return {shape, std::move(values), type};
}

}  // namespace warpbook::nn
