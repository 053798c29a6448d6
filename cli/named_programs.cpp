#include "cli/named_programs.hpp"

#include <fmt/format.h>

#include <optional>
#include <vector>

#include "cli/built_target.hpp"
#include "cli/catalog.hpp"
#include "cli/paths.hpp"
#include "cli/process.hpp"
#include "cli/statuses.hpp"
#include "common/backend.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

Target target_of(const Program& program, Build build) {
  if (build == Build::plain) return {program.name, prefix() / "bin" / program.name};
  return {program.name + "_checked", prefix() / "bin/checked" / program.name};
}

/// A checkout has CMake build the book's programs. An installation compiles them itself.
std::vector<fs::path> executables_of(const std::vector<Program>& programs, Build build) {
  std::vector<fs::path> executables;
  std::vector<Target> targets;
  for (const Program& program : programs) {
    if (is_installed()) {
      executables.push_back(kept_program(program.source, build));
    } else {
      targets.push_back(target_of(program, build));
      executables.push_back(targets.back().file);
    }
  }
  if (!targets.empty()) make_sure_built(targets);
  return executables;
}

ExitStatus run_file(const std::string& source, Build build, const Runner& runner) {
  if (!fs::is_regular_file(source)) throw BadInput("there is no file '" + source + "'");
  const UserProgram program(source, build);
  fmt::print(stderr, "back end: {}\n", describe_backend());  // the program itself may not say
  return runner(source, program.executable());
}

ExitStatus run_programs(const std::vector<Program>& programs, Build build, const Runner& runner) {
  const std::vector<fs::path> executables = executables_of(programs, build);
  if (programs.size() == 1) return runner(programs[0].name, executables[0]);

  ExitStatus gravest = ExitStatus::success;
  std::string not_passed;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const Program& program = programs[i];
    fmt::print("== {}: {}\n", program.name, program.summary);
    const ExitStatus status = runner(program.name, executables[i]);
    if (status == interrupted) return status;
    if (status != ExitStatus::success) not_passed.append(" ").append(program.name);
    gravest = graver(gravest, status);
  }
  if (!not_passed.empty()) fmt::print(stderr, "== did not pass:{}\n", not_passed);
  return gravest;
}

}  // namespace

ExitStatus for_each_program(const std::string& name, Build build, const Runner& runner) {
  const std::vector<Chapter> chapters = read_chapters(book_root());
  // A chapter's source runs as its program, which in a checkout links the libraries that it needs.
  if (const std::optional<Program> in_book = program_in_file(chapters, name)) {
    return run_programs({*in_book}, build, runner);
  }
  if (name.ends_with(".cu")) return run_file(name, build, runner);
  return run_programs(find_programs(chapters, name), build, runner);
}

}  // namespace warpbook::cli
