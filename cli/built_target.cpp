#include "cli/built_target.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "cli/paths.hpp"
#include "cli/process.hpp"
#include "common/errors.hpp"

namespace warpbook::cli {

void make_sure_built(const std::vector<Target>& targets) {
  if (const char* script = std::getenv("WARPBOOK_SCRIPT")) {
    Command command{script, "build"};
    for (const Target& target : targets) command.push_back(target.name);
    if (execute(command) != 0) throw std::runtime_error("nothing was run, as the build failed");
  }
  for (const Target& target : targets) {
    if (std::filesystem::exists(target.file)) continue;
    throw BadInput(fmt::format("{0} is not built. Build it: cmake --build '{1}' --target {0}",
                               target.name, prefix().string()));
  }
}

}  // namespace warpbook::cli
