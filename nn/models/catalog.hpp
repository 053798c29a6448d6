// The networks that `warpbook classify` and `warpbook bench inference` know. To add one, add a row.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "nn/models/mobilenet.hpp"
#include "nn/models/resnet.hpp"

namespace warpbook::nn {

inline constexpr std::int64_t imagenet_classes = 1000;
inline constexpr int imagenet_side = 224;  // of the images that these networks are usually given

struct Architecture {
  std::string_view name;
  Sequential (*make)(std::int64_t classes);
  std::string_view classifier;  // the parameter that has a row for each class
  std::string_view telltale;    // a parameter that no later row has
  std::string_view timm_name;
  std::string_view usual_tag;  // timm's name for the weights that it takes by default
  double crop_fraction;        // of a photograph's shorter side, which those weights expect to see
};

inline constexpr std::array<Architecture, 3> architectures{{
    {"mobilenet_v2", mobilenet_v2, "classifier.weight", "conv_stem.weight", "mobilenetv2_100",
     "ra_in1k", 0.875},
    {"resnet50", resnet50, "fc.weight", "layer1.0.conv3.weight", "resnet50", "a1_in1k", 0.95},
    {"resnet18", resnet18, "fc.weight", "layer1.0.conv2.weight", "resnet18", "a1_in1k", 0.95},
}};

}  // namespace warpbook::nn
