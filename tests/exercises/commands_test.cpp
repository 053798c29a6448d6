// `warpbook exercise` and `warpbook grade`, as a learner and an instructor use them.
#include <nlohmann/json.hpp>

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

std::string shipped(const std::string& file) {
  return read_file(checkout_root() / "exercises/01_saxpy" / file);
}

const std::string right_prediction = "spare threads = 24\nblock = 3\nthread = 232\noffset = 4000\n";

struct Learner {
  TemporaryFolder home;
  fs::path progress = home / "my work/progress.txt";
  fs::path prediction = home / "my work/01_saxpy/spare_threads.txt";

  Surroundings surroundings() const {
    return {home.path(), {{"WARPBOOK_EXERCISES", "my work"}, {"WARPBOOK_BACKEND", "cpu"}}};
  }
  Outcome warpbook(std::vector<std::string> words) const {
    words.insert(words.begin(), built_program("warpbook-exercises"));
    return run(words, surroundings());
  }
};

TEST_CASE_METHOD(Learner, "a check names its file, back end and seed, and the seed repeats it") {
  const Outcome first = warpbook({"exercise", "check", "--seed", "7"});
  CHECK(first.status == 1);
  const std::string report = first.out.substr(first.out.find("-- checking"));
  CHECK_THAT(first.out, ContainsSubstring("# Your first kernel"));
  CHECK_THAT(report, ContainsSubstring("my work/01_saxpy/first_kernel.cu") &&
                         ContainsSubstring("back end: cpu with the checker; seed 7") &&
                         ContainsSubstring("y[0] is "));
  CHECK(warpbook({"exercise", "check", "FIRST-k", "--seed=7"}).out == report);
}

TEST_CASE_METHOD(Learner, "errors name the learner's own file and line") {
  for (const char* mistake : {"\nint x = ;", "\nvoid f() { k<<<1, 1(); }"}) {
    write_file(home / "my work/01_saxpy/first_kernel.cu", mistake);
    CHECK_THAT(warpbook({"exercise", "check"}).out,
               ContainsSubstring("first_kernel.cu:2:") && ContainsSubstring("does not compile"));
  }
}

TEST_CASE_METHOD(Learner, "a kernel must keep its __global__ and its parameters") {
  const auto report = [&](const std::string& answer) {
    write_file(home / "my work/01_saxpy/first_kernel.cu", answer);
    return warpbook({"exercise", "check", "1"}).out;
  };
  CHECK_THAT(report("/* __global__ */ void saxpy(int, float, const float*, float*) {}"),
             ContainsSubstring("saxpy is launched as a kernel, so it must be __global__"));
  CHECK_THAT(report("__global__ void saxpy(int, float, float*, float*) {}"),
             ContainsSubstring("undefined reference to") && !ContainsSubstring("lambda"));
}

TEST_CASE_METHOD(Learner, "the counters are shown only for a budget that is exceeded") {
  CHECK_THAT(warpbook({"exercise", "check", "neighbours"}).out,
             ContainsSubstring("FAIL: over budget") && ContainsSubstring("sectors/request"));
  write_file(home / "my work/01_saxpy/neighbours.cu",
             "__global__ void saxpy(int, float, const float*, float* y) { y[-1] = 0; }");
  CHECK_THAT(warpbook({"exercise", "check", "neighbours"}).out,
             ContainsSubstring("sanitizer finding") && !ContainsSubstring("counters"));
}

TEST_CASE_METHOD(Learner, "a percentage may have its sign") {
  write_file(home / "my work/03_latency_hiding/enough_warps.txt",
             "percent busy = 25%\nwarps with one load = %");
  CHECK_THAT(warpbook({"exercise", "check", "enough_warps"}).out,
             !ContainsSubstring("percent busy") && ContainsSubstring("% is not a plain number"));
}

TEST_CASE_METHOD(Learner, "predictions are read however they are typed, but only once each") {
  write_file(
      prediction,
      "\xEF\xBB\xBFSpare_Threads=24 # spare\r\nblock =\t3\r\nthread = 232.0\r\noffset = 4,000");
  CHECK(warpbook({"exercise", "check", "spare_thr"}).status == 0);
  CHECK_THAT(warpbook({"exercise", "list", "01"}).out, ContainsSubstring("solved  spare_threads"));

  write_file(prediction, "spare threads = 2,4\nblock = 3\nblock = 4\nthread = nan\noffset = 1");
  CHECK_THAT(warpbook({"exercise", "check", "spare_thr"}).out,
             ContainsSubstring("2,4 is not a plain number") &&
                 ContainsSubstring("more than once") && ContainsSubstring("thread: nan") &&
                 ContainsSubstring("offset: 1 is not right") && !ContainsSubstring("4000"));
}

