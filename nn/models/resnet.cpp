#include "nn/models/resnet.hpp"

#include <array>
#include <string>

#include "nn/models/conv_norm.hpp"
#include "nn/nn.hpp"

namespace warpbook::nn {
namespace {

constexpr int first_width = 64;

/// Takes the image down to a quarter of its height and width.
struct Stem : Module {
  Value build(const Scope& scope, const Value& x) const override {
    Value y = conv_norm(scope, "conv1", "bn1", {first_width, 7, 2}, x);
    y = scope.apply("act1", Relu(), y);
    return scope.apply("maxpool", MaxPool({.window{3, 3}, .stride{2, 2}, .padding{1, 1}}), y);
  }
};

/// relu(x + branch(x)). Where the branch changes the shape, a 1×1 convolution makes x follow.
class ResidualBlock : public Module {
 public:
  ResidualBlock(int width, int stride) : width_(width), stride_(stride) {}

  Value build(const Scope& scope, const Value& x) const override {
    const Value y = branch(scope, x);
    const Filters projection{static_cast<int>(y.shape.channels()), 1, stride_};
    const bool keeps_shape = stride_ == 1 && x.shape.channels() == y.shape.channels();
    const Value shortcut =
        keeps_shape ? x : conv_norm(scope, "downsample.0", "downsample.1", projection, x);
    return scope.apply("act", Relu(), scope.apply("add", Add(), {y, shortcut}));
  }

 protected:
  virtual Value branch(const Scope& scope, const Value& x) const = 0;

  int width_, stride_;
};

struct BasicBlock : ResidualBlock {
  using ResidualBlock::ResidualBlock;

  Value branch(const Scope& scope, const Value& x) const override {
    Value y = conv_norm(scope, "conv1", "bn1", {width_, 3, stride_}, x);
    y = scope.apply("act1", Relu(), y);
    return conv_norm(scope, "conv2", "bn2", {width_, 3}, y);
  }
};

/// The costly 3×3 filters see only a quarter of the channels.
struct Bottleneck : ResidualBlock {
  using ResidualBlock::ResidualBlock;

  Value branch(const Scope& scope, const Value& x) const override {
    Value y = conv_norm(scope, "conv1", "bn1", {width_, 1}, x);
    y = scope.apply("act1", Relu(), y);
    y = conv_norm(scope, "conv2", "bn2", {width_, 3, stride_}, y);
    y = scope.apply("act2", Relu(), y);
    return conv_norm(scope, "conv3", "bn3", {4 * width_, 1}, y);
  }
};

/// Each stage after the first halves the height and the width, and doubles the channels.
template <class Block>
Sequential resnet(const std::array<int, 4>& depths, std::int64_t classes) {
  Sequential network;
  network.add("", Stem());
  for (int stage = 0; stage < std::ssize(depths); ++stage) {
    Sequential blocks;
    for (int block = 0; block < depths[stage]; ++block)
      blocks.add(Block(first_width << stage, stage > 0 && block == 0 ? 2 : 1));
    network.add("layer" + std::to_string(stage + 1), blocks);
  }
  return network.add("global_pool", GlobalAveragePool()).add("fc", Linear(classes));
}

}  // namespace

Sequential resnet18(std::int64_t classes) {
  return resnet<BasicBlock>({2, 2, 2, 2}, classes);
}

Sequential resnet50(std::int64_t classes) {
  return resnet<Bottleneck>({3, 4, 6, 3}, classes);
}

}  // namespace warpbook::nn
