// A writer locks, reads what is there now, adds its own and renames. Readers need no lock, since a
// rename shows them the old file or the new.
#include "kernels/tuning/tuning_cache.hpp"

#include <cstdint>
#include <map>
#include <system_error>

#include "common/cache_folder.hpp"
#include "common/io/files.hpp"
#include "kernels/tuning/cache_format.hpp"
#include "kernels/tuning/file_lock.hpp"

namespace warpbook {
namespace {

namespace fs = std::filesystem;
using Entries = std::map<tuning::Key, tuning::Entry>;

constexpr std::uintmax_t largest_file = 64 << 20;  // room for some 300,000 entries

/// Throws BadInput if there is a file that cannot be read, and so must not be replaced.
Entries read_entries(const fs::path& file) {
  std::error_code ignored;
  if (!fs::exists(file, ignored)) return {};
  if (!fs::is_regular_file(file, ignored)) {
    throw BadInput(file.string() + " is not an ordinary file");
  }
  tuning::Contents contents = tuning::parse(read_file(file, largest_file));
  if (contents.is_newer) {
    throw BadInput(file.string() + " is from a newer warpbook, and is left as it is");
  }
  return std::move(contents.entries);
}

std::optional<tuning::Entry> look_up(const fs::path& file, const tuning::Key& key) {
  try {
    const Entries entries = read_entries(file);
    const auto found = entries.find(key);
    return found == entries.end() ? std::nullopt : std::optional(found->second);
  } catch (const BadInput&) {
    return std::nullopt;  // remember() will tell why
  }
}

/// Makes its folder, and follows links, so that every name of a file leads to the same lock.
fs::path prepare(const fs::path& file) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(file, error), error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) throw BadInput("cannot write " + file.string() + ": " + error.message());
  return target;
}

}  // namespace

fs::path TuningCache::default_file() {
  const fs::path folder = users_cache_folder();
  // Named for the format, so that two releases on one machine each keep their winners.
  const std::string name = "tuning-v" + std::to_string(tuning::format_version) + ".txt";
  return folder.empty() ? folder : folder / name;
}

std::optional<Winner> TuningCache::recall(const ConvProblem& problem,
                                          const ConvOptions& options) const {
  const std::vector<ConvPlan> plans = ConvPlan::all(problem, options);
  const std::optional<tuning::Entry> entry = look_up(file_, tuning::key_for(problem, options));
  if (!entry) return std::nullopt;
  for (const ConvPlan& plan : plans) {
    if (entry->names(plan)) return Winner{plan, options, entry->microseconds};
  }
  return std::nullopt;
}

std::string TuningCache::remember(const std::vector<Winner>& winners) const {
  if (file_.empty()) return "the cache has no folder; set WARPBOOK_CACHE_DIR or HOME";
  Entries entries;
  for (const auto& [plan, options, microseconds] : winners) {
    entries[tuning::key_for(plan.problem(), options)] = tuning::entry_for(plan, microseconds);
  }
  try {
    const fs::path target = prepare(file_);
    const tuning::FileLock lock(target);
    entries.merge(read_entries(target));  // which keeps the new where both have a key
    write_file(target, tuning::as_text(entries));
    return {};
  } catch (const BadInput& obstacle) {
    return obstacle.what();
  }
}

}  // namespace warpbook
