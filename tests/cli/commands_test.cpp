// list, run, doctor and the names that sanitize takes, through the built program.
#include <filesystem>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

Outcome warpbook(std::vector<std::string> words, Surroundings surroundings = {}) {
  words.insert(words.begin(), built_program("warpbook"));
  surroundings.variables["WARPBOOK_SCRIPT"] = "";
  return run(words, surroundings);
}

/// A copy of the program, moved into a small book whose programs are shell scripts.
class ToyBook {
 public:
  ToyBook() {
    write_file(root_ / "chapters/03_fruit/README.md", "# 03 Fruit {of} kinds\r\n\r\nText.\r\n");
    add("03_fruit", "apple", R"(printf '[%s]' "$@"; exit "${APPLE:-0}")");
    add("03_fruit", "pear", R"(echo pear ran; exit "${PEAR:-0}")");
    add("10_nut", "nut", "echo nut ran");
    add("10_nut", "walnut", "kill -SEGV $$");
    add("10_nut/bugs", "rotten", "echo rotten ran");
    fs::copy_file(built_program("warpbook"), bin() / "warpbook");
    fs::create_directory_symlink(built_program("../lib"), bin() / "../lib");
  }

  fs::path fruit() const { return root_ / "chapters/03_fruit"; }
  fs::path bin() const { return root_ / "build/any/bin"; }

  Outcome operator()(std::vector<std::string> words, Surroundings surroundings = {}) const {
    words.insert(words.begin(), bin() / "warpbook");
    surroundings.variables["WARPBOOK_ROOT"] = surroundings.variables["WARPBOOK_SCRIPT"] = "";
    return run(words, surroundings);
  }

 private:
  void add(const std::string& chapter, const std::string& name, const std::string& script) {
    write_file(root_ / "chapters" / chapter / (name + ".cu"), "// About " + name + ".\n// More.\n");
    write_script(bin() / name, script);
  }

  TemporaryFolder root_;
};

TEST_CASE("bad usage has status 2, and help has 0") {
  CHECK(warpbook({}).status == 2);
  CHECK(warpbook({"run"}).status == 2);
  CHECK(warpbook({"list", "--colour"}).status == 2);
  const Outcome unknown = warpbook({"lsit"});
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, ContainsSubstring("lsit"));
  CHECK(warpbook({"--help"}).status == 0);
  CHECK(warpbook({"list"}, {.variables = {{"WARPBOOK_ROOT", "/nowhere"}}}).status == 2);
}

TEST_CASE("every command that the script offers is one that the program has") {
  for (const fs::path& file : fs::directory_iterator(checkout_root() / "cli/commands")) {
    if (file.extension() != ".hpp") continue;
    const std::string name = file.stem();
    CHECK_THAT(read_file(file), Catch::Matchers::StartsWith("// warpbook " + name + ": "));
    const Outcome help = warpbook({name, "--help"});
    // These two belong to the CPU back end. Until that is built, they say how to build it.
    const bool may_be_unbuilt = on_gpu && (name == "exercise" || name == "grade");
    CHECK_THAT(may_be_unbuilt ? help.out + help.err : help.out,
               ContainsSubstring("warpbook " + name));
  }
}

TEST_CASE("list shows the book that the program has been moved into") {
  const Outcome outcome = ToyBook()({"list"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Matchers::StartsWith("03 Fruit {of} kinds  (chapters/03_fruit)\n"
                                                      "   apple   About apple.\n"
                                                      "   pear    About pear.\n"
                                                      "10 nut  (chapters/10_nut)\n"));
}

TEST_CASE("run finds programs and chapters by name") {
  const ToyBook book;
  for (const char* name : {"03", "3", "fruit", "03_fruit", "chapters/03_fruit/"}) {
    const Outcome outcome = book({"run", name, "x"});
    CHECK(outcome.status == 0);
    CHECK(outcome.out == "== apple: About apple.\n[x]== pear: About pear.\npear ran\n");
  }
  CHECK(book({"run", "nut"}).out == "nut ran\n");  // the program, not the chapter

  for (const char* name : {"aplpe", "Apple", "app"}) {
    const Outcome outcome = book({"run", name});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring("Did you mean apple?"));
  }
  for (const char* name : {"", "1", "0", "turnips", "../bin/apple"}) {
    const Outcome outcome = book({"run", name});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, !ContainsSubstring("Did you mean"));
  }

  fs::remove(book.bin() / "pear");
  CHECK_THAT(book({"run", "fruit"}).err, ContainsSubstring("pear is not built"));
}

TEST_CASE("a chapter's programs come in the order of its lesson") {
  const ToyBook book;
  write_file(book.fruit() / "README.md", "Not crab_apple.cu, but `pear.cu` and then apple.cu.");
  CHECK_THAT(book({"run", "03"}).out, Catch::Matchers::StartsWith("== pear"));
  const std::string list = book({"list"}).out;
  CHECK(list.find("pear") < list.find("apple"));
}

TEST_CASE("a chapter's source runs as its target") {
  const ToyBook book;
  CHECK(book({"run", book.fruit() / "pear.cu"}).out == "pear ran\n");
  CHECK(book({"run", "apple.cu", "x"}, {.folder = book.fruit()}).out == "[x]");
}

TEST_CASE("a bug lab is listed and runs by name, but not with its chapter") {
  const ToyBook book;
  CHECK_THAT(book({"list"}).out, ContainsSubstring("  bug labs:\n   rotten  About rotten.\n"));
  CHECK(book({"run", "rotten"}).out == "rotten ran\n");
  CHECK(book({"run", book.fruit() / "../10_nut/bugs/rotten.cu"}).out == "rotten ran\n");
  CHECK_THAT(book({"run", "roten"}).err, ContainsSubstring("Did you mean rotten?"));
  CHECK_THAT(book({"run", "10"}).out, ContainsSubstring("nut ran") && !ContainsSubstring("rotten"));
}

