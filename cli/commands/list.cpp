#include "cli/commands/list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "cli/catalog.hpp"
#include "cli/paths.hpp"

namespace warpbook::cli {

ExitStatus list() {
  const std::vector<Chapter> chapters = read_chapters(book_root());
  std::size_t width = 0;
  for (const Chapter& chapter : chapters) {
    for (const Program& program : chapter.programs) width = std::max(width, program.name.size());
    for (const Program& lab : chapter.labs) width = std::max(width, lab.name.size());
  }
  for (const Chapter& chapter : chapters) {
    fmt::print("{} {}  (chapters/{}_{})\n", chapter.number, chapter.title, chapter.number,
               chapter.topic);
    for (const Program& program : chapter.programs) {
      fmt::print("   {:{}}  {}\n", program.name, width, program.summary);
    }
    if (!chapter.labs.empty()) fmt::print("  bug labs:\n");
    for (const Program& lab : chapter.labs) {
      fmt::print("   {:{}}  {}\n", lab.name, width, lab.summary);
    }
  }
  fmt::print("\nRun a program or a whole chapter: warpbook run NAME\n");
  fmt::print("Find the bug in a lab: warpbook sanitize NAME\n");
  return ExitStatus::success;
}

}  // namespace warpbook::cli
