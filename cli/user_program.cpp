#include "cli/user_program.hpp"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "cli/build_facts.hpp"
#include "cli/compiler_flags.hpp"
#include "cli/kept_file.hpp"
#include "cli/link_flags.hpp"
#include "cli/make_rule.hpp"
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

fs::path make_rule_of(const fs::path& executable) {
  return executable.string() + ".d";
}

Command flags_to_write_rule(const fs::path& executable) {
  return {"-MMD", "-MT", "program", "-MF", make_rule_of(executable)};
}

void run_step(const Command& step, const fs::path& source) {
  if (execute(step) != 0) throw BadInput(source.lexically_normal().string() + " did not compile");
}

void compile_for_gpu(const fs::path& source, const fs::path& executable) {
  // nvcc hands file names to a shell, in double quotes.
  if (fs::absolute(source).string().find_first_of("$`\"\\") != std::string::npos) {
    throw BadInput("nvcc cannot take a path with $, `, \" or \\ in it: " +
                   fs::absolute(source).string());
  }
  run_step(joined({{tool(build_facts::nvcc, "nvcc"), "-std=c++20", "-O2", "-lineinfo",
                    nvcc_architecture(), "--extended-lambda", "--expt-relaxed-constexpr"},
                   include_flags(),
                   flags_to_write_rule(executable),
                   {source, "-o", executable},
                   library_link_flags()}),
           source);
}

/// Host and device code are compiled as one, so the kernels' view of this macro is everybody's.
std::string define_cuda_arch() {
  const cudaDeviceProp device = current_device_properties();
  return "-D__CUDA_ARCH__=" + std::to_string(device.major * 100 + device.minor * 10);
}

/// Preprocessing comes first, so that the kernels in the user's own headers are rewritten too.
/// Linking is a step of its own, or a checked build's -fsanitize would bring in its libraries.
void compile_for_cpu(const fs::path& source, const fs::path& executable, Build build) {
  const std::string compiler = tool(build_facts::compiler, "c++");
  const std::string preprocessed = executable.string() + ".cu.ii";
  const std::string rewritten = executable.string() + ".ii";
  const std::string object = executable.string() + ".o";

  const Command flags =
      build == Build::plain
          ? Command{"-O2"}
          : joined({split_cmake_list(build_facts::checked_flags), checker_path_flags()});
  const Command preprocess = joined({{compiler, "-std=c++20"}, flags});
  Command compile = preprocess;  // less the preprocessor's flags, of which Clang would warn
  std::erase_if(compile, [](const std::string& word) { return word.starts_with("-U"); });
  run_step(joined({preprocess,
                   {"-E", "-Wfatal-errors", "-x", "c++", define_cuda_arch(), "-include",
                    header_root() / "sim/prelude.hpp"},
                   simulator_include_flags(),
                   include_flags(),
                   flags_to_write_rule(executable),
                   {source, "-o", preprocessed}}),
           source);
  run_step({prefix() / "bin/warpbook-rewrite", preprocessed, rewritten}, source);
  run_step(joined({compile, {"-fno-strict-aliasing", "-c", rewritten, "-o", object}}), source);

  const Command libraries = build == Build::plain
                                ? joined({library_link_flags(), simulator_link_flags()})
                                : checked_link_flags(inputs_in_rule(make_rule_of(executable)));
  run_step(joined({{compiler, object, "-o", executable}, libraries}), source);
}

}  // namespace

UserProgram::UserProgram(const fs::path& source, Build build) : executable_(folder_ / "program") {
  const fs::path path = "." / source;  // so that no compiler takes -x.cu or @x.cu for an option
  if (on_gpu) {
    compile_for_gpu(path, executable_);
  } else {
    compile_for_cpu(path, executable_, build);
  }
}

fs::path UserProgram::rule() const {
  return make_rule_of(executable_);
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
