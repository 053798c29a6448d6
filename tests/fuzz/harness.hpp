// What the harnesses share. Each defines check_reader, and is linked into a program of its own.
#pragma once

#include <filesystem>
#include <string_view>

#include "common/errors.hpp"
#include "common/io/array.hpp"

namespace warpbook::fuzz {

/// Gives the bytes to a reader. A fault ends the program, as does any exception that escapes.
void check_reader(std::string_view bytes);

/// Aborts unless it holds, whereupon libFuzzer saves the input.
void require(bool holds, const char* promise);

void require_size_fits_shape(std::size_t size, const Extents& shape);

/// A message may quote the file, but not the control characters that would steer a terminal.
void require_readable(std::string_view message);

/// Refusing is no fault, as long as it is with a BadInput that can be shown to the user.
template <class Read>
void allow_refusal(Read read) {
  try {
    read();
  } catch (const BadInput& error) {
    require_readable(error.what());
  }
}

/// A file that never reaches a disk. There is only one, so the next call replaces its contents.
std::filesystem::path file_in_memory(std::string_view bytes);

}  // namespace warpbook::fuzz
