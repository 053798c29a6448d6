// Where things are, for a program in a build folder or in an installation (docs/install.md).
// Either may have been moved since the build.
#pragma once

#include <filesystem>
#include <optional>

namespace warpbook::cli {

/// The file by which a folder from `warpbook init` is known.
inline constexpr const char* workspace_marker = ".warpbook";

/// The folder whose bin/ holds this program: a build folder, or an installation.
std::filesystem::path prefix();

bool is_installed();

/// What the user types: "warpbook", or "./warpbook" in a checkout.
const char* command_name();

/// Holds chapters/, exercises/, docs/ and data/ as they were shipped: the installation's
/// share/warpbook, or the checkout.
std::filesystem::path shipped_root();

/// Holds the chapters/ and exercises/ in use. For an installation, that is the learner's own
/// folder, if the current one is inside it.
std::filesystem::path book_root();

/// Holds common/, kernels/, nn/, sim/ and exercises/harness/.
std::filesystem::path header_root();

/// For files that can be made again.
std::filesystem::path cache_folder();

/// The current folder or the nearest one above it that holds `name`.
std::optional<std::filesystem::path> nearest_folder_with(const std::filesystem::path& name);

}  // namespace warpbook::cli
