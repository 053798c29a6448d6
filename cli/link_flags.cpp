#include "cli/link_flags.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "cli/build_facts.hpp"
#include "cli/built_target.hpp"
#include "cli/compiler_flags.hpp"
#include "cli/paths.hpp"
#include "common/backend.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

/// Links from this folder, and has the program look there when it starts.
Command folder_flags(const std::string& folder) {
  const std::string quote = on_gpu ? "\"" : "";  // nvcc hands the flag to a shell
  return {"-L", folder, "-Xlinker", "-rpath=" + quote + folder + quote};
}

/// Each of other people's libraries is a flag, or a path that may be relative to the installation.
/// A path becomes flags too, since nvcc does not take a file such as libfmt.so.9 for a library.
Command third_party_flags(std::string_view libraries) {
  Command flags;
  for (const std::string& word : split_cmake_list(libraries)) {
    if (word.starts_with('-')) {
      flags.push_back(word);
    } else {
      const fs::path file = prefix() / word;
      flags = joined({flags, folder_flags(file.parent_path()), {"-l:" + file.filename().string()}});
    }
  }
  return flags;
}

/// Each part must come before those that it calls.
Command flags_for_parts(const std::vector<std::string>& parts) {
  Command flags = folder_flags(prefix() / "lib");
  for (const std::string& part : parts) flags.push_back("-lwarpbook_" + part);
  return joined({flags, third_party_flags(is_installed() ? build_facts::installed_format_libraries
                                                         : build_facts::format_libraries)});
}

/// The rest of common/ is only headers, and so are the .cuh files.
bool declares_compiled_code(const fs::path& input) {
  if (input.extension() != ".hpp") return false;
  const std::string name = fs::relative(input, header_root());
  return std::ranges::any_of(std::array{"nn/", "kernels/", "common/io/", "common/trial/"},
                             [&](const char* folder) { return name.starts_with(folder); });
}

}  // namespace

Command library_link_flags() {
  return flags_for_parts(
      {"nn", "tuning", "attention", "recurrent", "kernels", "primitives", "device", "trial", "io"});
}

Command simulator_link_flags() {
  return joined({folder_flags(prefix() / "lib"),
                 {prefix() / "lib" / build_facts::sim_library, "-pthread"},
                 third_party_flags(is_installed() ? build_facts::installed_context_library
                                                  : build_facts::context_library)});
}

Command checked_link_flags(const std::vector<fs::path>& inputs) {
  const bool needs_library = is_installed() || std::ranges::any_of(inputs, declares_compiled_code);
  if (!is_installed()) {
    const fs::path folder = prefix() / "lib";
    std::vector<Target> targets{{"warpbook_checker", folder / build_facts::checker_library}};
    if (needs_library) targets.push_back({"warpbook_checked", folder / "libwarpbook_checked.a"});
    make_sure_built(targets);
  }
  return joined(
      {needs_library ? flags_for_parts({"checked", "io"}) : Command{}, checker_link_flags()});
}

}  // namespace warpbook::cli
