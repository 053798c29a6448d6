// What a checkout has CMake build only when it is first needed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpbook::cli {

struct Target {
  std::string name;  // CMake's
  std::filesystem::path file;
};

/// The ./warpbook script, if it started this process, builds them. Throws if one is still missing.
void make_sure_built(const std::vector<Target>& targets);

}  // namespace warpbook::cli
