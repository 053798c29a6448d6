// Weights from a file, from a folder, or by name from Hugging Face.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace warpbook::cli {

inline constexpr const char* config_name = "config.json";  // lies beside the weights, if anywhere

/// Throws BadInput if the file is no good.
using Inspection = std::function<void(const std::filesystem::path&)>;

/// The file that `--weights` means. A name such as "timm/resnet18.a1_in1k" is downloaded the first
/// time, and kept only if it passes `inspect`. Throws BadInput, naming the cause.
std::filesystem::path locate_weights(const std::string& argument, const Inspection& inspect);

/// The argument that means this name on the hub, whatever files there are.
std::string on_hub(const std::string& name);

}  // namespace warpbook::cli
