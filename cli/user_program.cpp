#include "cli/user_program.hpp"

#include <fmt/format.h>

#include <fstream>
#include <regex>
#include <string>
#include <string_view>
#include <vector>

#include "cli/build_facts.hpp"
#include "cli/compiler_flags.hpp"
#include "cli/kept_file.hpp"
#include "cli/paths.hpp"
#include "cli/process.hpp"
#include "common/backend.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

std::string nvcc_architecture() {
  const cudaDeviceProp device = current_device_properties();
  const bool hopper = device.major == 9 && device.minor == 0;
  const std::string built_for(build_facts::architectures);
  if (built_for.ends_with("-virtual") && built_for.find(';') == std::string::npos) {
    // PTX alone: the user's choice, or the only one for a GPU that is newer than nvcc.
    return "-arch=compute_" + built_for.substr(0, built_for.find('-'));
  }
  return hopper ? "-gencode=arch=compute_90a,code=sm_90a" : "-arch=native";
}

fs::path rule_of(const fs::path& executable) {
  return executable.string() + ".d";
}

Command flags_to_write_rule(const fs::path& executable) {
  return {"-MMD", "-MT", "program", "-MF", rule_of(executable)};
}

/// Each is a flag, or a path that may be relative to the installation.
Command third_party(std::string_view libraries) {
  Command words = split_cmake_list(libraries);
  for (std::string& word : words) {
    if (!word.starts_with('-')) word = prefix() / word;
  }
  return words;
}

/// nvcc does not know a file such as libfmt.so.9 for a library, so each is named by flags.
Command as_flags(const Command& libraries) {
  Command flags;
  for (const fs::path library : libraries) {
    if (library.is_absolute()) {
      flags.insert(flags.end(), {"-L", library.parent_path(), "-l:" + library.filename().string()});
    } else {
      flags.push_back(library);
    }
  }
  return flags;
}

/// The whole library, from which the linker takes what is used.
Command library_flags(const fs::path& source, Build build) {
  if (!links_library(source)) return {};
  Command flags{"-L", prefix() / "lib"};
  const Command parts = build == Build::checked
                            ? Command{"checked", "io"}
                            : Command{"nn",         "tuning", "attention", "recurrent", "kernels",
                                      "primitives", "device", "trial",     "io"};
  for (const std::string& part : parts) flags.push_back("-lwarpbook_" + part);
  const Command formats = third_party(is_installed() ? build_facts::installed_format_libraries
                                                     : build_facts::format_libraries);
  return joined({flags, as_flags(formats)});
}

std::vector<Command> steps_for_gpu(const fs::path& source, const fs::path& executable) {
  // nvcc hands file names to a shell, in double quotes.
  if (fs::absolute(source).string().find_first_of("$`\"\\") != std::string::npos) {
    throw BadInput("nvcc cannot take a path with $, `, \" or \\ in it: " +
                   fs::absolute(source).string());
  }
  const std::string quoted_libraries = "\"" + (prefix() / "lib").string() + "\"";
  return {joined({{tool(build_facts::nvcc, "nvcc"), "-std=c++20", "-O2", "-lineinfo",
                   nvcc_architecture(), "--extended-lambda", "--expt-relaxed-constexpr"},
                  include_flags(),
                  flags_to_write_rule(executable),
                  {source, "-o", executable},
                  library_flags(source, Build::plain),
                  {"-Xlinker", "-rpath=" + quoted_libraries}})};
}

/// Host and device code are compiled as one, so the kernels' view of this macro is everybody's.
std::string define_cuda_arch() {
  const cudaDeviceProp device = current_device_properties();
  return "-D__CUDA_ARCH__=" + std::to_string(device.major * 100 + device.minor * 10);
}

Command simulator_link_flags() {
  const Command libraries =
      joined({{prefix() / "lib" / build_facts::sim_library},
              third_party(is_installed() ? build_facts::installed_context_library
                                         : build_facts::context_library)});
  Command flags = joined({libraries, {"-pthread"}});
  for (const std::string& library : libraries) {
    const std::string folder = fs::path(library).parent_path();
    if (!folder.empty()) flags.insert(flags.end(), {"-Xlinker", "-rpath=" + folder});
  }
  return flags;
}

/// Preprocessing comes first, so that the kernels in the user's own headers are rewritten too.
/// Linking is a step of its own, or a checked build's -fsanitize would bring in its libraries.
std::vector<Command> steps_for_cpu(const fs::path& source, const fs::path& executable,
                                   Build build) {
  const std::string compiler = tool(build_facts::compiler, "c++");
  const std::string preprocessed = executable.string() + ".cu.ii";
  const std::string rewritten = executable.string() + ".ii";
  const std::string object = executable.string() + ".o";

  const Command flags =
      build == Build::plain
          ? Command{"-O2"}
          : joined({split_cmake_list(build_facts::checked_flags), checker_path_flags()});
  const Command simulator = build == Build::plain ? simulator_link_flags() : checker_link_flags();
  const Command preprocess = joined({{compiler, "-std=c++20"}, flags});
  Command compile = preprocess;  // less the preprocessor's flags, of which Clang would warn
  std::erase_if(compile, [](const std::string& word) { return word.starts_with("-U"); });
  return {joined({preprocess,
                  {"-E", "-Wfatal-errors", "-x", "c++", define_cuda_arch(), "-include",
                   header_root() / "sim/prelude.hpp"},
                  simulator_include_flags(),
                  include_flags(),
                  flags_to_write_rule(executable),
                  {source, "-o", preprocessed}}),
          {prefix() / "bin/warpbook-rewrite", preprocessed, rewritten},
          joined({compile, {"-fno-strict-aliasing", "-c", rewritten, "-o", object}}),
          joined({{compiler, object, "-o", executable}, library_flags(source, build), simulator})};
}

}  // namespace

bool links_library(const fs::path& source) {
  if (is_installed()) return true;
  // Device code, in the .cuh files, needs nothing linked.
  const std::regex compiled_part(R"(#\s*include\s*["<](nn|kernels|common/(io|trial))/[\w/]+\.hpp)");
  std::ifstream file(source);
  for (std::string line; std::getline(file, line);) {
    if (std::regex_search(line, compiled_part)) return true;
  }
  return false;
}

UserProgram::UserProgram(const fs::path& source, Build build) : executable_(folder_ / "program") {
  const fs::path path = "." / source;  // so that no compiler takes -x.cu or @x.cu for an option
  for (const Command& step :
       on_gpu ? steps_for_gpu(path, executable_) : steps_for_cpu(path, executable_, build)) {
    if (execute(step) != 0) throw BadInput(source.string() + " did not compile");
  }
}

fs::path UserProgram::rule() const {
  return rule_of(executable_);
}

fs::path kept_program(const fs::path& source, Build build) {
  const cudaDeviceProp device = current_device_properties();
  const std::string variant = fmt::format("{:x}-sm_{}{}{}", fs::hash_value(source), device.major,
                                          device.minor, build == Build::checked ? "-checked" : "");
  const KeptFile kept(cache_folder() / "programs" / variant / source.stem());
  if (!kept.is_fresh()) {
    fmt::print(stderr, "warpbook: compiling {}\n", source.string());
    const UserProgram program(source, build);
    // A new warpbook stands for new libraries too.
    kept.replace_with(program.executable(), program.rule(), {source, prefix() / "bin/warpbook"});
  }
  return kept.path();
}

}  // namespace warpbook::cli
