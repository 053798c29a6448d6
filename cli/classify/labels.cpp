#include "cli/classify/labels.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <sstream>

#include "common/errors.hpp"
#include "common/io/files.hpp"
#include "common/io/text_encoding.hpp"

namespace warpbook::cli {
namespace {

std::string read_text(const std::filesystem::path& path) {
  constexpr std::uintmax_t largest_file = 16 << 20;  // all 21,841 of ImageNet's take under 1 MB
  const std::string bytes = read_file(path, largest_file);
  try {
    return to_utf8(bytes);
  } catch (const BadInput& error) {
    throw BadInput(path.string() + ": " + error.what());
  }
}

}  // namespace

std::vector<std::string> read_labels(const std::filesystem::path& path) {
  std::string text = read_text(path);
  std::ranges::replace(text, '\r', '\n');
  // Others would be commands to the terminal that shows them.
  const auto is_control = [](unsigned char letter) {
    return letter != '\n' && std::iscntrl(letter);
  };
  std::ranges::replace_if(text, is_control, ' ');

  std::vector<std::string> labels;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines >> std::ws, line);)
    labels.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  return labels;
}

}  // namespace warpbook::cli