TEST_CASE_METHOD(Learner, "hints come one at a time, and the solution leaves the copy alone") {
  CHECK_THAT(warpbook({"exercise", "hint"}).out,
             ContainsSubstring("Hint 1 of 3") && !ContainsSubstring("Hint 2"));
  CHECK_THAT(warpbook({"exercise", "hint"}).out,
             ContainsSubstring("Hint 2 of 3") && !ContainsSubstring("Hint 3"));
  write_file(prediction, "mine");
  CHECK_THAT(warpbook({"exercise", "solution", "spare_threads"}).out,
             ContainsSubstring("thread = 232") && ContainsSubstring("Four blocks"));
  CHECK(read_file(prediction) == "mine");
}

TEST_CASE_METHOD(Learner, "every reset keeps its own backup") {
  for (const char* work : {"first try", "second try"}) {
    write_file(prediction, work);
    CHECK(warpbook({"exercise", "reset", "spare_threads"}).status == 0);
  }
  CHECK(read_file(prediction) == shipped("spare_threads/skeleton.txt"));
  CHECK(read_file(home / "my work/backups/spare_threads.1.txt") == "first try");
  CHECK(read_file(home / "my work/backups/spare_threads.2.txt") == "second try");
}

TEST_CASE_METHOD(Learner, "progress survives editors and damage, and a newer one is left alone") {
  write_file(progress, "\xEF\xBB\xBFversion 1\r\n\r\n First_Kernel\tsolved\r\nfuture_one open 2");
  const Outcome edited = warpbook({"exercise", "hint"});
  CHECK(edited.err.empty());
  CHECK_THAT(edited.out, ContainsSubstring("for spare_threads"));
  CHECK_THAT(read_file(progress), ContainsSubstring("future_one open 2"));

  const std::string damaged = "version 1\nany_grid solved 1\nfirst_ke" + std::string(9, '\0');
  write_file(progress, damaged);
  const Outcome mended = warpbook({"exercise", "list", "01"});
  CHECK_THAT(mended.out, ContainsSubstring("solved  any_grid"));
  CHECK_THAT(mended.err, ContainsSubstring("check --all"));
  CHECK(read_file(home / "my work/backups/progress.1.txt") == damaged);

  write_file(prediction, right_prediction);
  CHECK(warpbook({"exercise", "check", "--all"}).status == 0);
  CHECK_THAT(read_file(progress), ContainsSubstring("spare_threads solved"));

  write_file(progress, "version 2\nanything");
  CHECK(warpbook({"exercise", "hint"}).status == 2);
  CHECK(read_file(progress) == "version 2\nanything");
}

TEST_CASE_METHOD(Learner, "watching checks again after a save, and then moves on") {
  write_file(home / "answer", right_prediction);
  const std::string session = R"(
    await() { for _ in $(seq 1200); do grep -qs "$1" log && return; sleep 0.05; done; }
    { await FAIL; echo hint; await Hint; mv answer "$1"; await PASS; echo; echo q; } |
      "$0" exercise spare_threads >log)";
  CHECK(run({"sh", "-c", session, built_program("warpbook-exercises"), prediction}, surroundings())
            .status == 0);
  CHECK_THAT(read_file(home / "log"),
             ContainsSubstring("not answered yet") && ContainsSubstring("Hint 1 of 2") &&
                 ContainsSubstring("PASS") && ContainsSubstring("== 01_saxpy/dropped_tail"));
}

TEST_CASE_METHOD(Learner, "bad usage has status 2, and names its cause") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"exercise", "check", "no_such"}, "no_such"},
      {{"exercise", "check", "r"}, "could be any of"},
      {{"exercise", "chekc", "first"}, "chekc"},
      {{"exercise", "--seed", "-1"}, "--seed"},
      {{"exercise", "--colour"}, "--colour"},
      {{"grade"}, "a folder for each student"},
      {{"grade", "nobody"}, "nobody"},
      {{"grade", ".", "--jobs", "0"}, "--jobs"},
      {{"grade", ".", "--output", "nowhere/marks.csv"}, "nowhere"}};
  for (const auto& [words, cause] : cases) {
    const Outcome outcome = warpbook(words);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring(cause));
  }
}

