// The book's chapters and programs, read from chapters/, and the names that people call them by.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpbook::cli {

struct Program {
  std::string name;     // of NAME.cu, and of its target
  std::string summary;  // the file's first comment line
  std::filesystem::path source;
};

/// The folder chapters/NUMBER_TOPIC.
struct Chapter {
  std::string number;
  std::string topic;
  std::string title;              // from the "# NUMBER Title" line of its README.md
  std::vector<Program> programs;  // in the order that the README.md first names their files
  std::vector<Program> labs;      // those in bugs/, in that order too
};

std::vector<Chapter> read_chapters(const std::filesystem::path& book);

/// The program or lab whose source this is, however the path is spelt.
std::optional<Program> program_in_file(const std::vector<Chapter>& chapters,
                                       const std::filesystem::path& file);

/// The program or lab of that name, or else the programs, without the labs, of the chapter with
/// that number, topic or folder. Throws BadInput, with the nearest names, if there is neither,
/// and with their files if several programs have the name.
std::vector<Program> find_programs(const std::vector<Chapter>& chapters, std::string_view name);

}  // namespace warpbook::cli
