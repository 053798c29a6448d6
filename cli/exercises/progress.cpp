#include "cli/exercises/progress.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/exercises/copies.hpp"
#include "cli/exercises/text.hpp"
#include "cli/paths.hpp"
#include "common/errors.hpp"
#include "common/io/files.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

constexpr int version = 1;
constexpr const char* file_name = "progress.txt";

/// Where a file system has no locks, work goes on without one.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder)
      : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ >= 0) flock(descriptor_, LOCK_EX);
  }
  ~FolderLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

bool is_count(const std::string& word) {
  return word.size() < 6 && word.find_first_not_of("0123456789") == std::string::npos;
}

std::vector<std::string> words_of(const std::string& line) {
  std::string text = lowercase(line.substr(0, line.find('#')));
  std::ranges::replace(text, '\t', ' ');
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  return words;
}

/// False if the line makes no sense.
bool read_line(std::vector<std::string> words, const fs::path& file, Progress& progress) {
  if (words.empty()) return true;
  if (words.size() == 2 && words[0] == "version" && is_count(words[1])) {
    if (std::stoi(words[1]) <= version) return true;
    throw BadInput(shown(file) + " is from a newer warpbook. Update this one, or move the file");
  }
  if (words.size() == 2 && words[0] == "current") {
    progress.current = words[1];
    return true;
  }
  if (words.size() == 2) words.emplace_back("0");
  if (words.size() != 3 || !is_count(words[2])) return false;
  if (words[1] != "solved" && words[1] != "open") return false;
  progress.standings[words[0]] = {words[1] == "solved", std::stoi(words[2])};
  return true;
}

void save(const fs::path& file, const Progress& progress) {
  std::string text = "# warpbook's exercises: NAME, solved or open, and the hints shown\n";
  text += "version " + std::to_string(version) + "\n";
  if (!progress.current.empty()) text += "current " + progress.current + "\n";
  for (const auto& [name, standing] : progress.standings) {
    text += name + (standing.is_solved ? " solved " : " open ") + std::to_string(standing.hints);
    text += "\n";
  }
  write_file(file, text);
}

Progress load(const fs::path& folder) {
  const fs::path file = folder / file_name;
  Progress progress;
  if (!fs::exists(file)) return progress;
  std::string text;
  bool is_whole = true;
  try {
    text = read_text(file);
  } catch (const BadInput&) {  // as when a crash leaves zeros in it
    constexpr std::size_t longest = 1 << 16;
    text = read_part(file, 0, longest);
    std::ranges::replace_if(
        text, [](char code) { return code == '\0' || code == '\r'; }, '\n');
    is_whole = false;
  }
  for (const std::string& line : split(text, '\n')) {
    is_whole = read_line(words_of(line), file, progress) && is_whole;
  }
  if (is_whole) return progress;

  const fs::path backup = back_up(file, folder);
  save(file, progress);
  std::fprintf(stderr,
               "warning: part of %s made no sense, and is now only in %s.\n"
               "To find again what you have solved: %s exercise check --all\n",
               shown(file).c_str(), shown(backup).c_str(), command_name());
  return progress;
}

}  // namespace

Progress read_progress(const fs::path& folder) {
  const FolderLock lock(folder);
  return load(folder);
}

void update_progress(const fs::path& folder, const std::function<void(Progress&)>& change) {
  fs::create_directories(folder);
  const FolderLock lock(folder);
  Progress progress = load(folder);
  change(progress);
  save(folder / file_name, progress);
}

}  // namespace warpbook::cli
