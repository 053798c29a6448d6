#include "cli/classify/model_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>
#include <string_view>

#include "cli/classify/hub.hpp"
#include "common/errors.hpp"
#include "common/io/files.hpp"
#include "common/io/safetensors.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

std::string known_names() {
  std::string names;
  for (const nn::Architecture& known : nn::architectures)
    names.append(names.empty() ? "" : ", ") += known.name;
  return names;
}

/// So that "ResNet-18" is "resnet18".
std::string letters_and_digits(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter)) plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

struct NamedModel {
  const nn::Architecture& architecture;
  std::string repository;
};

/// timm writes [hf-hub:][timm/]NAME[.TAG], where the tag picks one of several trainings.
NamedModel named(const std::string& spelling) {
  std::string_view rest = spelling;
  for (const std::string& prefix : {on_hub(""), std::string("timm/")}) {
    if (rest.starts_with(prefix)) rest.remove_prefix(prefix.size());
  }
  const std::size_t dot = rest.find('.');
  const std::string name = letters_and_digits(rest.substr(0, dot));
  for (const nn::Architecture& known : nn::architectures) {
    if (name != letters_and_digits(known.name) && name != letters_and_digits(known.timm_name))
      continue;
    const std::string_view tag = dot == rest.npos ? known.usual_tag : rest.substr(dot + 1);
    return {known, fmt::format("timm/{}.{}", known.timm_name, tag)};
  }
  throw BadInput(fmt::format("--model is '{}'; the models are {}", spelling, known_names()));
}

ModelChoice recognise(const fs::path& weights) {
  const SafetensorsFile file(weights);
  for (const nn::Architecture& known : nn::architectures) {
    const auto classifier = file.entries().find(std::string(known.classifier));
    if (classifier == file.entries().end() || !file.entries().contains(std::string(known.telltale)))
      continue;
    const Extents& shape = classifier->second.shape;
    if (shape.size() == 2 && checked_element_count(shape) > 0) return {known, weights, shape[0]};
  }
  throw BadInput("it holds none of " + known_names() + " under timm's names");
}

/// Throws BadInput if the file is not in the format that we read, and says what to do about it.
void require_safetensors(const fs::path& weights) {
  const std::string start = read_part(weights, 0, 32);
  if (starts_like_safetensors(start)) return;
  const char* const advice =
      start.starts_with("version https://git-lfs") ? "fetch it with git lfs pull"
      : start.starts_with("PK") ? "save PyTorch's state_dict with safetensors.torch.save_file"
                                : "give timm's model.safetensors";
  throw BadInput(fmt::format("{} is not a safetensors file; {}", weights.string(), advice));
}

ModelChoice inspect(const fs::path& weights) {
  require_safetensors(weights);
  try {
    return recognise(weights);
  } catch (const BadInput& error) {
    throw BadInput(weights.string() + ": " + error.what());
  }
}

Preparation preparation_in(const Json& config) {
  constexpr int largest_side = 4096;
  constexpr double least_crop = 0.1;
  const auto [channels, height, width] = config.at("input_size").get<std::array<int, 3>>();
  if (channels != colours || height != width || height < 1 || height > largest_side)
    throw BadInput(fmt::format("input_size must be 3xNxN, with N up to {}", largest_side));
  if (config.value("crop_mode", "center") != "center") throw BadInput("crop_mode must be center");
  const std::string interpolation = config.at("interpolation");
  if (interpolation != "bilinear" && interpolation != "bicubic")
    throw BadInput("interpolation must be bilinear or bicubic");

  const Preparation how{
      height, config.at("crop_pct"),
      interpolation == "bilinear" ? Interpolation::bilinear : Interpolation::bicubic,
      config.at("mean"), config.at("std")};
  if (how.crop_fraction < least_crop || how.crop_fraction > 1)
    throw BadInput(fmt::format("crop_pct must be from {} to 1", least_crop));
  if (std::ranges::min(how.deviation) <= 0) throw BadInput("std must be positive");
  return how;
}

/// Calls `use` with timm's config beside the weights, if there is one.
template <class Use>
void with_config(const fs::path& weights, const Use& use) {
  constexpr std::uintmax_t largest_config = 64 << 20;
  const fs::path path = weights.parent_path() / config_name;
  if (!fs::is_regular_file(path)) return;
  const std::string text = read_file(path, largest_config);
  if (text.find("pretrained_cfg") == text.npos) return;  // some other program's
  try {
    use(Json::parse(text));
  } catch (const Json::exception& error) {
    throw BadInput(path.string() + " is damaged: " + printable(error.what()));
  } catch (const BadInput& error) {
    throw BadInput(path.string() + ": " + error.what());
  }
}

/// Networks such as resnetaa50 have the very tensors of one of ours, and compute something else.
void require_no_lookalike(const ModelChoice& choice) {
  if (choice.weights.filename() != "model.safetensors") return;  // the config may be another's
  with_config(choice.weights, [&](const Json& config) {
    const std::string named = config.at("architecture");
    if (named != choice.architecture.timm_name)
      throw BadInput(
          fmt::format("it is for {}; the models are {}", printable(named), known_names()));
  });
}

}  // namespace

ModelChoice choose_model(const std::optional<std::string>& model,
                         const std::optional<std::string>& weights) {
  const NamedModel wanted = named(model.value_or("resnet18"));
  ModelChoice choice =
      inspect(locate_weights(weights.value_or(on_hub(wanted.repository)), inspect));
  require_no_lookalike(choice);
  if (model && &choice.architecture != &wanted.architecture) {
    throw BadInput(fmt::format("--model is {}, but {} holds {}", wanted.architecture.name,
                               choice.weights.string(), choice.architecture.name));
  }
  return choice;
}

Preparation preparation_for(const ModelChoice& choice) {
  Preparation how{nn::imagenet_side, choice.architecture.crop_fraction};
  with_config(choice.weights, [&](const Json& config) {
    if (config.at("architecture") == std::string(choice.architecture.timm_name))
      how = preparation_in(config.at("pretrained_cfg"));
  });
  return how;
}

}  // namespace warpbook::cli
