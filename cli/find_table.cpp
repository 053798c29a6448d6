#include "cli/find_table.hpp"

#include <fmt/format.h>

#include <set>
#include <system_error>

#include "cli/paths.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {

namespace fs = std::filesystem;

fs::path find_table(const std::string& name) {
  std::error_code ignored;
  if (fs::exists(name, ignored) && !fs::is_directory(name, ignored)) return name;
  std::set<std::string> shipped;
  for (const fs::path& file : fs::directory_iterator(shipped_root() / "data/layers", ignored)) {
    if (file.extension() != ".csv") continue;
    if (file.stem() == name) return file;
    shipped.insert(file.stem());
  }
  std::string list;
  for (const std::string& table : shipped) list += (list.empty() ? "" : ", ") + table;
  throw BadInput(fmt::format("'{}' is neither a file nor a shipped table ({})", name, list));
}

}  // namespace warpbook::cli
