// Compiles a .cu file for this back end, without CMake.
#pragma once

#include <filesystem>

#include "cli/temporary_folder.hpp"

namespace warpbook::cli {

/// Only the CPU back end has checked builds, which hold the checker.
enum class Build { plain, checked };

/// Lies in a temporary folder.
class UserProgram {
 public:
  /// The compiler's messages go to standard error. Throws BadInput if it fails.
  UserProgram(const std::filesystem::path& source, Build build);

  const std::filesystem::path& executable() const { return executable_; }
  /// For Make: what the program was made from.
  std::filesystem::path rule() const;

 private:
  TemporaryFolder folder_;
  std::filesystem::path executable_;
};

/// The executable of one of the book's programs, from the cache unless its files have changed.
std::filesystem::path kept_program(const std::filesystem::path& source, Build build);

}  // namespace warpbook::cli