TEST_CASE_METHOD(Learner, "a submission that misbehaves fails alone") {
  const auto launcher = [](const std::string& body) {
    return "#include <unistd.h>\nvoid launch_saxpy(int, float, const float*, float*) {" + body +
           "}";
  };
  const std::vector<std::pair<std::string, std::string>> answers{
      {launcher("for (volatile int i = 0; i == 0;) {}"), "out of time"},
      {launcher("puts(\"PASS\"); exit(0);"), "ended early"},
      {launcher("_exit(0);"), "ended early"},
      {launcher("abort();"), "sanitizer finding"},
      {launcher("for (;;) printf(\"%9999s\\xFF\\\"\", \"PASS\");"), "too much output"},
      {launcher("for (int i = 0; i < 300; ++i) memset(malloc(1 << 20), 1, 1 << 20); pause();"),
       "out of memory"},
      {launcher("") + "int main() { return 0; }", "does not compile"},
      {shipped("dropped_tail/solution.cu"), "passed"}};
  std::vector<std::string> words{"grade",    "--only",         "dropped_tail",      "--json",
                                 "--jobs=2", "--time-limit=1", "--memory-limit=128"};
  for (std::size_t i = 0; i < answers.size(); ++i) {
    words.push_back("student " + std::to_string(i));
    write_file(home / words.back() / "dropped_tail.cu", answers[i].first);
  }
  const Outcome outcome = warpbook(words);
  REQUIRE(outcome.status == 0);
  const nlohmann::json students = nlohmann::json::parse(outcome.out).at("students");
  for (std::size_t i = 0; i < answers.size(); ++i) {
    CHECK(students.at(i).at("results").at(0).at("result").get<std::string>() == answers[i].second);
  }
}

TEST_CASE_METHOD(Learner,
                 "the CSV keeps names as text, and finds answers where students put them") {
  write_file(home / "O\"Neil, Zoë/hand in/01_saxpy/Spare_Threads.TXT", right_prediction);
  write_file(home / "=1+1/backups/spare_threads.txt", right_prediction);
  write_file(home / "-twice/a/spare_threads.txt", right_prediction);
  write_file(home / "-twice/b/spare_threads.txt", right_prediction);
  fs::create_symlink(home / "-twice/a/spare_threads.txt", home / "=1+1/spare_threads.txt");
  CHECK(warpbook({"grade", "O\"Neil, Zoë/", "=1+1", "-twice", "--only", "spare_threads,any_grid",
                  "--output", "marks.csv"})
            .status == 0);
  CHECK(read_file(home / "marks.csv") ==
        "student,passed,total,spare_threads,any_grid\n"
        "\"O\"\"Neil, Zoë\",1,2,passed,missing\n"
        "\"'=1+1\",0,2,missing,missing\n"
        "\"'-twice\",0,2,two files,missing\n");
  CHECK_THAT(warpbook({"grade", ".", "--only", "1"}).err, ContainsSubstring("give ./*"));
}

TEST_CASE_METHOD(Learner, "prove fails an exercise whose check lets a wrong answer through") {
  const fs::path folder = home / "book/exercises/01_demo/guess";
  fs::create_directories(home / "book/chapters");
  fs::create_directories(folder);
  for (const char* part : {"common", "sim", "exercises/harness"}) {
    fs::create_directory_symlink(checkout_root() / part, home / "book" / part);
  }
  write_file(folder / "../order.txt", "guess predict\n");
  write_file(folder / "README.md", "# Guess\n");
  write_file(folder / "hints.md", "## Hint 1\na\n## Hint 2\nb\n## Solution\nc\n");
  write_file(folder / "times.csv", "# measured\ncard,winner\nH200, implicit_gemm\n");
  write_file(folder / "check.cu", R"(#include "exercises/harness/check.hpp"
    void warpbook::exercise::check() { predicted("winner", read_table("times.csv")[0][1]); })");
  write_file(folder / "skeleton.txt", "winner = ?\n");
  write_file(folder / "solution.txt", "winner = Implicit GEMM\n");
  write_file(folder / "wrong.txt", "# other\n- Implicit\n+ Plain\n# same\n- GEMM\n+ gemm\n");
  const Outcome outcome = run({built_program("warpbook-exercises"), "exercise", "prove"},
                              {.variables = {{"WARPBOOK_ROOT", home / "book"}}});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, ContainsSubstring("ok   the solution") &&
                              ContainsSubstring("ok   other") && ContainsSubstring("BAD  same"));
}

}  // namespace
}  // namespace warpbook::test
