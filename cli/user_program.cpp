#include "cli/user_program.hpp"

#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "cli/build_facts.hpp"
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

std::vector<Command> steps_for_gpu(const fs::path& source, const fs::path& executable) {
  // nvcc hands file names to a shell, in double quotes.
  if (fs::absolute(source).string().find_first_of("$`\"\\") != std::string::npos) {
    throw BadInput("nvcc cannot take a path with $, `, \" or \\ in it: " +
                   fs::absolute(source).string());
  }
  return {{tool(build_facts::nvcc, "nvcc"), "-std=c++20", "-O2", "-lineinfo", nvcc_architecture(),
           "--extended-lambda", "--expt-relaxed-constexpr", "-I", checkout_root(), source, "-o",
           executable}};
}

/// Host and device code are compiled as one, so the kernels' view of this macro is everybody's.
std::string define_cuda_arch() {
  const cudaDeviceProp device = current_device_properties();
  return "-D__CUDA_ARCH__=" + std::to_string(device.major * 100 + device.minor * 10);
}

Command split_cmake_list(std::string_view list) {
  Command words;
  std::istringstream text{std::string(list)};
  for (std::string word; std::getline(text, word, ';');) words.push_back(word);
  return words;
}

Command flags_to_link(Build build) {
  const fs::path libraries = build_folder() / "lib";
  const fs::path context_library = build_facts::context_library;
  const Command simulator = build == Build::plain
                                ? Command{libraries / build_facts::sim_library, context_library}
                                : joined({split_cmake_list(build_facts::checked_link_flags),
                                          {libraries / build_facts::checker_library}});
  const std::string folders = libraries.string() + ":" + context_library.parent_path().string();
  return joined({simulator, {"-pthread", "-Xlinker", "-rpath=" + folders}});
}

/// Preprocessing comes first, so that the kernels in the user's own headers are rewritten too.
/// Linking is a step of its own, or a checked build's -fsanitize would bring in its libraries.
std::vector<Command> steps_for_cpu(const fs::path& source, const fs::path& executable,
                                   Build build) {
  const std::string compiler = tool(build_facts::compiler, "c++");
  const fs::path root = checkout_root();
  const std::string preprocessed = executable.string() + ".cu.ii";
  const std::string rewritten = executable.string() + ".ii";
  const std::string object = executable.string() + ".o";

  const Command flags =
      build == Build::plain ? Command{"-O2"} : split_cmake_list(build_facts::checked_flags);
  const Command preprocess = joined({{compiler, "-std=c++20"}, flags});
  Command compile = preprocess;  // less the preprocessor's flags, of which Clang would warn
  std::erase_if(compile, [](const std::string& word) { return word.starts_with("-U"); });
  return {joined({preprocess,
                  {"-E", "-Wfatal-errors", "-x", "c++", define_cuda_arch(), "-include",
                   root / "sim/prelude.hpp", "-I", root / "sim/include", "-I",
                   build_folder() / "sim/unsimulated", "-I", root, source, "-o", preprocessed}}),
          {build_folder() / "bin/warpbook-rewrite", preprocessed, rewritten},
          joined({compile, {"-fno-strict-aliasing", "-c", rewritten, "-o", object}}),
          joined({{compiler, object, "-o", executable}, flags_to_link(build)})};
}

/// It would compile, and then meet a page of errors from the linker.
void refuse_the_framework(const fs::path& source) {
  std::ifstream file(source);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("#include \"nn/")) continue;
    throw BadInput(source.string() +
                   " uses nn/, which only the book's build links. Put it in "
                   "chapters/15_framework/, and run it by its name, without .cu");
  }
}

}  // namespace

UserProgram::UserProgram(const fs::path& source, Build build) : executable_(folder_ / "program") {
  refuse_the_framework(source);
  const fs::path path = "." / source;  // so that no compiler takes -x.cu or @x.cu for an option
  for (const Command& step :
       on_gpu ? steps_for_gpu(path, executable_) : steps_for_cpu(path, executable_, build)) {
    if (execute(step) != 0) throw BadInput(source.string() + " did not compile");
  }
}

}  // namespace warpbook::cli
