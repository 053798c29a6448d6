#include "common/io/idx.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

#include "common/errors.hpp"
#include "common/io/elements.hpp"

namespace warpbook {
namespace {

namespace fs = std::filesystem;

constexpr char unsigned_byte_type = 0x08;
constexpr std::size_t word_bytes = 4;  // of the magic number, and of each size

/// zlib passes a file that is not gzipped through as it is.
class Stream {
 public:
  explicit Stream(const fs::path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw BadInput(std::strerror(errno));
  }

  /// Fewer only at the file's end.
  std::string read(std::size_t count) {
    std::string bytes(count, '\0');
    const int got = gzread(file_.get(), bytes.data(), static_cast<unsigned>(count));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw BadInput(std::strerror(errno));
    if (status == Z_BUF_ERROR) throw BadInput("its gzip data is cut short");
    if (status != Z_OK || got < 0) throw BadInput("its gzip data is damaged");
    bytes.resize(got);
    return bytes;
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

Extents read_shape(Stream& stream) {
  const std::string magic = stream.read(word_bytes);
  if (magic.size() < word_bytes || magic[0] != 0 || magic[1] != 0)
    throw BadInput("it is not an IDX file");
  if (magic[2] != unsigned_byte_type) throw BadInput("its elements are not unsigned bytes");
  Extents shape(static_cast<unsigned char>(magic[3]));
  for (std::int64_t& size : shape) {
    const std::string word = stream.read(word_bytes);
    if (word.size() < word_bytes) throw BadInput("its header is cut short");
    size = static_cast<std::int64_t>(unsigned_from(word, ByteOrder::big));
  }
  return shape;
}

IdxArray read_all(Stream stream) {
  IdxArray array{.shape = read_shape(stream)};
  const auto count = static_cast<std::size_t>(checked_element_count(array.shape));
  constexpr std::size_t block_bytes = 1
                                      << 20;  // memory grows with the data, not the header's claim
  while (array.bytes.size() < count) {
    const std::string block = stream.read(std::min(block_bytes, count - array.bytes.size()));
    if (block.empty()) {
      throw BadInput(fmt::format("it is cut short: it has {} of the {} elements of its shape, {}",
                                 array.bytes.size(), count, describe_extents(array.shape)));
    }
    array.bytes.insert(array.bytes.end(), block.begin(), block.end());
  }
  if (!stream.read(1).empty())  // reaching the end also makes zlib check its own checksum
    throw BadInput("it is longer than its shape, " + describe_extents(array.shape));
  array.checksum = crc32(0, array.bytes.data(), static_cast<unsigned>(count));
  return array;
}

}  // namespace

IdxArray read_idx(const fs::path& path) {
  try {
    return read_all(Stream(path));
  } catch (const BadInput& error) {
    throw BadInput(path.string() + ": " + error.what());
  }
}

std::optional<fs::path> find_idx(const fs::path& folder, const std::string& name) {
  std::string dotted = name;
  if (const auto dash = name.rfind("-idx"); dash != std::string::npos) dotted[dash] = '.';
  for (const fs::path& place :
       {folder, folder / "raw", folder / "FashionMNIST/raw", folder / "MNIST/raw"}) {
    for (const std::string& file : {name, name + ".gz", dotted, dotted + ".gz"}) {
      std::error_code unreadable;
      if (fs::is_regular_file(place / file, unreadable)) return place / file;
    }
  }
  return std::nullopt;
}

}  // namespace warpbook
