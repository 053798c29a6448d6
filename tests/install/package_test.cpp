// The project in consumer/, against the installation and against the sources.
#include <filesystem>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "tests/install/installation.hpp"
#include "tests/support/catch.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

class Consumer {
 public:
  Consumer() { fs::copy(checkout_root() / "tests/install/consumer", folder_.path()); }

  fs::path build() const { return folder_ / "build"; }

  void configure(std::vector<std::string> words) const {
    words.insert(words.begin(),
                 {CMAKE_PROGRAM, "-S", folder_.path(), "-B", build(), "-G", CMAKE_GENERATOR,
                  std::string("-DCMAKE_CXX_COMPILER=") + CXX_COMPILER});
    if (on_gpu)
      words.push_back("-DCUDAToolkit_ROOT=" + fs::path(TOOLKIT_PROGRAMS).parent_path().string());
    output_on_success(words, {.variables = {{"CXXFLAGS", ""}, {"CMAKE_BUILD_TYPE", ""}}});
  }

 private:
  TemporaryFolder folder_;
};

TEST_CASE_METHOD(Consumer, "find_package gives both libraries, and compiles a .cu file") {
  configure({"-DCMAKE_PREFIX_PATH=" + installation().string()});
  output_on_success({CMAKE_PROGRAM, "--build", build()});
  CHECK(output_on_success({build() / "convolve"}) == "12 16 24 28 ");
  CHECK(output_on_success({build() / "network"}) == "4 0 2 0 ");
  check_stands_alone(installation() / "lib/cmake", ".cmake");
}

TEST_CASE_METHOD(Consumer, "FetchContent takes the kernels alone, under the parent's settings") {
  std::vector<std::string> options{"-DWARPBOOK_URL=unused",
                                   "-DFETCHCONTENT_SOURCE_DIR_WARPBOOK=" + checkout_root().string(),
                                   std::string("-DWARPBOOK_BACKEND=") + backend_name,
                                   "-DWARPBOOK_KERNELS_ONLY=ON",
                                   "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
                                   "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"};
  if (on_gpu) options.push_back(std::string("-DCMAKE_CUDA_COMPILER=") + TOOLKIT_PROGRAMS + "/nvcc");
  configure(options);

  const std::string cache = read_file(build() / "CMakeCache.txt");
  for (const char* unwanted :
       {"fmt_DIR", "CLI11", "nlohmann", "PNG_", "JPEG_", "ZLIB_", "Catch2"}) {
    CHECK_THAT(cache, !ContainsSubstring(unwanted));
  }
  const std::string commands = read_file(build() / "compile_commands.json");
  const std::size_t name = commands.find("kernels/conv/conv.cpp\"");
  REQUIRE(name != std::string::npos);
  const std::size_t line = commands.rfind('\n', name);
  CHECK_THAT(commands.substr(line, name - line),
             ContainsSubstring("-fPIC") && !ContainsSubstring(" -O"));
  CHECK(commands.find("chapters/") == std::string::npos);
}

}  // namespace
}  // namespace warpbook::test
