#include "cli/exercises/copies.hpp"

#include <cstdlib>

#include "cli/exercises/text.hpp"
#include "cli/paths.hpp"
#include "common/errors.hpp"
#include "common/io/files.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

fs::path learners_home() {
  if (!is_installed() || nearest_folder_with(workspace_marker)) return book_root();
  return nearest_folder_with(learner_folder_name).value_or(fs::current_path());
}

}  // namespace

fs::path learner_folder() {
  const char* const named = std::getenv("WARPBOOK_EXERCISES");
  fs::path folder = named && *named ? fs::absolute(named) : learners_home() / learner_folder_name;
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw BadInput("your exercises belong in " + shown(folder) + ", but that is not a folder");
  }
  return folder;
}

fs::path copy_of(const Exercise& exercise) {
  return learner_folder() / exercise.chapter / exercise.file_name();
}

bool make_copy(const Exercise& exercise) {
  const fs::path copy = copy_of(exercise);
  if (fs::exists(fs::symlink_status(copy))) return false;
  fs::create_directories(copy.parent_path());
  write_file(copy, read_text(exercise.skeleton()));
  return true;
}

std::optional<fs::path> reset_copy(const Exercise& exercise) {
  make_copy(exercise);
  const fs::path copy = copy_of(exercise);
  const std::string skeleton = read_text(exercise.skeleton());
  if (read_part(copy, 0, skeleton.size() + 1) == skeleton) return std::nullopt;
  fs::path backup = back_up(copy, learner_folder());
  write_file(copy, skeleton);
  return backup;
}

fs::path back_up(const fs::path& file, const fs::path& folder) {
  const fs::path backups = folder / backup_folder_name;
  fs::create_directories(backups);
  for (int number = 1;; ++number) {
    fs::path backup = backups / file.filename();
    backup.replace_extension(std::to_string(number) + file.extension().string());
    if (fs::copy_file(file, backup, fs::copy_options::skip_existing)) return backup;
  }
}

}  // namespace warpbook::cli
