#include "cli/bench/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "common/errors.hpp"

namespace warpbook::bench {
namespace {

using Patterns = std::vector<std::string>;

bool fits(const std::string& pattern, const Layer& layer) {
  return pattern == layer.name || fnmatch(pattern.c_str(), layer.name.c_str(), 0) == 0;
}

bool any_fits(const Patterns& patterns, const Layer& layer) {
  return std::ranges::any_of(patterns, [&](const std::string& one) { return fits(one, layer); });
}

void require_each_to_fit(const char* flag, const Patterns& patterns,
                         const std::vector<Layer>& table) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(table, [&](const Layer& layer) { return fits(pattern, layer); })) {
      throw BadInput(fmt::format("{} '{}' fits the name of no row in the table", flag, pattern));
    }
  }
}

}  // namespace

std::vector<Layer> Selection::of(std::vector<Layer> table) const {
  require_each_to_fit("--only", only, table);
  require_each_to_fit("--skip", skip, table);
  std::erase_if(table, [&](const Layer& layer) {
    return any_fits(skip, layer) || !(only.empty() || any_fits(only, layer));
  });
  return table;
}

std::string describe(const Selection& selection) {
  std::string text;
  const auto add = [&](const char* word, const Patterns& patterns) {
    if (patterns.empty()) return;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", word, fmt::join(patterns, " and "));
  };
  add("only", selection.only);
  add("without", selection.skip);
  return text;
}

}  // namespace warpbook::bench
