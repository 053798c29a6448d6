// The rule for Make that a compiler writes with -MD: it lists the files that were read.
#pragma once

#include <filesystem>
#include <vector>

namespace warpbook::cli {

/// Those that the rule in this file names by an absolute path.
std::vector<std::filesystem::path> inputs_in_rule(const std::filesystem::path& file);

}  // namespace warpbook::cli
