// Safetensors files: the header's length in eight bytes, the header, then every tensor's elements.
//
// The header is JSON: {"conv1.weight": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}}
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/io/array.hpp"

namespace warpbook {

/// The header's "__metadata__", which can hold only text.
using Metadata = std::map<std::string, std::string>;

/// A file's header, from which any of its tensors can be read, however large the others.
class SafetensorsFile {
 public:
  struct Entry {
    std::string dtype;
    Extents shape;
    Extents data_offsets;
  };

  /// Throws BadInput if the header is damaged, or the file is cut short.
  explicit SafetensorsFile(std::filesystem::path path);

  const std::map<std::string, Entry>& entries() const { return entries_; }
  const Metadata& metadata() const { return metadata_; }
  /// `name` must be one of the entries.
  Array read(const std::string& name) const;

 private:
  std::filesystem::path path_;
  std::uint64_t data_offset_;
  std::map<std::string, Entry> entries_;
  Metadata metadata_;
};

/// A whole file, with the tensors as F32.
std::string encode_safetensors(const std::map<std::string, Array>& tensors,
                               const Metadata& metadata = {});

/// The format has no magic number, so this looks for the brace that opens the header.
bool starts_like_safetensors(std::string_view bytes);

/// Reads that tensor alone, however large the file. A file of one tensor needs no name.
Array read_safetensors(const std::filesystem::path& path, const std::optional<std::string>& name);

}  // namespace warpbook
