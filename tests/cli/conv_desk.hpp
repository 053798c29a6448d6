// Running conv as a user would, on files in a folder of its own.
#pragma once

#include <string>
#include <vector>

#include "common/io/npy.hpp"
#include "common/io/read_array.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {

using Values = std::vector<float>;
using Words = std::vector<std::string>;

inline Array filled(const Extents& shape, float value) {
  return {shape, Values(checked_element_count(shape), value)};
}

/// A folder to run conv in. At first x.npy counts from 1 to 9, and w.npy from 1 to 4.
class Desk {
 public:
  Desk() {
    save("x.npy", {{3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}});
    save("w.npy", {{2, 2}, {1, 2, 3, 4}});
  }

  void save(const std::string& name, const Array& array) const {
    write_file(folder / name, encode_npy(array));
  }

  Outcome conv(const Words& flags = {}) const {
    Words words{built_program("warpbook"),
                "conv",
                "--input",
                input,
                "--weights",
                weights,
                "--output",
                output};
    words.insert(words.end(), flags.begin(), flags.end());
    return run(words, {.folder = folder.path(), .variables = {{"WARPBOOK_CACHE_DIR", cache}}});
  }

  Array result(const Words& flags = {}) const {
    const Outcome outcome = conv(flags);
    INFO(outcome.out << outcome.err);
    REQUIRE(outcome.status == 0);
    return read_array({folder / output});
  }

  std::string refusal(const Words& flags = {}, int status = 2) const {
    const Outcome outcome = conv(flags);
    INFO(outcome.out << outcome.err);
    CHECK(outcome.status == status);
    return outcome.err;
  }

  TemporaryFolder folder;
  std::string input = "x.npy", weights = "w.npy", output = "y.npy", cache = "cache";
};

}  // namespace warpbook::test
