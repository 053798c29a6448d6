#include "cli/compiler_flags.hpp"

#include <filesystem>
#include <sstream>
#include <string>

#include "cli/build_facts.hpp"
#include "cli/paths.hpp"

namespace warpbook::cli {

namespace fs = std::filesystem;

Command split_cmake_list(std::string_view list) {
  Command words;
  std::istringstream text{std::string(list)};
  for (std::string word; std::getline(text, word, ';');) words.push_back(word);
  return words;
}

Command include_flags() {
  return {"-I", header_root(), "-I", book_root()};
}

Command simulator_include_flags() {
  const fs::path generated = is_installed() ? header_root() : prefix();
  return {"-I", header_root() / "sim/include", "-I", generated / "sim/unsimulated"};
}

// The checker knows those folders by the names that they had when it was built.
Command checker_path_flags() {
  Command flags;
  for (const char* folder : {"sim/", "common/"}) {
    flags.push_back("-fdebug-prefix-map=" + (header_root() / folder).string() + "=" +
                    (fs::path(build_facts::source_dir) / folder).string());
  }
  return flags;
}

Command checker_link_flags() {
  const fs::path libraries = prefix() / "lib";
  const fs::path private_symbols = header_root() / "sim/check/private.map";
  return joined({split_cmake_list(build_facts::checked_wrap_flags),
                 {"-Xlinker", "--version-script=" + private_symbols.string(),
                  libraries / build_facts::checker_library, "-pthread", "-Xlinker",
                  "-rpath=" + libraries.string()}});
}

}  // namespace warpbook::cli
