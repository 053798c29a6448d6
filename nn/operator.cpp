#include "nn/operator.hpp"

namespace warpbook::nn {

void require_inputs(const Shapes& inputs, std::size_t least, std::size_t most) {
  if (inputs.size() < least)
    throw BadInput("it has too few inputs, and needs " + std::to_string(least));
  if (inputs.size() > most)
    throw BadInput("it has too many inputs, and takes " + std::to_string(most));
}

void require_shape(const std::string& name, const Shape& actual, const Shape& expected) {
  if (actual != expected)
    throw BadInput(name + " must be " + describe(expected) + ", not " + describe(actual));
}

void require_channels(const Shape& x, std::int64_t channels) {
  if (x.channels() == channels) return;
  throw BadInput("its weights take " + std::to_string(channels) + " channels, but its input has " +
                 std::to_string(x.channels()));
}

const Shape& only_input(const Shapes& inputs) {
  require_inputs(inputs, 1, 1);
  return inputs[0];
}

ImageShape require_images(const Shape& shape) {
  if (shape.has_pixels()) return shape.images();
  throw BadInput("it takes images of batch x channel x row x column, not " + describe(shape));
}

SequenceShape require_sequences(const Shape& shape) {
  if (shape.rank() != 3)
    throw BadInput("it takes sequences of time x batch x channel, not " + describe(shape));
  for (const std::int64_t extent : shape.extents()) require_between("a size", extent, 0);
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

}  // namespace warpbook::nn
