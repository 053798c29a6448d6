// Fashion-MNIST, MNIST, or any other grey images that come as the same four IDX files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/io/idx.hpp"

namespace warpbook::cli::training {

struct Examples {
  IdxArray images;  // count × rows × columns
  IdxArray labels;

  int count() const { return static_cast<int>(images.shape[0]); }
  std::int64_t height() const { return images.shape[1]; }
  std::int64_t width() const { return images.shape[2]; }
};

struct DataSet {
  std::filesystem::path folder;  // absolute
  Examples train, test;
  int classes;

  /// Differs if a pixel or a label does, but not with the files' names or compression.
  std::string fingerprint() const;
};

/// Without a folder, Debian's copy of Fashion-MNIST.
DataSet read_data_set(const std::optional<std::string>& folder);

}  // namespace warpbook::cli::training
