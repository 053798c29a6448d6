// run FILE.cu on the programs in programs/, which are written as courses and books write theirs.
#include <filesystem>
#include <string>

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string program(const std::string& name) {
  return read_file(checkout_root() / "tests/cli/programs" / name);
}

/// As Visual Studio saves it.
std::string from_windows(const std::string& text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
  return saved;
}

Outcome run_source(const std::string& source, const TemporaryFolder& folder = {}) {
  write_file(folder / "lab.cu", source);
  Outcome outcome = run({built_program("warpbook"), "run", folder / "lab.cu"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome;
}

TEST_CASE("a lab in the style of C runs, with its header, as saved on Windows") {
  const TemporaryFolder folder;
  write_file(folder / "lab_support.h", from_windows(program("lab_support.h")));
  CHECK(run_source(from_windows(program("blur.cu")), folder).out ==
        "1850 pixels, 0 wrong, peak right\n");
}

TEST_CASE("a reduction with templates, a lambda and cooperative groups runs") {
  CHECK(run_source(program("reduce.cu")).out ==
        "the last number is 1000\nthe squares sum to 333833500: no error\n");
}

TEST_CASE("a program may use the framework, even from a file that it includes") {
  const std::string command = GENERATE("run", "sanitize");
  const TemporaryFolder folder;
  std::filesystem::copy(checkout_root() / "tests/install/consumer", folder.path());
  write_file(folder / "lab.cu", "#include \"network.cu\"\n");
  const Outcome outcome =
      run({built_program("warpbook"), command, folder / "lab.cu", folder / "saved.safetensors"});
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("2 0 0 4 "));
  CHECK_THAT(read_file(folder / "saved.safetensors"), ContainsSubstring("__metadata__"));
}

TEST_CASE("a failed assert in a kernel is printed, and becomes an error") {
  const Outcome outcome = run_source(program("assert.cu"));
  CHECK(outcome.out == "cudaSuccess\ncudaErrorAssert\n");
  CHECK_THAT(
      outcome.err,
      ContainsSubstring("lab.cu:7: ") &&
          ContainsSubstring("block: [1,0,0], thread: [3,0,0] Assertion `index < limit` failed."));
}

}  // namespace
}  // namespace warpbook::test
