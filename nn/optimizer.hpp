// An optimizer moves a tensor of weights against its gradient. To add one, derive from it.
#pragma once

#include <string>
#include <vector>

#include "kernels/primitives/optimizers.hpp"

namespace warpbook::nn {

/// It holds only its settings. What it remembers of each weight is the network's, which saves it.
class Optimizer {
 public:
  explicit Optimizer(float learning_rate) : learning_rate_(learning_rate) {}
  virtual ~Optimizer() = default;

  /// The rate to start with. `update` must read the current one from `descent.step`, on the device.
  float learning_rate() const { return learning_rate_; }

  virtual std::string kind() const = 0;
  /// A name for each array that it keeps beside the weights. They start as zeros.
  virtual std::vector<std::string> state_names() const { return {}; }
  /// Like an operator's pass, this is captured in a CUDA graph.
  virtual void update(const Descent& descent, const std::vector<float*>& state,
                      cudaStream_t stream) const = 0;

 private:
  float learning_rate_;
};

/// Plain, with momentum, or with Nesterov's: Sgd(0.1F, {.momentum = 0.9F, .nesterov = true}).
class Sgd : public Optimizer {
 public:
  explicit Sgd(float learning_rate, SgdRule rule = {}) : Optimizer(learning_rate), rule_(rule) {
    validate(rule);
  }

  std::string kind() const override {
    if (rule_.momentum == 0) return "sgd";
    return rule_.nesterov ? "nesterov" : "momentum";
  }
  std::vector<std::string> state_names() const override {
    if (rule_.momentum == 0) return {};
    return {"momentum_buffer"};
  }
  void update(const Descent& descent, const std::vector<float*>& state,
              cudaStream_t stream) const override {
    sgd_update(rule_, descent, state.empty() ? nullptr : state[0], stream);
  }

 private:
  SgdRule rule_;
};

class RmsProp : public Optimizer {
 public:
  explicit RmsProp(float learning_rate, RmsPropRule rule = {})
      : Optimizer(learning_rate), rule_(rule) {
    validate(rule);
  }

  std::string kind() const override { return "rmsprop"; }
  std::vector<std::string> state_names() const override { return {"square_avg"}; }
  void update(const Descent& descent, const std::vector<float*>& state,
              cudaStream_t stream) const override {
    rms_prop_update(rule_, descent, state[0], stream);
  }

 private:
  RmsPropRule rule_;
};

class Adam : public Optimizer {
 public:
  explicit Adam(float learning_rate, AdamRule rule = {}) : Optimizer(learning_rate), rule_(rule) {
    validate(rule);
  }

  std::string kind() const override { return "adam"; }
  std::vector<std::string> state_names() const override { return {"exp_avg", "exp_avg_sq"}; }
  void update(const Descent& descent, const std::vector<float*>& state,
              cudaStream_t stream) const override {
    adam_update(rule_, descent, state[0], state[1], stream);
  }

 private:
  AdamRule rule_;
};

}  // namespace warpbook::nn
