// The names of the classes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpbook::cli {

/// A name on each line, in any usual encoding. Blank lines do not count.
std::vector<std::string> read_labels(const std::filesystem::path& path);

}  // namespace warpbook::cli
