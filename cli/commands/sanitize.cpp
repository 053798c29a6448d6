#include "cli/commands/sanitize.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <iostream>
#include <string>

#include "cli/named_programs.hpp"
#include "cli/paths.hpp"
#include "cli/sanitize/checker.hpp"
#include "cli/sanitize/compute_sanitizer.hpp"
#include "common/backend.hpp"

namespace warpbook::cli {
namespace {

std::string no_counters_on_gpu() {
  return fmt::format(
      "only the CPU back end has --counters. Use one of these:\n"
      "  WARPBOOK_BACKEND=cpu {} sanitize --counters NAME\n"
      "  ncu --section SourceCounters --page source {}NAME   (Nsight Compute)",
      command_name(), is_installed() ? "--target-processes all warpbook run " : "build/cuda/bin/");
}

}  // namespace

ExitStatus sanitize(const SanitizeOptions& options) {
  if (on_gpu && options.counters) throw BadInput(no_counters_on_gpu());
  current_device_properties();  // throws without a GPU, which memcheck would call a finding
  const auto check = [&](const std::string& name, const std::filesystem::path& executable) {
    const Command program = joined({{executable}, options.arguments});
    const Author author = name.ends_with(".cu") ? Author::user : Author::book;
    return on_gpu ? run_compute_sanitizer(find_compute_sanitizer(), program, author, std::cerr)
                  : run_checked(program, author, options.counters, std::cerr);
  };
  return for_each_program(options.name, on_gpu ? Build::plain : Build::checked, check);
}

}  // namespace warpbook::cli
