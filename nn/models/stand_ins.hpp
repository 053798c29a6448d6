// Seeded weights and images, to time and to test a network without a download.
#pragma once

#include "nn/network.hpp"

namespace warpbook::nn {

/// With a new network's first values the signal fades from layer to layer, and its batch norms do
/// nothing. With these the activations stay near 1, and every parameter shows in the output.
void give_stand_in_weights(Network& network);

/// Noise with a tint for each image, so that their outputs differ even after global pooling.
Tensor stand_in_images(const Shape& shape, DataType type = DataType::fp32);

}  // namespace warpbook::nn
