// The modules that give an operator its parameters, with PyTorch's names and first values. Each
// takes its number of input channels from the value that it is applied to.
#pragma once

#include <cstdint>

#include "nn/module.hpp"
#include "nn/operators/normalisation.hpp"

namespace warpbook::nn {

struct Conv2dSettings {
  int filters = 1;
  HeightWidth size{3, 3};
  HeightWidth stride{1, 1};
  HeightWidth padding{0, 0};
  HeightWidth dilation{1, 1};
  int groups = 1;
  bool has_bias = true;
};

class Conv2d : public Module {
 public:
  explicit Conv2d(Conv2dSettings settings) : settings_(settings) {}
  Value build(const Scope& scope, const Value& x) const override;

 private:
  Conv2dSettings settings_;
};

class Linear : public Module {
 public:
  explicit Linear(std::int64_t outputs, bool has_bias = true)
      : outputs_(outputs), has_bias_(has_bias) {}
  Value build(const Scope& scope, const Value& x) const override;

 private:
  std::int64_t outputs_;
  bool has_bias_;
};

class BatchNorm : public Module {
 public:
  explicit BatchNorm(NormSettings settings = {}) : settings_(settings) {}
  Value build(const Scope& scope, const Value& x) const override;

 private:
  NormSettings settings_;
};

class Prelu : public Module {
 public:
  explicit Prelu(bool per_channel = false) : per_channel_(per_channel) {}
  Value build(const Scope& scope, const Value& x) const override;

 private:
  bool per_channel_;
};

}  // namespace warpbook::nn
