#include "cli/commands/exercise.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/exercises/copies.hpp"
#include "cli/exercises/progress.hpp"
#include "cli/exercises/prove.hpp"
#include "cli/exercises/study.hpp"
#include "cli/exercises/watch.hpp"
#include "cli/paths.hpp"

namespace warpbook::cli {
namespace {

constexpr const char* usage = R"(usage: warpbook exercise [ACTION] [NAME] [OPTIONS]

With no action, opens the next unsolved exercise, or NAME, and checks it on every save.
Part of a name is enough, and a chapter's number opens that chapter. See docs/exercises.md.

  list               every exercise, and which are solved
  check [NAME]       checks your copy once; --all checks every copy that you have
  hint [NAME]        one more hint each time
  solution [NAME]    the book's solution, and why it works
  reset [NAME]       puts the skeleton back, and keeps a backup of your work
  prove [NAME]       for authors: only the solution passes; --verbose shows each report

  --seed N           the same inputs as an earlier check
  --time-limit N     seconds of processor time for an answer (5)
  --memory-limit N   MiB for an answer (1024)
)";

ExitStatus status_for(bool has_passed) {
  return has_passed ? ExitStatus::success : ExitStatus::wrong_result;
}

/// The ./warpbook script or a CUDA installation sets this, unless the user has.
bool wants_gpu() {
  const char* const backend = std::getenv("WARPBOOK_BACKEND");
  return backend && std::string(backend) == "cuda";
}

ExitStatus prove_all(const Course& exercises, const Rules& rules, bool verbose) {
  bool are_sound = true;
  for (const Exercise& exercise : exercises) are_sound &= prove(exercise, rules, verbose);
  return status_for(are_sound);
}

ExitStatus check_all(const Course& exercises, const Rules& rules) {
  int checked = 0;
  int passed = 0;
  for (const Exercise& exercise : exercises) {
    if (!std::filesystem::exists(copy_of(exercise))) continue;
    ++checked;
    passed += check_copy(exercise, rules);
    std::puts("");
  }
  if (checked == 0) {
    throw BadInput("you have no copies yet. Start with: " + std::string(command_name()) +
                   " exercise");
  }
  std::printf("%d of %d passed\n", passed, checked);
  return status_for(passed == checked);
}

/// Of a chapter's exercises, the first that is unsolved. Any other name must match only one.
Exercise named(const Course& course, const std::string& name) {
  const Course matches = matching(course, name);
  const std::string& chapter = matches.front().chapter;
  const std::string number = chapter.substr(0, chapter.find('_'));
  const bool is_chapter = name == chapter || name == number || "0" + name == number;
  if (!is_chapter) return only_match(course, name);
  return next_unsolved(matches).value_or(matches.front());
}

/// `solution` and `reset` stay with an exercise that was just solved, where the others move on.
std::optional<Exercise> implied(const Course& course, const std::string& action) {
  const std::string name = read_progress(learner_folder()).current;
  const auto current = std::ranges::find(course, name, &Exercise::name);
  if (current != course.end() && (action == "solution" || action == "reset")) return *current;
  return next_unsolved(course);
}

/// Empty if the first word is a name.
std::string take_action(std::vector<std::string>& words) {
  for (const char* action : {"list", "check", "hint", "solution", "reset", "prove"}) {
    if (words.empty() || words.front() != action) continue;
    words.erase(words.begin());
    return action;
  }
  return "";
}

}  // namespace

ExitStatus exercise(Arguments arguments) {
  if (arguments.wants_help()) {
    std::fputs(usage, stdout);
    return ExitStatus::success;
  }
  const bool keep_seed = arguments.has("--seed");
  Rules rules = arguments.rules();
  rules.on_gpu_too = wants_gpu();
  const bool all = arguments.flag("--all");
  const bool verbose = arguments.flag("--verbose");
  std::vector<std::string> words = arguments.rest();
  const std::string action = take_action(words);
  if (words.size() > 1) {
    throw BadInput(action.empty() ? "there is no action '" + words[0] + "'. Try --help"
                                  : action + " takes one name at most");
  }
  if (all && action != "check") throw BadInput("--all goes only with check");
  if (verbose && action != "prove") throw BadInput("--verbose goes only with prove");

  const Course course = read_course();
  const Course matches = words.empty() ? course : matching(course, words[0]);
  if (action == "prove") return prove_all(matches, rules, verbose);
  if (all) return check_all(matches, rules);
  if (action == "list") {
    show_list(matches);
    return ExitStatus::success;
  }

  const std::optional<Exercise> chosen =
      words.empty() ? implied(course, action) : named(course, words[0]);
  if (!chosen) {
    std::printf("All %zu exercises are solved. Name one to go back to it.\n", course.size());
  } else if (action == "check") {
    if (take_up(*chosen)) show_task(*chosen);
    return status_for(check_copy(*chosen, rules));
  } else if (action == "hint") {
    show_hints(*chosen);
  } else if (action == "solution") {
    show_solution(*chosen);
  } else if (action == "reset") {
    start_again(*chosen);
  } else {
    watch(course, *chosen, rules, keep_seed);
  }
  return ExitStatus::success;
}

}  // namespace warpbook::cli
