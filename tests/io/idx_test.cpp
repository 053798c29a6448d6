#include "common/io/idx.hpp"

#include <filesystem>
#include <string>
#include <vector>

#include "common/errors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;

std::string plain() {
  return "\0\0\x08\2\0\0\0\2\0\0\0\3"s + "\0\1\2\3\4\xFF"s;
}

/// The same, through gzip.
std::string gzipped() {
  return read_file(checkout_root() / "tests/io/fixtures/small-idx2-ubyte.gz");
}

IdxArray read_bytes(const std::string& bytes) {
  const TemporaryFolder folder;
  write_file(folder / "data.gz", bytes);
  return read_idx(folder / "data.gz");
}

TEST_CASE("an IDX file reads the same, gzipped or not, whatever its name") {
  const IdxArray array = read_bytes(GENERATE(plain(), gzipped()));
  CHECK(array.shape == Extents{2, 3});
  CHECK(array.bytes == std::vector<std::uint8_t>{0, 1, 2, 3, 4, 255});
  CHECK(array.checksum == 0x6D83D448);  // Python's zlib.crc32
}

TEST_CASE("an IDX file is refused wherever it is cut") {
  const std::string whole = GENERATE(plain(), gzipped());
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CAPTURE(length);
    CHECK_THROWS_AS(read_bytes(whole.substr(0, length)), BadInput);
  }
}

TEST_CASE("a damaged IDX file is refused with its name and the cause") {
  std::string wrong_checksum = gzipped();
  wrong_checksum[wrong_checksum.size() - 5] ^= 1;
  const auto [bytes, cause] = GENERATE_COPY(table<std::string, std::string>({
      {"<html>Not found</html>", "not an IDX file"},
      {"\0\0\x0D\1\0\0\0\1\0\0\0\0"s, "not unsigned bytes"},
      {plain() + "x", "longer than its shape, 2x3"},
      {wrong_checksum, "gzip data is damaged"},
      {"\0\0\x08\3"s + std::string(12, '\xFF'), "past the limit"},
      {"\0\0\x08\1\x40\0\0\0"s + "xyz", "it has 3 of the 1073741824 elements"},
  }));
  CHECK_THROWS_WITH(read_bytes(bytes), ContainsSubstring("data.gz: ") && ContainsSubstring(cause));
}

TEST_CASE("an IDX file is found under the names that it is given") {
  const std::string name = "t10k-images-idx3-ubyte";
  const fs::path file = GENERATE_COPY(
      as<std::string>(), name, name + ".gz", "t10k-images.idx3-ubyte", "t10k-images.idx3-ubyte.gz",
      "raw/" + name, "FashionMNIST/raw/" + name + ".gz", "MNIST/raw/" + name);
  const TemporaryFolder folder;
  CHECK_FALSE(find_idx(folder.path(), name).has_value());
  write_file(folder / file, plain());
  CHECK(find_idx(folder.path(), name).value_or("") == folder / file);
}

TEST_CASE("a folder with an IDX file's name, as Kaggle's archive has, is passed over") {
  const TemporaryFolder folder;
  fs::create_directory(folder / "a-idx1-ubyte");
  write_file(folder / "a.idx1-ubyte", plain());
  CHECK(find_idx(folder.path(), "a-idx1-ubyte").value_or("") == folder / "a.idx1-ubyte");
}

}  // namespace
}  // namespace warpbook::test
