// Runs each of cases/*.cu, and compares the report with the marks in its source.
#include <regex>
#include <set>
#include <sstream>

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

using namespace warpbook::test;

namespace {

using Headlines = std::multiset<std::string>;  // each is "FILE:LINE: KIND"

Outcome run_case(const std::string& name) {
  return run({built_program("checked/checker_cases"), name}, {.folder = checkout_root()});
}

Headlines headlines_in(const std::string& report) {
  Headlines found;
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && line[0] != ' ' && !line.starts_with("checker: ")) found.insert(line);
  }
  return found;
}

std::map<std::string, Headlines> marks_in(const std::string& file) {
  const std::regex opening(R"(^CASE\((\w+)\))");
  const std::string mark = "// <- ";
  std::map<std::string, Headlines> by_case;
  std::istringstream lines(read_file(checkout_root() / file));
  std::string name;
  Headlines marks;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string place = file + ":" + std::to_string(++number) + ": ";
    if (std::smatch match; std::regex_search(line, match, opening)) name = match[1];
    if (const std::size_t at = line.find(mark); at != std::string::npos) {
      marks.insert(place + line.substr(at + mark.size()));
    }
    if (line == "}" && !name.empty()) by_case[std::exchange(name, {})] = std::exchange(marks, {});
  }
  return by_case;
}

void check_report_has(const std::string& name, const std::vector<std::string>& phrases) {
  const std::string report = std::regex_replace(run_case(name).err, std::regex(R"(\s+)"), " ");
  for (const std::string& phrase : phrases) {
    INFO(report << "\nshould have: " << phrase);
    CHECK(report.find(phrase) != std::string::npos);
  }
}

}  // namespace

TEST_CASE("each case is reported on its marked lines alone, and in the same words every time") {
  const std::string file = GENERATE("memory", "races", "barriers", "clusters", "host");
  const std::map<std::string, Headlines> cases = marks_in("tests/checker/cases/" + file + ".cu");
  REQUIRE(cases.size() >= 10);
  for (const auto& [name, expected] : cases) {
#ifdef __clang__
    if (name.starts_with("misaligned")) continue;  // see "What it misses" in docs/checker.md
#endif
    const Outcome outcome = run_case(name);
    INFO(name << "\n" << outcome.err);
    CHECK(headlines_in(outcome.err) == expected);
    if (name != "interrupted") CHECK(outcome.status == (expected.empty() ? 0 : 1));
    CHECK(outcome.err.ends_with("checker: no findings\n") == expected.empty());
    CHECK(run_case(name).err == outcome.err);
  }
}

TEST_CASE("a report names the thread, the block, the buffer, the repeats and the cure") {
  check_report_has(
      "past_the_end",
      {"fill, block (3,0,0), thread (232,0,0)", "writes 4 bytes at offset 4000, just past the end",
       "4000 bytes of device memory", "seen 24 times", "cure Guard the index"});
  check_report_has("into_the_next_shared_variable", {"__shared__ first, 128 bytes"});
  check_report_has("dynamic_shared_in_elements", {"thread (8,0,0)", "extern __shared__, 32 bytes"});
  check_report_has("between_blocks",
                   {"block (1,0,0)", "block (0,0,0), thread (0,0,0) writes the same"});
  check_report_has("cluster_overwrite_while_read",
                   {"where a kernel, block (0,0,0)", "but block (0,2,0)", "cluster_wait()"});
  check_report_has("kernel_after_free", {"it was freed at", "cudaFree(out);"});
  check_report_has("reads_too_early", {"at offset 8", "not waited for copy, which writes"});
  check_report_has("launch_refused", {"copy never ran", "(2048,1,1)"});
  check_report_has("unsigned_index_wraps", {"went below 0", "128 bytes of device memory"});
  check_report_has("interrupted", {"only what was found so far"});
  check_report_has("null_pointer", {"through a null pointer", "was stopped there"});
}
