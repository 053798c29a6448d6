// Operators that make images smaller.
#pragma once

#include <cstddef>
#include <string>

#include "common/pool_problem.hpp"
#include "nn/operator.hpp"

namespace warpbook::nn {

struct PoolSettings {
  HeightWidth window{2, 2};
  HeightWidth stride = window;
  HeightWidth padding{0, 0};
  bool ceil_mode = false;
};

class Pool : public Operator {
 public:
  Pool(Pooling pooling, PoolSettings settings) : pooling_(pooling), settings_(settings) {}

  std::string kind() const override { return std::string(name_of(pooling_)) + " pool"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) override;
  void backward(const Call& call, const Gradients& gradients) override;

 private:
  PoolProblem problem(const Shape& input, DataType type) const;

  Pooling pooling_;
  PoolSettings settings_;
  Tensor winners_;  // bytes, not numbers
};

struct MaxPool : Pool {
  explicit MaxPool(PoolSettings settings = {}) : Pool(Pooling::max, settings) {}
};

struct AveragePool : Pool {
  explicit AveragePool(PoolSettings settings = {}) : Pool(Pooling::average, settings) {}
};

/// The mean of each plane, so that an image becomes a vector.
class GlobalAveragePool : public Operator {
 public:
  std::string kind() const override { return "global average pool"; }
  Shape output_shape(const Shapes& inputs) const override;
  void forward(const Call& call) override;
  void backward(const Call& call, const Gradients& gradients) override;
};

}  // namespace warpbook::nn
