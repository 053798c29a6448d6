// The learner's own copies of the skeletons. Nothing replaces one without keeping a backup.
#pragma once

#include <filesystem>
#include <optional>

#include "cli/exercises/course.hpp"

namespace warpbook::cli {

inline constexpr const char* learner_folder_name = "my_exercises";
inline constexpr const char* backup_folder_name = "backups";

/// $WARPBOOK_EXERCISES, or else my_exercises/ in the checkout or the folder from `init`.
/// With neither, it is the nearest my_exercises/ above, or a new one in the current folder.
std::filesystem::path learner_folder();

std::filesystem::path copy_of(const Exercise& exercise);

/// True if there was no copy yet.
bool make_copy(const Exercise& exercise);

/// Puts the skeleton back. Returns the backup, if there was any work to keep.
std::optional<std::filesystem::path> reset_copy(const Exercise& exercise);

/// Copies it to `folder`/backups/, under a name that is new there.
std::filesystem::path back_up(const std::filesystem::path& file,
                              const std::filesystem::path& folder);

}  // namespace warpbook::cli
