// IDX files, in which MNIST and its relatives come: two zero bytes, the element type, the number of
// axes, each axis's size in four big-endian bytes, and then the elements.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/io/array.hpp"

namespace warpbook {

/// Not an Array, whose floats would take four times the memory.
struct IdxArray {
  Extents shape;
  std::vector<std::uint8_t> bytes;
  std::uint32_t checksum = 0;  // the CRC-32 of the bytes
};

/// A file of unsigned bytes, gzipped or not, whatever its name says. Errors name the file.
IdxArray read_idx(const std::filesystem::path& path);

/// Looks for a name such as "train-images-idx3-ubyte", also with ".idx" for "-idx" and with ".gz",
/// in `folder` and in the subfolders that torchvision makes.
std::optional<std::filesystem::path> find_idx(const std::filesystem::path& folder,
                                              const std::string& name);

}  // namespace warpbook
