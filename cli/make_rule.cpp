#include "cli/make_rule.hpp"

#include <string>

#include "common/io/files.hpp"

namespace warpbook::cli {

namespace fs = std::filesystem;

// A rule is "unit.o: FILE...", with a backslash before each space in a name.
std::vector<fs::path> inputs_in_rule(const fs::path& file) {
  const std::string rule = read_file(file, fs::file_size(file)) + "\n";
  std::vector<fs::path> inputs;
  std::string word;
  for (std::size_t i = 0; i < rule.size(); ++i) {
    if (rule[i] == '\\' && rule[i + 1] != '\n') {
      word += rule[++i];
    } else if (rule[i] != ' ' && rule[i] != '\n' && rule[i] != '\\') {
      word += rule[i];
    } else {
      if (word.starts_with('/')) inputs.emplace_back(word);
      word.clear();
    }
  }
  return inputs;
}

}  // namespace warpbook::cli
