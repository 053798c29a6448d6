// How a program that is compiled without CMake links the library and the simulator.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/process.hpp"

namespace warpbook::cli {

/// The whole library, from which the linker takes what is used.
Command library_link_flags();

Command simulator_link_flags();

/// In the place of both, for a checked program that was compiled from `inputs`. A checkout first
/// builds what it lacks: the checker and, only if the program can call it, a checked library.
Command checked_link_flags(const std::vector<std::filesystem::path>& inputs);

}  // namespace warpbook::cli
