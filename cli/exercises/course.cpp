#include "cli/exercises/course.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "cli/exercises/text.hpp"
#include "cli/paths.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

/// The text under each heading of hints.md that starts with `heading`.
std::vector<std::string> sections(const Exercise& exercise, std::string_view heading) {
  std::vector<std::string> texts;
  bool is_wanted = false;
  for (const std::string& line : split(read_text(exercise.folder / "hints.md"), '\n')) {
    if (line.starts_with("## ")) {
      is_wanted = line.starts_with(heading);
      if (is_wanted) texts.emplace_back();
    } else if (is_wanted) {
      texts.back() += line + "\n";
    }
  }
  for (std::string& text : texts) text = trimmed(text);
  return texts;
}

void read_chapter(const fs::path& folder, Course& course) {
  const fs::path order = folder / "order.txt";
  for (const std::string& text : split(read_text(order), '\n')) {
    const std::string line = trimmed(text.substr(0, text.find('#')));
    if (line.empty()) continue;
    const std::string name = line.substr(0, line.find_first_of(" \t"));
    const std::string kind = trimmed(line.substr(name.size()));
    if (kind != "write" && kind != "mend" && kind != "predict" && kind != "budget") {
      throw BadInput(shown(order) + ": " + name + " needs a kind: write, mend, predict or budget");
    }
    if (std::ranges::count(course, name, &Exercise::name) > 0) {
      throw BadInput(shown(order) + ": there is already an exercise called " + name);
    }
    course.push_back({folder.filename(), name, kind, folder / name});
  }
}

}  // namespace

std::string Exercise::task() const {
  return trimmed(read_text(folder / "README.md"));
}

std::string Exercise::title() const {
  const std::string text = task();
  return trimmed(text.substr(0, text.find('\n')).erase(0, 1));
}

std::vector<std::string> Exercise::hints() const {
  return sections(*this, "## Hint");
}

std::string Exercise::explanation() const {
  const std::vector<std::string> texts = sections(*this, "## Solution");
  return texts.empty() ? "" : texts.front();
}

Course read_course() {
  std::set<fs::path> chapters;
  for (const fs::path& folder : fs::directory_iterator(book_root() / "exercises")) {
    if (fs::exists(folder / "order.txt")) chapters.insert(folder);
  }
  Course course;
  for (const fs::path& folder : chapters) read_chapter(folder, course);
  return course;
}

Course matching(const Course& course, const std::string& part) {
  const bool is_file = part.ends_with(".cu") || part.ends_with(".txt");
  std::string wanted = lowercase(is_file ? fs::path(part).stem().string() : part);
  std::ranges::replace(wanted, '-', '_');
  if (wanted.size() == 1 && std::isdigit(static_cast<unsigned char>(wanted[0])))
    wanted.insert(0, "0");
  Course matches;
  for (const Exercise& exercise : course) {
    const std::string whole = exercise.chapter + "/" + exercise.name;
    if (exercise.name == wanted || whole == wanted) return {exercise};
    if (whole.find(wanted) != std::string::npos) matches.push_back(exercise);
  }
  if (matches.empty()) {
    throw BadInput("no exercise has '" + part + "' in its name. See: warpbook exercise list");
  }
  return matches;
}

Exercise only_match(const Course& course, const std::string& part) {
  const Course matches = matching(course, part);
  if (matches.size() == 1) return matches.front();
  std::string names;
  for (const Exercise& exercise : matches) names += " " + exercise.name;
  throw BadInput("'" + part + "' could be any of:" + names);
}

}  // namespace warpbook::cli
