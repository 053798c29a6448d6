// The flags that `run`, `sanitize` and `exercise` share when they call a compiler.
#pragma once

#include <string_view>

#include "cli/process.hpp"

namespace warpbook::cli {

Command split_cmake_list(std::string_view list);

/// Finds the library's headers, and then the book's.
Command include_flags();

/// Finds the CPU back end's stand-ins for CUDA's headers.
Command simulator_include_flags();

/// Lets the checker tell the simulator's and common/'s lines from the program's own.
Command checker_path_flags();

/// Links the checker, which holds a simulator too.
Command checker_link_flags();

}  // namespace warpbook::cli
