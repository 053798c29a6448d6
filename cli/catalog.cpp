#include "cli/catalog.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <numeric>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>

#include "common/errors.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> sorted_entries(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// What follows `prefix` on the first line that starts with it; empty if there is none.
std::string first_line_after(const fs::path& path, const std::string& prefix) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.starts_with(prefix)) return line.substr(prefix.size());
  }
  return {};
}

/// Where the lesson first names NAME.cu, and not a longer name that ends so; npos if it never does.
std::size_t first_mention(const std::string& lesson, const Program& program) {
  const std::string file = program.name + ".cu";
  const auto is_in_name = [](unsigned char letter) {
    return letter == '_' || std::isalnum(letter);
  };
  std::size_t at = lesson.find(file);
  while (at != std::string::npos && at > 0 && is_in_name(lesson[at - 1])) {
    at = lesson.find(file, at + 1);
  }
  return at;
}

void sort_as_taught(std::vector<Program>& programs, const fs::path& readme) {
  std::ostringstream text;
  text << std::ifstream(readme).rdbuf();
  const std::string lesson = text.str();
  std::sort(programs.begin(), programs.end(), [&](const Program& a, const Program& b) {
    return std::pair(first_mention(lesson, a), a.name) <
           std::pair(first_mention(lesson, b), b.name);
  });
}

std::vector<Program> read_programs(const fs::path& folder, const fs::path& readme) {
  std::vector<Program> programs;
  if (!fs::is_directory(folder)) return programs;
  for (const fs::path& file : sorted_entries(folder)) {
    if (file.extension() != ".cu") continue;
    programs.push_back({file.stem(), first_line_after(file, "// "), file});
  }
  sort_as_taught(programs, readme);
  return programs;
}

std::vector<Program> programs_and_labs(const std::vector<Chapter>& chapters) {
  std::vector<Program> all;
  for (const Chapter& chapter : chapters) {
    all.insert(all.end(), chapter.programs.begin(), chapter.programs.end());
    all.insert(all.end(), chapter.labs.begin(), chapter.labs.end());
  }
  return all;
}

std::string_view without_leading_zeros(std::string_view number) {
  while (number.size() > 1 && number.front() == '0') number.remove_prefix(1);
  return number;
}

bool is_called(const Chapter& chapter, std::string_view name) {
  if (name.starts_with("chapters/")) name.remove_prefix(name.find('/') + 1);
  if (name.ends_with('/')) name.remove_suffix(1);  // as the shell completes it
  return without_leading_zeros(name) == without_leading_zeros(chapter.number) ||
         name == chapter.topic || name == chapter.number + "_" + chapter.topic;
}

/// How many letters must be added, dropped or changed to turn one into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t col = 1; col <= to.size(); ++col) {
      const std::size_t changed = diagonal + (letter == to[col - 1] ? 0 : 1);
      diagonal = std::exchange(row[col], std::min({changed, row[col] + 1, row[col - 1] + 1}));
    }
  }
  return row.back();
}

bool is_near(std::string typed, const std::string& name) {
  constexpr std::size_t most_slips = 2;  // two swapped letters are two slips
  if (typed.size() <= most_slips) return false;
  for (char& letter : typed) letter = std::tolower(static_cast<unsigned char>(letter));
  return name.find(typed) != std::string::npos || edit_distance(typed, name) <= most_slips;
}

std::string suggestions(const std::vector<Chapter>& chapters, const std::string& typed) {
  std::set<std::string> names;
  for (const Chapter& chapter : chapters) names.insert(chapter.topic);
  for (const Program& program : programs_and_labs(chapters)) names.insert(program.name);
  std::string near;
  for (const std::string& name : names) {
    if (is_near(typed, name)) near.append(near.empty() ? "" : " or ").append(name);
  }
  return near.empty() ? "" : " Did you mean " + near + "?";
}

std::string ambiguity(const std::vector<Program>& namesakes) {
  std::string message =
      "more than one program is called '" + namesakes[0].name + "'. Give its path, or rename one:";
  for (const Program& program : namesakes) message.append("\n  ").append(program.source.string());
  return message;
}

}  // namespace

std::vector<Chapter> read_chapters(const fs::path& book) {
  std::vector<Chapter> chapters;
  for (const fs::path& folder : sorted_entries(book / "chapters")) {
    const std::string name = folder.filename();
    const std::size_t underscore = name.find('_');
    if (!fs::is_directory(folder) || underscore == std::string::npos) continue;

    Chapter& chapter = chapters.emplace_back();
    chapter.number = name.substr(0, underscore);
    chapter.topic = name.substr(underscore + 1);
    chapter.title = first_line_after(folder / "README.md", "# " + chapter.number + " ");
    if (chapter.title.empty()) chapter.title = chapter.topic;
    chapter.programs = read_programs(folder, folder / "README.md");
    chapter.labs = read_programs(folder / "bugs", folder / "README.md");
  }
  return chapters;
}

std::optional<Program> program_in_file(const std::vector<Chapter>& chapters, const fs::path& file) {
  std::error_code ignored;  // a file that is missing is no chapter's
  for (const Program& program : programs_and_labs(chapters)) {
    if (fs::equivalent(program.source, file, ignored)) return program;
  }
  return std::nullopt;
}

std::vector<Program> find_programs(const std::vector<Chapter>& chapters, std::string_view name) {
  std::vector<Program> named = programs_and_labs(chapters);
  std::erase_if(named, [&](const Program& program) { return program.name != name; });
  if (named.size() > 1) throw BadInput(ambiguity(named));
  if (!named.empty()) return named;

  for (const Chapter& chapter : chapters) {
    if (!is_called(chapter, name)) continue;
    if (chapter.programs.empty()) throw BadInput("chapter " + chapter.number + " has no programs");
    return chapter.programs;
  }
  const std::string typed(name);
  throw BadInput("there is no chapter or program '" + typed + "'." + suggestions(chapters, typed) +
                 " `warpbook list` shows them all.");
}

}  // namespace warpbook::cli
