#include "cli/exercises/toolchain.hpp"

#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <set>

#include "cli/build_facts.hpp"
#include "cli/compiler_flags.hpp"
#include "cli/exercises/limited_run.hpp"
#include "cli/exercises/text.hpp"
#include "cli/exercises/unmarked_kernel.hpp"
#include "cli/kept_file.hpp"
#include "cli/paths.hpp"
#include "common/errors.hpp"
#include "common/io/files.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

constexpr Limits compiler_limits{.seconds = 30, .mebibytes = 2048};

std::string host_compiler() {
  return tool(build_facts::compiler, "c++");
}

Command nvcc() {
  const char* const named = std::getenv("CUDACXX");
  return {named && *named ? named : "nvcc", "-arch=native"};
}

Command compiler_for_cpu() {
  return joined({{host_compiler()},
                 split_cmake_list(build_facts::exercise_flags),
                 checker_path_flags(),
                 simulator_include_flags()});
}

fs::path harness_folder() {
  return header_root() / "exercises/harness";
}

fs::path precompiled_header() {
  return cache_folder() / "exercises/precompiled.hpp";
}

void run_step(const Command& command, const fs::path& folder) {
  const Ending ending = run_limited(command, folder, compiler_limits);
  if (ending.succeeded()) return;
  const bool hit_a_limit = ending.cause != Ending::exited;
  throw DoesNotCompile(ending.output + (hit_a_limit ? "the compiler had to be stopped\n" : ""));
}

/// As the preprocessor writes it, which the compilers and the rewriter all follow.
std::string line_marker(const fs::path& file) {
  std::string name;
  for (const char letter : file.string()) {
    if (letter == '"' || letter == '\\') name += '\\';
    name += letter == '\n' ? ' ' : letter;
  }
  return "# 1 \"" + name + "\"\n";
}

/// Makes `folder`/unit.o, from a copy: the learner may save again meanwhile.
void compile(const Answer& source, Backend backend, const fs::path& folder,
             const Command& more_flags = {}) {
  const std::string unit = source.file.extension() == ".cpp" ? "unit.cpp" : "unit.cu";
  write_file(folder / unit, line_marker(source.file) + source.text + "\n");
  const Command files = joined({more_flags, include_flags(), {"-o", "unit.o", "-c"}});
  if (backend == Backend::cuda) {
    return run_step(joined({nvcc(), {"-std=c++20", "--expt-relaxed-constexpr"}, files, {unit}}),
                    folder);
  }
  run_step({prefix() / "bin/warpbook-rewrite", unit, "rewritten.cpp"}, folder);
  run_step(joined({compiler_for_cpu(),
                   {"-Werror=return-type", "-pipe", "-include", precompiled_header(), "-I",
                    prefix() / "rewritten"},
                   files,
                   {"rewritten.cpp"}}),
           folder);
}

/// A build folder has it from CMake. An installation cannot, since it fits only one compiler.
void precompile_header(const fs::path& folder) {
  const fs::path header = precompiled_header();
  if (!fs::exists(header)) {
    fs::create_directories(header.parent_path());
    write_file(header, "#include \"exercises/harness/precompiled.hpp\"\n");
  }
  const KeptFile kept(header.string() + ".gch");
  if (kept.is_fresh()) return;
  const Command files{"-MD", "-MF", "unit.d", "-x", "c++-header", header, "-o", "unit.gch"};
  run_step(joined({compiler_for_cpu(), include_flags(), files}), folder);
  kept.replace_with(folder / "unit.gch", folder / "unit.d");
}

/// The object file of one of the book's own sources, compiled if need be.
fs::path kept_object(const fs::path& source, Backend backend, const fs::path& folder) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  try {
    if (is_installed() && backend == Backend::cpu) precompile_header(folder);
    const KeptFile object(cache_folder() / "exercises" /
                          (backend == Backend::cpu ? "cpu" : "cuda") /
                          (std::to_string(fs::hash_value(source)) + ".o"));
    if (object.is_fresh()) return object.path();
    compile({source, read_text(source)}, backend, folder, {"-MMD", "-MF", "unit.d"});
    object.replace_with(folder / "unit.o", folder / "unit.d",
                        {source, precompiled_header().string() + ".gch"});
    return object.path();
  } catch (const DoesNotCompile& error) {
    throw BadInput("the book's own " + shown(source) + " does not compile:\n" + error.what());
  }
}

Command link_for_cpu(const Command& objects) {
  return joined({{host_compiler(), "-o", "program"},
                 objects,
                 {prefix() / "lib/libwarpbook_harness.a"},
                 checker_link_flags()});
}

/// The harness is compiled here too, so that the exercises need no CUDA build.
Command link_for_gpu(Command objects, const fs::path& folder) {
  for (const fs::path& source : fs::directory_iterator(harness_folder())) {
    if (source.extension() != ".cpp") continue;
    objects.push_back(kept_object(source, Backend::cuda, folder));
  }
  return joined({nvcc(), {"-o", "program"}, objects});
}

void compile_answer(const Exercise& exercise, const Answer& answer, Backend backend,
                    const fs::path& folder) {
  // What compiled on the CPU back end without an #include must do so for the GPU too.
  const Command same_headers{"-include", harness_folder() / "precompiled.hpp"};
  compile(answer, backend, folder, backend == Backend::cuda ? same_headers : Command{});
  if (const auto name = unmarked_kernel(answer.text, read_text(exercise.folder / "check.cu"))) {
    throw DoesNotCompile(*name + " is launched as a kernel, so it must be __global__.");
  }
  fs::rename(folder / "unit.o", folder / "answer.o");
}

/// Only the symbols at fault, if it names any: the rest is about files that the learner never saw.
std::string gist_of_link_error(const std::string& output) {
  std::set<std::string> faults;
  for (const std::string& line : split(output, '\n')) {
    const std::size_t start =
        std::min(line.find("undefined reference"), line.find("multiple definition"));
    if (start == std::string::npos) continue;
    faults.insert(line.substr(start, line.find(';', start) - start));
  }
  std::string gist;
  for (const std::string& fault : faults) gist += fault + "\n";
  return gist.empty() ? output : gist;
}

}  // namespace

void build_program(const Exercise& exercise, const Answer& answer, Backend backend,
                   const fs::path& folder) {
  Command objects{kept_object(exercise.folder / "check.cu", backend, folder)};
  if (!exercise.is_prediction()) {
    compile_answer(exercise, answer, backend, folder);
    objects.insert(objects.begin(), "answer.o");
  }
  const Command link =
      backend == Backend::cpu ? link_for_cpu(objects) : link_for_gpu(objects, folder);
  try {
    run_step(link, folder);
  } catch (const DoesNotCompile& error) {
    throw DoesNotCompile(gist_of_link_error(error.what()) +
                         "Keep the names and parameters that the skeleton has, and write no main.");
  }
}

}  // namespace warpbook::cli
