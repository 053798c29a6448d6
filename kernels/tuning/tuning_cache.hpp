// The winners of earlier searches, kept in a file. See docs/tuning.md.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/conv/conv.hpp"

namespace warpbook {

/// The fastest of the plans that fit `options`.
struct Winner {
  ConvPlan plan;
  ConvOptions options;
  double microseconds;
};

/// It holds only the file's name, so any number of threads and processes may share one. Nothing
/// that is wrong with the file is thrown. Entries are for the current device.
class TuningCache {
 public:
  explicit TuningCache(std::filesystem::path file = default_file()) : file_(std::move(file)) {}

  /// In users_cache_folder(); empty if there is none.
  static std::filesystem::path default_file();
  const std::filesystem::path& file() const { return file_; }

  /// Nothing, unless there is an entry and its kernel still exists and fits the options. Throws
  /// what ConvPlan::all does.
  std::optional<Winner> recall(const ConvProblem& problem, const ConvOptions& options) const;

  /// Adds these to the file, in place of older winners. Returns why it could not; empty if it did.
  [[nodiscard]] std::string remember(const std::vector<Winner>& winners) const;

 private:
  std::filesystem::path file_;
};

}  // namespace warpbook
