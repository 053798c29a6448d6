// Where warpbook keeps what it can make again: tuned plans, downloaded weights, compiled programs.
#pragma once

#include <cstdlib>
#include <filesystem>

namespace warpbook {

/// $WARPBOOK_CACHE_DIR, $XDG_CACHE_HOME/warpbook or ~/.cache/warpbook; empty without these.
inline std::filesystem::path users_cache_folder() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::filesystem::path(value ? value : "");
  };
  if (auto own = variable("WARPBOOK_CACHE_DIR"); !own.empty()) return own;
  // The XDG specification says to ignore a relative path.
  if (const auto all = variable("XDG_CACHE_HOME"); all.is_absolute()) return all / "warpbook";
  if (const auto home = variable("HOME"); !home.empty()) return home / ".cache/warpbook";
  return {};
}

}  // namespace warpbook
