// A compiler's output that is kept for the next time, until one of its inputs changes.
#pragma once

#include <filesystem>
#include <utility>
#include <vector>

namespace warpbook::cli {

class KeptFile {
 public:
  /// Make it before compiling, so that an input which is saved meanwhile counts as changed.
  explicit KeptFile(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

  bool is_fresh() const;

  /// Keeps a copy of `output`. Its inputs are those in `rule`, a file from -MD, and `more_inputs`.
  void replace_with(const std::filesystem::path& output, const std::filesystem::path& rule,
                    const std::vector<std::filesystem::path>& more_inputs = {}) const;

 private:
  /// A line for each input: when it was written, and its path.
  std::filesystem::path record() const { return path_.string() + ".inputs"; }

  std::filesystem::path path_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
};

}  // namespace warpbook::cli
