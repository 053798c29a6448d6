// The file that a command saves its result in: .npy or PNG, by its name.
#pragma once

#include <filesystem>
#include <string>

#include "common/io/array.hpp"

namespace warpbook::cli {

class OutputFile {
 public:
  /// Throws BadInput, before any work is done, unless the name is right and it can be written.
  explicit OutputFile(std::filesystem::path path, std::string flag = "--output");

  /// Throws BadInput if writing would replace `input`, under whatever name or link.
  void require_apart_from(const std::filesystem::path& input) const;
  /// Under whatever name or link, and whether or not it exists yet.
  bool is_same_as(const OutputFile& other) const;
  /// Throws BadInput if the format cannot hold this shape.
  void require_room_for(const Extents& shape) const;

  void write(const Array& array) const;

  const std::filesystem::path& path() const { return path_; }
  bool is_png() const { return is_png_; }

 private:
  std::filesystem::path path_;
  std::string flag_;  // that named it
  bool is_png_;
};

}  // namespace warpbook::cli
