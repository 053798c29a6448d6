#include "cli/exercises/study.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "cli/exercises/copies.hpp"
#include "cli/exercises/progress.hpp"
#include "cli/exercises/text.hpp"
#include "cli/paths.hpp"

namespace warpbook::cli {

std::optional<Exercise> next_unsolved(const Course& course, bool skip_current) {
  Progress progress = read_progress(learner_folder());
  const auto current = std::ranges::find(course, progress.current, &Exercise::name);
  const std::size_t first = current == course.end() ? 0 : current - course.begin() + skip_current;
  for (std::size_t step = 0; step < course.size(); ++step) {
    const Exercise& exercise = course[(first + step) % course.size()];
    if (!progress.standings[exercise.name].is_solved) return exercise;
  }
  return std::nullopt;
}

void show_list(const Course& course) {
  Progress progress = read_progress(learner_folder());
  const std::optional<Exercise> next = next_unsolved(course);
  int width = 0;
  for (const Exercise& exercise : course) width = std::max<int>(width, exercise.name.size());
  int solved = 0;
  std::string chapter;
  for (const Exercise& exercise : course) {
    if (chapter != exercise.chapter) std::puts(exercise.chapter.c_str());
    chapter = exercise.chapter;
    const bool is_solved = progress.standings[exercise.name].is_solved;
    const char* const mark = next && next->name == exercise.name ? "next" : "";
    std::printf("  %-6s  %-*s  %-7s  %s\n", is_solved ? "solved" : mark, width,
                exercise.name.c_str(), exercise.kind.c_str(), exercise.title().c_str());
    solved += is_solved;
  }
  std::printf("\n%d of %zu solved\n", solved, course.size());
}

bool take_up(const Exercise& exercise) {
  update_progress(learner_folder(), [&](Progress& progress) { progress.current = exercise.name; });
  return make_copy(exercise);
}

void show_task(const Exercise& exercise) {
  std::printf("== %s/%s (%s)\n\n%s\n\nEdit %s\n\n", exercise.chapter.c_str(), exercise.name.c_str(),
              exercise.kind.c_str(), exercise.task().c_str(), shown(copy_of(exercise)).c_str());
}

bool check_copy(const Exercise& exercise, const Rules& rules) {
  std::printf("-- checking %s\n   back end: %s; seed %" PRIu64 "\n\n",
              shown(copy_of(exercise)).c_str(), describe_backends(rules.uses_gpu(exercise)),
              rules.seed);
  std::fflush(stdout);
  const Judgement judgement = judge_file(exercise, copy_of(exercise), rules);
  if (judgement.passed()) {
    update_progress(learner_folder(), [&](Progress& progress) {
      progress.standings[exercise.name].is_solved = true;
    });
  }
  std::fputs(describe(judgement).c_str(), stdout);
  return judgement.passed();
}

void show_hints(const Exercise& exercise) {
  const std::vector<std::string> hints = exercise.hints();
  const int count = static_cast<int>(hints.size());
  int due = 0;
  update_progress(learner_folder(), [&](Progress& progress) {
    int& seen = progress.standings[exercise.name].hints;
    due = seen = std::min(seen + 1, count);
  });
  for (int i = 0; i < due; ++i) {
    std::printf("Hint %d of %d for %s:\n%s\n\n", i + 1, count, exercise.name.c_str(),
                hints[i].c_str());
  }
  if (due < count) return;
  std::printf("That is all. For the answer: %s exercise solution %s\n", command_name(),
              exercise.name.c_str());
}

void show_solution(const Exercise& exercise) {
  std::printf("== %s\n\n%s\n%s\n", shown(exercise.solution()).c_str(),
              read_text(exercise.solution()).c_str(), exercise.explanation().c_str());
}

void start_again(const Exercise& exercise) {
  update_progress(learner_folder(), [&](Progress& progress) {
    progress.standings.erase(exercise.name);
    progress.current = exercise.name;
  });
  const std::optional<std::filesystem::path> backup = reset_copy(exercise);
  std::printf("%s is the skeleton again.\n", shown(copy_of(exercise)).c_str());
  if (backup) std::printf("Your work is kept in %s\n", shown(*backup).c_str());
}

}  // namespace warpbook::cli
