#include "cli/exercises/judge.hpp"

#include <unistd.h>

#include <cstring>

#include "cli/exercises/text.hpp"
#include "cli/temporary_folder.hpp"
#include "common/errors.hpp"
#include "common/io/files.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

std::uint64_t secret_bits() {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) throw std::runtime_error("there is no randomness");
  return bits;
}

/// The start and the end of a long output, without the codes that would steer a terminal.
std::string abridged(const std::string& output) {
  constexpr std::size_t kept_lines = 25;  // at either end
  constexpr std::size_t longest_line = 400;
  std::vector<std::string> lines = split(trimmed(output), '\n');
  std::erase(lines, "checker: no findings");
  if (lines.size() > 2 * kept_lines) {
    *lines.erase(lines.begin() + kept_lines, lines.end() - kept_lines) = "...";
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, longest_line) + "\n";
  std::erase_if(text,
                [](unsigned char code) { return code < ' ' && code != '\n' && code != '\t'; });
  return trimmed(text);
}

std::string left_in(const fs::path& file) {
  constexpr std::size_t longest = 1024;
  return fs::is_regular_file(file) ? trimmed(read_part(file, 0, longest)) : "";
}

Result result_of(const Ending& ending, bool has_token, const std::string& findings) {
  if (ending.cause == Ending::out_of_time) return Result::out_of_time;
  if (ending.cause == Ending::out_of_memory) return Result::out_of_memory;
  if (ending.cause == Ending::too_much_output) return Result::too_much_output;
  if (ending.cause == Ending::crashed) return Result::crashed;
  if (findings.empty()) return Result::ended_early;
  if (findings != "0") return Result::finding;
  if (ending.code != 0) return Result::wrong;
  return has_token ? Result::passed : Result::ended_early;
}

/// What the program could not say for itself.
std::string explain(Result result, const Ending& ending, Limits limits) {
  switch (result) {
    case Result::crashed:
      return std::string("It was ended by a signal: ") + strsignal(ending.code);
    case Result::ended_early:
      return "It left before the check was over. Return from your functions, and never exit.";
    case Result::out_of_time:
      return "It was stopped at the limit of " + std::to_string(limits.seconds) +
             " s. Does every loop end? On a slow machine, raise --time-limit.";
    case Result::out_of_memory:
      return "It was stopped at the limit of " + std::to_string(limits.mebibytes) + " MiB.";
    case Result::too_much_output:
      return "It was stopped for printing too much. Let only a thread or two print.";
    default:
      return "";
  }
}

/// See exercises/harness/main.cpp for the ticket and the receipt.
Judgement run_program(const Exercise& exercise, const Rules& rules, Backend backend,
                      const fs::path& folder) {
  const bool on_cpu = backend == Backend::cpu;
  constexpr int driver_slack = 4;  // starting CUDA takes time and memory of its own
  const int slack = on_cpu ? 1 : driver_slack;
  const Limits limits{rules.limits.seconds * slack, rules.limits.mebibytes * slack};
  const std::string token = std::to_string(secret_bits());
  const Ending ending = run_limited({"./program", exercise.folder, "predictions"}, folder, limits,
                                    {"WARPBOOK_TICKET=" + std::to_string(rules.seed) + " " + token,
                                     "WARPBOOK_FINDINGS_FILE=" + (folder / "findings").string()});
  if (!on_cpu && ending.cause == Ending::exited &&
      ExitStatus{ending.code} == ExitStatus::needs_other_hardware) {
    throw NeedsOtherHardware(abridged(ending.output));
  }

  const std::string receipt = left_in(folder / "receipt");
  const std::string findings = on_cpu ? left_in(folder / "findings") : "0";
  const std::string trial = receipt.starts_with("trial ") ? receipt.substr(receipt.find(' ')) : "";
  const Result result = result_of(ending, receipt == "passed " + token, findings);
  return {result, abridged(trial), abridged(ending.output + "\n" + explain(result, ending, limits)),
          backend};
}

Judgement judge_on(Backend backend, const Exercise& exercise, const Answer& answer,
                   const Rules& rules) {
  const TemporaryFolder temporary;
  const fs::path folder = fs::absolute(temporary / "check");
  fs::create_directory(folder);
  try {
    build_program(exercise, answer, backend, folder);
  } catch (const DoesNotCompile& error) {
    return {Result::does_not_compile, "", abridged(error.what()), backend};
  }
  if (exercise.is_prediction()) write_file(folder / "predictions", answer.text);
  return run_program(exercise, rules, backend, folder);
}

}  // namespace

const char* name_of(Result result) {
  switch (result) {
    case Result::passed:
      return "passed";
    case Result::missing:
      return "missing";
    case Result::ambiguous:
      return "two files";
    case Result::unreadable:
      return "unreadable";
    case Result::does_not_compile:
      return "does not compile";
    case Result::wrong:
      return "wrong answer";
    case Result::finding:
      return "sanitizer finding";
    case Result::crashed:
      return "crashed";
    case Result::ended_early:
      return "ended early";
    case Result::out_of_time:
      return "out of time";
    case Result::out_of_memory:
      return "out of memory";
    case Result::too_much_output:
      return "too much output";
  }
  return "";
}

std::uint64_t fresh_seed() {
  return secret_bits() % 1'000'000'000;  // short enough to type
}

Judgement judge(const Exercise& exercise, const Answer& answer, const Rules& rules) {
  Judgement on_cpu = judge_on(Backend::cpu, exercise, answer, rules);
  if (!on_cpu.passed() || !rules.uses_gpu(exercise)) return on_cpu;
  Judgement on_gpu = judge_on(Backend::cuda, exercise, answer, rules);
  if (on_gpu.passed()) on_gpu.details = on_cpu.details;  // which has the budgets
  return on_gpu;
}

Judgement judge_file(const Exercise& exercise, const fs::path& file, const Rules& rules) {
  Answer answer{fs::absolute(file)};
  try {
    answer.text = read_text(file);
  } catch (const std::exception& error) {
    return {Result::unreadable, "", error.what()};
  }
  return judge(exercise, answer, rules);
}

std::string describe(const Judgement& judgement) {
  const bool on_gpu = judgement.backend == Backend::cuda;
  const std::string details = judgement.details.empty() ? "" : judgement.details + "\n\n";
  if (judgement.passed()) {
    return details + "PASS on the CPU back end" + (on_gpu ? " and on the GPU\n" : "\n");
  }
  // Both get one mark, but a learner should not look for a wrong number where there is none.
  const bool is_over_budget =
      judgement.result == Result::wrong && details.find("over budget: ") != std::string::npos;
  return details + (on_gpu ? "FAIL on the GPU: " : "FAIL: ") +
         (is_over_budget ? "over budget" : name_of(judgement.result)) +
         (judgement.trial.empty() ? "" : ", with " + judgement.trial) + "\n";
}

const char* describe_backends(bool on_gpu_too) {
  return on_gpu_too ? "cpu with the checker, then cuda" : "cpu with the checker";
}

}  // namespace warpbook::cli
