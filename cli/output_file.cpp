#include "cli/output_file.hpp"

#include <cctype>
#include <string>
#include <system_error>
#include <utility>

#include "common/errors.hpp"
#include "common/io/files.hpp"
#include "common/io/npy.hpp"
#include "common/io/png.hpp"

namespace warpbook::cli {

OutputFile::OutputFile(std::filesystem::path path, std::string flag)
    : path_(std::move(path)), flag_(std::move(flag)) {
  std::string extension = path_.extension();
  for (char& letter : extension) letter = std::tolower(static_cast<unsigned char>(letter));
  is_png_ = extension == ".png";
  if (!is_png_ && extension != ".npy") {
    throw BadInput(flag_ + " is '" + path_.string() + "'; it must end in .npy or .png");
  }
  require_writable(path_);
}

void OutputFile::require_apart_from(const std::filesystem::path& input) const {
  std::error_code either_is_missing;
  if (!std::filesystem::equivalent(path_, input, either_is_missing)) return;
  throw BadInput(flag_ + " would overwrite " + input.string() + ", which is an input");
}

bool OutputFile::is_same_as(const OutputFile& other) const {
  return weakly_canonical(absolute(path_)) == weakly_canonical(absolute(other.path_));
}

void OutputFile::require_room_for(const Extents& shape) const {
  if (is_png_ && !fits_png(shape)) {
    throw BadInput("the output is " + describe_extents(shape) +
                   ", and a PNG holds one image of 1 or 3 channels; write .npy instead");
  }
  try {
    checked_element_count(shape);
  } catch (const BadInput& error) {
    throw BadInput(std::string("the output is too large: ") + error.what());
  }
}

void OutputFile::write(const Array& array) const {
  write_file(path_, is_png_ ? encode_png(array) : encode_npy(array));
}

}  // namespace warpbook::cli
