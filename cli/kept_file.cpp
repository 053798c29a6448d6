#include "cli/kept_file.hpp"

#include <unistd.h>

#include <fstream>
#include <string>
#include <system_error>

#include "cli/make_rule.hpp"
#include "common/io/files.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

std::string as_text(fs::file_time_type time) {
  return std::to_string(time.time_since_epoch().count());
}

}  // namespace

// Any other time counts as a change, even an earlier one: a backup may have been moved into place.
bool KeptFile::is_fresh() const {
  std::ifstream lines(record());
  if (!lines || !fs::exists(path_)) return false;
  for (std::string time, input; std::getline(lines, time, ' ') && std::getline(lines, input);) {
    std::error_code is_missing;
    if (as_text(fs::last_write_time(input, is_missing)) != time || is_missing) return false;
  }
  return true;
}

void KeptFile::replace_with(const fs::path& output, const fs::path& rule,
                            const std::vector<fs::path>& more_inputs) const {
  std::vector<fs::path> inputs = inputs_in_rule(rule);
  inputs.insert(inputs.end(), more_inputs.begin(), more_inputs.end());
  std::string lines;
  for (const fs::path& input : inputs) {
    std::error_code is_missing;
    const fs::file_time_type time = fs::last_write_time(input, is_missing);
    const bool saved_meanwhile = started_ < time && time <= fs::file_time_type::clock::now();
    lines += (saved_meanwhile ? "unknown" : as_text(time)) + " " + input.string() + "\n";
  }

  fs::create_directories(path_.parent_path());
  const fs::path draft = path_.string() + "." + std::to_string(getpid()) + ".partial";
  fs::copy_file(output, draft, fs::copy_options::overwrite_existing);  // and its permissions
  fs::rename(draft, path_);
  write_file(record(), lines);
}

}  // namespace warpbook::cli
