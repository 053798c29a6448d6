// warpbook init: copies the chapters and exercises to a folder, for use with an installed warpbook.
#pragma once

#include <filesystem>

#include "common/errors.hpp"

namespace warpbook::cli {

/// Adds the files that `folder` lacks, and changes none that it has.
ExitStatus init(const std::filesystem::path& folder);

}  // namespace warpbook::cli
