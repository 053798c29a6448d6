// From --model and --weights to a network's architecture, its file, and the input that it expects.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "cli/classify/photograph.hpp"
#include "nn/models/catalog.hpp"

namespace warpbook::cli {

struct ModelChoice {
  const nn::Architecture& architecture;
  std::filesystem::path weights;
  std::int64_t classes;
};

/// Either implies the other, and with neither it is ResNet-18. It may download. Throws BadInput.
ModelChoice choose_model(const std::optional<std::string>& model,
                         const std::optional<std::string>& weights);

/// By timm's config.json beside the weights or, without one, as for the model's usual weights.
Preparation preparation_for(const ModelChoice& choice);

}  // namespace warpbook::cli
