// Whole safetensors files. formats_test.cpp has the element types and the damaged headers.
#include "common/io/safetensors.hpp"

#include <map>
#include <string>

#include "common/errors.hpp"
#include "common/io/elements.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {
namespace {

TEST_CASE("tensors and metadata are read as they were written") {
  const std::map<std::string, Array> tensors{{"a.weight", {{2, 3}, {1, -2, 3e-40F, 4, 5, 6e30F}}},
                                             {"empty", {{0, 4}, {}}},
                                             {"pair", {{2}, {8, 9}}},
                                             {"scalar \"é\"", {{}, {7}}}};
  const Metadata metadata = GENERATE(Metadata{}, Metadata{{"key", "two\nlines"}, {"", ""}});
  const TemporaryFolder folder;
  const std::string bytes = encode_safetensors(tensors, metadata);
  write_file(folder / "file", bytes);
  CHECK(unsigned_from(bytes.substr(0, 8), ByteOrder::little) % 8 == 0);

  const SafetensorsFile file(folder / "file");
  CHECK(file.metadata() == metadata);
  CHECK(file.entries().size() == tensors.size());
  for (const auto& [name, array] : tensors) {
    CHECK(file.read(name).shape == array.shape);
    CHECK(file.read(name).values == array.values);
  }
}

TEST_CASE("a deeply nested header is refused unparsed, but brackets in text do not count") {
  const std::string brackets(100, '[');
  const Metadata metadata{{"note", '"' + brackets}};
  std::string bytes = encode_safetensors({}, metadata);
  const TemporaryFolder folder;
  write_file(folder / "text", bytes);
  CHECK(SafetensorsFile(folder / "text").metadata() == metadata);

  bytes[bytes.find('\\')] = ' ';  // now the quote before the brackets ends the text
  write_file(folder / "nested", bytes);
  CHECK_THROWS_WITH(SafetensorsFile(folder / "nested"),
                    Catch::Matchers::ContainsSubstring("nested more than 16 deep"));
}

TEST_CASE("a tensor cannot take the metadata's name") {
  CHECK_THROWS_AS(encode_safetensors({{"__metadata__", Array{{1}, {0}}}}), BadInput);
}

}  // namespace
}  // namespace warpbook::test
