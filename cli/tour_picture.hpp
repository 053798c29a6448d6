// The tour's photographic effects as one convolution layer, and the picture of what they do.
#pragma once

#include <string>
#include <vector>

#include "common/conv_shape.hpp"
#include "common/io/array.hpp"

namespace warpbook::cli {

/// Three filters for each effect, which make its red, green and blue.
struct EffectLayer {
  ConvShape shape;
  std::vector<float> weights, bias;
};

/// `photo` is 1 × 3 × H × W, and the layer keeps its size. `filter_size` is odd, and at least 3;
/// only the blur makes use of more.
EffectLayer effect_layer(const Array& photo, int filter_size);

/// The same filters on each colour alone, which makes the layer depthwise.
EffectLayer depthwise_effect_layer(const Array& photo, int filter_size);

/// The photograph and then each effect in the layer's `output`, in a grid.
Array contact_sheet(const Array& photo, const std::vector<float>& output);

/// What the grid's panels are, a line for each row.
std::string contact_sheet_legend();

}  // namespace warpbook::cli
