#include "cli/paths.hpp"

#include <cstdlib>
#include <string>
#include <system_error>

#include "cli/build_facts.hpp"
#include "common/cache_folder.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value ? value : "";
}

bool has_chapters(const fs::path& folder) {
  return fs::is_directory(folder / "chapters");
}

/// $WARPBOOK_ROOT, or else the checkout that holds this program, or else its build folder's.
fs::path checkout_root() {
  if (const std::string named = variable("WARPBOOK_ROOT"); !named.empty()) {
    if (has_chapters(named)) return fs::absolute(named);
    throw BadInput("WARPBOOK_ROOT is '" + named + "', which has no chapters/ folder");
  }
  fs::path around = prefix().parent_path().parent_path();  // CHECKOUT/build/cpu
  if (has_chapters(around)) return around;
  const bool is_in_build_folder = fs::exists(prefix() / "CMakeCache.txt");
  if (is_in_build_folder && has_chapters(build_facts::source_dir)) return build_facts::source_dir;
  throw BadInput("cannot find " + (prefix() / "share/warpbook").string() +
                 ", nor a checkout. Install warpbook again, or set WARPBOOK_ROOT to a checkout");
}

}  // namespace

fs::path prefix() {
  // Asked once, as the answer changes when a new build replaces the program.
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return folder;
}

bool is_installed() {
  return fs::is_directory(prefix() / "share/warpbook");
}

const char* command_name() {
  return is_installed() ? "warpbook" : "./warpbook";
}

fs::path shipped_root() {
  return is_installed() ? prefix() / "share/warpbook" : checkout_root();
}

fs::path book_root() {
  const std::optional<fs::path> workspace =
      is_installed() ? nearest_folder_with(workspace_marker) : std::nullopt;
  if (!workspace) return shipped_root();
  if (has_chapters(*workspace) && fs::is_directory(*workspace / "exercises")) return *workspace;
  throw BadInput("chapters/ or exercises/ is missing. To put it back: warpbook init '" +
                 workspace->string() + "'");
}

fs::path header_root() {
  return is_installed() ? prefix() / "include/warpbook" : checkout_root();
}

fs::path cache_folder() {
  if (!is_installed()) return prefix();
  const fs::path cache = users_cache_folder();
  if (cache.empty())
    throw BadInput("there is no folder to keep compiled files in. Set HOME or WARPBOOK_CACHE_DIR");
  fs::path folder = fs::absolute(cache) / "compiled" / std::to_string(fs::hash_value(prefix()));
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return folder;
  throw BadInput("cannot keep compiled files in " + folder.string() + ": " + error.message() +
                 ". WARPBOOK_CACHE_DIR names another place");
}

std::optional<fs::path> nearest_folder_with(const fs::path& name) {
  std::error_code unreadable;
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    if (fs::exists(folder / name, unreadable)) return folder;
    if (folder == folder.root_path()) return std::nullopt;
  }
}

}  // namespace warpbook::cli
