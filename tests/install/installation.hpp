// This build, installed once for all the cases and then moved, to a path with a space in it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {

const std::filesystem::path& installation();

/// Where the installed command keeps what it compiles.
std::filesystem::path installed_cache();

/// Runs the installed command.
Outcome installed(std::vector<std::string> words, Surroundings surroundings);

/// Runs it and returns its standard output. The case ends unless it succeeds.
std::string output_on_success(const std::vector<std::string>& words,
                              const Surroundings& surroundings = {});

/// Fails for each file below `folder` with that extension that names the checkout or the build.
void check_stands_alone(const std::filesystem::path& folder, const std::string& extension);

}  // namespace warpbook::test
