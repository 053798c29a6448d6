#include "cli/hand_over.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "cli/build_facts.hpp"
#include "cli/paths.hpp"
#include "cli/process.hpp"
#include "common/backend.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {
namespace {

std::string wanted_backend() {
  const char* const named = std::getenv("WARPBOOK_BACKEND");
  std::string wanted = named && *named ? named : backend_name;
  if (wanted == "cpu" || wanted == "cuda") return wanted;
  throw BadInput("WARPBOOK_BACKEND is '" + wanted + "'; it must be cpu or cuda");
}

/// What the ./warpbook script does in a checkout.
void let_the_gpu_judge_too() {
  const std::string nvcc = tool(build_facts::nvcc, "nvcc");
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || !output_of({nvcc, "--version"})) return;
  setenv("WARPBOOK_BACKEND", wanted_backend().c_str(), /*replace=*/1);
  setenv("CUDACXX", nvcc.c_str(), /*replace=*/0);
}

/// Only the CPU back end has the checker, and so only it has this program.
[[noreturn]] void to_exercises(const std::string& command, char** argv) {
  const std::string program = "warpbook-exercises";
  execv((prefix() / "bin" / program).c_str(), argv);
  if (!is_installed()) {
    execv((prefix().parent_path() / "cpu/bin" / program).c_str(), argv);
    throw BadInput("the exercises are not built. Run ./warpbook " + command);
  }
  if (on_gpu) let_the_gpu_judge_too();
  execvp(program.c_str(), argv);
  throw BadInput("`" + command + "` needs the CPU back end's checker, and there is no " + program +
                 " on PATH. Install that back end too, and add its bin folder to PATH");
}

/// Each installation has a link to its program that is named after its back end.
[[noreturn]] void to_other_backend(const std::string& backend, char** argv) {
  const std::string program = "warpbook-" + backend;
  execvp(program.c_str(), argv);
  throw NeedsOtherHardware("WARPBOOK_BACKEND is " + backend + ", but this installation is for " +
                           backend_name + ", and there is no " + program + " on PATH");
}

}  // namespace

void hand_over_if_needed(const std::string& command, char** argv) {
  if (command == "test" || command == "build") {
    throw BadInput("`" + command + "` needs a checkout. There, run ./warpbook " + command);
  }
  if (command == "exercise" || command == "grade") to_exercises(command, argv);
  if (is_installed() && wanted_backend() != backend_name) to_other_backend(wanted_backend(), argv);
}

}  // namespace warpbook::cli
