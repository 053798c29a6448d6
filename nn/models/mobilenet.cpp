#include "nn/models/mobilenet.hpp"

#include <array>

#include "nn/models/conv_norm.hpp"
#include "nn/nn.hpp"

namespace warpbook::nn {
namespace {

struct Stem : Module {
  Value build(const Scope& scope, const Value& x) const override {
    return scope.apply("act1", Relu6(), conv_norm(scope, "conv_stem", "bn1", {32, 3, 2}, x));
  }
};

/// A 3×3 filter for each channel alone ("depthwise"), and then 1×1 filters to mix the channels
/// ("pointwise").
struct Separable : Module {
  Value build(const Scope& scope, const Value& x) const override {
    const int channels = x.shape.channels();
    Value y = conv_norm(scope, "conv_dw", "bn1", {channels, 3, 1, channels}, x);
    y = scope.apply("act1", Relu6(), y);
    return conv_norm(scope, "conv_pw", "bn2", {16, 1}, y);
  }
};

/// A bottleneck inside out: wide in the middle, where depthwise filters make that cheap.
class InvertedResidual : public Module {
 public:
  InvertedResidual(int filters, int stride) : filters_(filters), stride_(stride) {}

  Value build(const Scope& scope, const Value& x) const override {
    const int wide = 6 * x.shape.channels();
    Value y = conv_norm(scope, "conv_pw", "bn1", {wide, 1}, x);
    y = scope.apply("act1", Relu6(), y);
    y = conv_norm(scope, "conv_dw", "bn2", {wide, 3, stride_, wide}, y);
    y = scope.apply("act2", Relu6(), y);
    y = conv_norm(scope, "conv_pwl", "bn3", {filters_, 1}, y);
    const bool keeps_shape = stride_ == 1 && x.shape.channels() == filters_;
    return keeps_shape ? scope.apply("add", Add(), {y, x}) : y;
  }

 private:
  int filters_, stride_;
};

struct Head : Module {
  Value build(const Scope& scope, const Value& x) const override {
    return scope.apply("act2", Relu6(), conv_norm(scope, "conv_head", "bn2", {1280, 1}, x));
  }
};

struct Stage {
  int filters, depth, first_stride;
};
constexpr std::array<Stage, 6> stages{
    {{24, 2, 2}, {32, 3, 2}, {64, 4, 2}, {96, 3, 1}, {160, 3, 2}, {320, 1, 1}}};

}  // namespace

Sequential mobilenet_v2(std::int64_t classes) {
  Sequential blocks;
  blocks.add(Sequential().add(Separable()));
  for (const auto [filters, depth, first_stride] : stages) {
    Sequential stage;
    for (int block = 0; block < depth; ++block)
      stage.add(InvertedResidual(filters, block == 0 ? first_stride : 1));
    blocks.add(stage);
  }
  return Sequential()
      .add("", Stem())
      .add("blocks", blocks)
      .add("", Head())
      .add("global_pool", GlobalAveragePool())
      .add("classifier", Linear(classes));
}

}  // namespace warpbook::nn