#ifdef WARPBOOK_SIM
TEST_CASE("sanitize passes only what the checker saw to its end") {
  const ToyBook book;
  CHECK_THAT(book({"sanitize", "apple"}).err, ContainsSubstring("apple_checked is not built"));

  const std::string no_findings = R"(echo 0 >"$WARPBOOK_FINDINGS_FILE"; )";
  write_script(book.bin() / "checked/apple", no_findings + "exit $1");
  CHECK(book({"sanitize", "apple", "0"}).status == 0);
  CHECK(book({"sanitize", "apple", "77"}).status == 77);
  const Outcome wrong = book({"sanitize", "apple", "5"});
  CHECK(wrong.status == 1);
  CHECK_THAT(wrong.err, ContainsSubstring("no findings, but the program itself failed"));

  for (const char* ending : {"exit 0", "kill -KILL $$"}) {
    write_script(book.bin() / "checked/pear", ending);
    const Outcome outcome = book({"sanitize", "fruit", "0"});
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err,
               ContainsSubstring("NOT CHECKED") && ContainsSubstring("did not pass: pear\n"));
  }
}
#endif

TEST_CASE("run passes arguments in and the status out") {
  const ToyBook book;
  CHECK(book({"run", "apple", "--help", "--", "", "a b", "$HOME", "*", "list"}).out ==
        "[--help][--][][a b][$HOME][*][list]");

  const auto status_of_chapter = [&](const char* apple, const char* pear) {
    const Outcome outcome = book({"run", "3"}, {.variables = {{"APPLE", apple}, {"PEAR", pear}}});
    CHECK_THAT(outcome.out, ContainsSubstring("pear ran"));
    return outcome.status;
  };
  CHECK(status_of_chapter("42", "0") == 42);
  CHECK(status_of_chapter("1", "77") == 1);
  CHECK(status_of_chapter("77", "1") == 1);
  CHECK(status_of_chapter("77", "0") == 77);

  const Outcome crash = book({"run", "walnut"});
  CHECK(crash.status == 139);
  CHECK_THAT(crash.err, ContainsSubstring("walnut ended with: Segmentation fault"));
}

TEST_CASE("run runs a real chapter") {
  const Outcome outcome = warpbook({"run", "01", "--n", "777"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("== grid_stride") && ContainsSubstring("777 elements"));
}

TEST_CASE("run compiles the user's own file, with kernels in a header beside it") {
  const TemporaryFolder folder;
  write_file(folder / "my work/sum.cuh", R"(
    __global__ void sum(int* total) {
      __shared__ int numbers[8];
      numbers[threadIdx.x] = threadIdx.x;
      __syncthreads();
      atomicAdd(total, numbers[7 - threadIdx.x]);
    })");
  write_file(folder / "my work/my sum.cu", R"(
    #include <cstdio>
    #include "common/check.hpp"
    #include "sum.cuh"
    int main(int, char** argv) {
      int* total;
      CUDA_CHECK(cudaMallocManaged(&total, sizeof(int)));
      *total = 0;
      sum<<<2, 8>>>(total);
      CUDA_CHECK(cudaDeviceSynchronize());
      std::printf("%s %d", argv[1], *total);
      return 5;
    })");
  fs::create_directory(folder / "tmp");
  const Surroundings there{.folder = folder.path(), .variables = {{"TMPDIR", folder / "tmp"}}};

  const Outcome outcome = warpbook({"run", "my work/my sum.cu", "total:"}, there);
  INFO(outcome.err);
  CHECK(outcome.out == "total: 56");
  CHECK(outcome.status == 5);
  CHECK_THAT(outcome.err, ContainsSubstring(std::string("back end: ") + backend_name));

  write_file(folder / "wrong.cu", "int main() {\n\n  return undeclared;\n}\n");
  const Outcome wrong = warpbook({"run", "wrong.cu"}, there);
  CHECK(wrong.status == 2);
  CHECK_THAT(wrong.err, Catch::Matchers::Matches(R"([^]*wrong\.cu[:(]3[^]*did not compile\n)"));

  CHECK_THAT(warpbook({"run", "absent.cu"}, there).err, ContainsSubstring("no file 'absent.cu'"));
  CHECK(fs::is_empty(folder / "tmp"));
}

TEST_CASE("doctor tries a kernel, and says how to mend the rest") {
  const TemporaryFolder tools;
  const Surroundings only_these{.variables = {{"PATH", tools.path()}}};
  const Outcome bare = warpbook({"doctor"}, only_these);
  CHECK(bare.status == 0);
  CHECK_THAT(bare.out, ContainsSubstring("run correctly on " + describe_backend()) &&
                           ContainsSubstring("not found. With an NVIDIA GPU, install its driver"));

  write_script(tools / "nvcc", "echo 'Cuda compilation tools, release 13.0, V13.0.88'");
  write_script(tools / "nvidia-smi", R"(case "$1" in
    *driver_version) echo 470.57 ;;
    *name*) echo 'Tesla T4, 7.5, 15360 MiB' ;;
    *) echo '| NVIDIA-SMI 470.57   Driver Version: 470.57   CUDA Version: 11.4   |' ;; esac)");
  CHECK_THAT(warpbook({"doctor"}, only_these).out,
             ContainsSubstring("Tesla T4") && ContainsSubstring("it runs CUDA 11 at most"));
}

}  // namespace
}  // namespace warpbook::test
