// The installed command, far from any checkout.
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "common/backend.hpp"
#include "tests/install/installation.hpp"
#include "tests/support/catch.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

/// Somebody in an empty folder.
class Learner {
 public:
  Outcome warpbook(std::vector<std::string> words, const fs::path& inside = "") const {
    return installed(std::move(words), {.folder = home / inside});
  }

  /// Both streams. The case ends unless the status is that one.
  std::string expect(int status, std::vector<std::string> words,
                     const fs::path& inside = "") const {
    const Outcome outcome = warpbook(std::move(words), inside);
    INFO(outcome.out + outcome.err);
    REQUIRE(outcome.status == status);
    return outcome.out + outcome.err;
  }

  TemporaryFolder home;
};

TEST_CASE_METHOD(Learner, "the command has its data") {
  CHECK_THAT(expect(0, {"tour"}), !ContainsSubstring("./warpbook"));
  CHECK(fs::exists(home / "tour.png"));
  CHECK_THAT(expect(0, {"traffic", "vgg16"}), ContainsSubstring("of 13 layers"));
  CHECK_THAT(expect(0, {"list"}), ContainsSubstring("grid_stride"));
  CHECK_THAT(expect(0, {"doctor"}), ContainsSubstring(installation() / "include/warpbook"));
  CHECK_THAT(expect(0, {"help"}), ContainsSubstring("init"));
  CHECK_THAT(expect(2, {"test", "--full"}), ContainsSubstring("needs a checkout"));
  CHECK_THAT(expect(2, {"build"}), ContainsSubstring("needs a checkout"));
}

TEST_CASE_METHOD(Learner, "without its data, it does not turn to the sources") {
  fs::create_directories(home / "a/b/bin");
  fs::copy_file(installation() / "bin/warpbook", home / "a/b/bin/warpbook");
  fs::create_directory_symlink(installation() / "lib", home / "a/b/lib");
  const Outcome outcome =
      run({home / "a/b/bin/warpbook", "list"}, {.variables = {{"WARPBOOK_ROOT", ""}}});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring("Install warpbook again"));
}

TEST_CASE_METHOD(Learner, "the other back end is another installation's") {
  const std::string other = on_gpu ? "cpu" : "cuda";
  const Surroundings asking{.variables = {{"WARPBOOK_BACKEND", other}, {"PATH", home.path()}}};
  CHECK(installed({"list"}, asking).status == 77);
  write_script(home / ("warpbook-" + other), "echo other \"$@\"");
  CHECK(installed({"list"}, asking).out == "other list\n");
  CHECK(installed({"list"}, {.variables = {{"WARPBOOK_BACKEND", "gpu"}}}).status == 2);
  CHECK(fs::equivalent(installation() / "bin/warpbook",
                       installation() / "bin" / (std::string("warpbook-") + backend_name)));
}

TEST_CASE_METHOD(Learner, "init adds only what is missing, and the copies are the ones that run") {
  write_file(home / "a file", "");
  CHECK_THAT(expect(2, {"init", "a file"}), ContainsSubstring("cannot make the folder 'a file'"));

  expect(0, {"init", "my book"});
  const fs::path chapter = home / "my book/chapters/01_saxpy";
  fs::remove(chapter / "README.md");
  write_file(chapter / "grid_stride.cu",
             "#include <cstdio>\n#include \"word.hpp\"\nint main() { std::puts(word); }\n");
  write_file(chapter / "word.hpp", "const char* word = \"mine\";\n");
  CHECK_THAT(expect(0, {"init", "my book"}), ContainsSubstring("added 1 of"));
  CHECK(fs::exists(chapter / "README.md"));

  CHECK_THAT(expect(0, {"run", "01"}, "my book"),
             ContainsSubstring("saxpy: PASS") && ContainsSubstring("mine\n"));
  CHECK_THAT(expect(0, {"run", "01"}, "my book/docs"),
             ContainsSubstring("mine\n") && !ContainsSubstring("compiling"));
  write_file(chapter / "word.hpp", "const char* word = \"edited\";\n");
  CHECK_THAT(expect(0, {"run", "grid_stride"}, "my book"), ContainsSubstring("edited\n"));
  check_stands_alone(installed_cache(), ".inputs");
}

TEST_CASE_METHOD(Learner, "scripts stay executable, and pages do not become so") {
  const auto is_executable = [](const fs::path& file) {
    return (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
  };
  expect(0, {"init", "."});
  for (const fs::path& book : {installation() / "share/warpbook", home.path()}) {
    CHECK(is_executable(book / "scripts/plot_bench.py"));
    CHECK(fs::exists(book / "CONTRIBUTING.md"));
    CHECK(!is_executable(book / "CONTRIBUTING.md"));
  }
}

TEST_CASE_METHOD(Learner, "two programs of one name are told apart by their paths") {
  expect(0, {"init", "."});
  const std::string first = "chapters/01_saxpy/saxpy.cu";
  const std::string second = "chapters/02_memory/saxpy.cu";
  write_file(home / first, "int main() { return 11; }\n");
  write_file(home / second, "int main() { return 12; }\n");
  CHECK_THAT(expect(2, {"run", "saxpy"}), ContainsSubstring(first) && ContainsSubstring(second));
  expect(11, {"run", first});
  expect(12, {"run", second});
}

TEST_CASE_METHOD(Learner, "a program of one's own links the framework") {
  fs::copy(checkout_root() / "tests/install/consumer", home.path());
  // On the CPU back end, only `sanitize` links the checked library; `run 01` links the plain one.
  CHECK_THAT(expect(0, {on_gpu ? "run" : "sanitize", "network.cu", "saved.safetensors"}),
             ContainsSubstring("2 0 0 4 "));
  CHECK(fs::exists(home / "saved.safetensors"));
}

TEST_CASE_METHOD(Learner, "sanitize finds a lab's bug") {
  const std::string report = expect(1, {"sanitize", "no_guard"});
  CHECK_THAT(report, ContainsSubstring("no_guard.cu:17"));
  if (!on_gpu) CHECK_THAT(report, !ContainsSubstring("buffer.hpp"));  // but the line that used it
}

TEST_CASE_METHOD(Learner, "the CPU back end judges the exercises") {
  if (on_gpu) {
    const Surroundings alone{.variables = {{"PATH", home.path()}}};
    CHECK_THAT(installed({"exercise", "list"}, alone).err, ContainsSubstring("CPU back end"));
    write_script(home / "warpbook-exercises", "echo \"$WARPBOOK_BACKEND $*\"");
    CHECK(installed({"exercise", "list"}, alone).out == "cuda exercise list\n");
    return;
  }
  CHECK_THAT(expect(1, {"exercise", "check", "first_kernel"}), ContainsSubstring("wrong answer"));
  write_file(home / "my_exercises/01_saxpy/first_kernel.cu",
             read_file(checkout_root() / "exercises/01_saxpy/first_kernel/solution.cu"));
  CHECK_THAT(expect(0, {"exercise", "check", "first_kernel"}, "my_exercises/01_saxpy"),
             ContainsSubstring("PASS"));
  CHECK_THAT(expect(0, {"grade", "my_exercises", "--only", "first_kernel"}),
             ContainsSubstring("1,1,passed"));
  check_stands_alone(installed_cache(), ".inputs");
}

}  // namespace
}  // namespace warpbook::test
