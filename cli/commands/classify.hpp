// warpbook classify: name what a photograph shows, with a ResNet or MobileNet.
#pragma once

#include <optional>
#include <string>

#include "common/data_type.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {

struct ClassifyOptions {
  std::string image;                   // or a prepared .npy
  std::optional<std::string> model;    // a network's name
  std::optional<std::string> weights;  // a file, or a repository on Hugging Face
  std::optional<std::string> labels;   // a file, with a class on each line
  std::optional<std::string> output;   // for the logits
  std::optional<std::string> svg;      // for a drawing of the fused network
  DataType type = DataType::fp32;
};

ExitStatus classify(const ClassifyOptions& options);

}  // namespace warpbook::cli
