#include "tests/install/installation.hpp"

#include "tests/support/catch.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

fs::path build_folder() {
  return built_program("warpbook").parent_path().parent_path();
}

const TemporaryFolder& scratch() {
  static const TemporaryFolder folder;
  return folder;
}

fs::path install_and_move() {
  output_on_success({CMAKE_PROGRAM, "--install", build_folder(), "--prefix", scratch() / "first"});
  fs::rename(scratch() / "first", scratch() / "moved here");
  return scratch() / "moved here";
}

}  // namespace

const fs::path& installation() {
  static const fs::path prefix = install_and_move();
  return prefix;
}

fs::path installed_cache() {
  return scratch() / "cache";
}

Outcome installed(std::vector<std::string> words, Surroundings surroundings) {
  words.insert(words.begin(), installation() / "bin/warpbook");
  surroundings.variables.insert({{"WARPBOOK_CACHE_DIR", installed_cache()},
                                 {"WARPBOOK_BACKEND", ""},
                                 {"WARPBOOK_EXERCISES", ""}});
  return run(words, surroundings);
}

std::string output_on_success(const std::vector<std::string>& words,
                              const Surroundings& surroundings) {
  const Outcome outcome = run(words, surroundings);
  INFO(outcome.out + outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

void check_stands_alone(const fs::path& folder, const std::string& extension) {
  int files = 0;
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    if (file.extension() != extension) continue;
    ++files;
    CHECK_THAT(read_file(file),
               !ContainsSubstring(checkout_root() / "") && !ContainsSubstring(build_folder() / ""));
  }
  CHECK(files > 0);
}

}  // namespace warpbook::test
