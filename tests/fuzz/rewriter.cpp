#include "sim/rewrite/rewriter.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "tests/fuzz/harness.hpp"

namespace warpbook::fuzz {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

void check_reader(std::string_view source) {
  std::string output;
  try {
    output = sim::rewrite(source, "a.cu");
  } catch (const std::runtime_error& error) {
    require(has(error.what(), ": error: "), "a refusal has the form of a compiler's");
    return;
  }
  constexpr std::string_view first_line = "#line 1 \"a.cu\"\n";
  if (output.starts_with(first_line)) output.erase(0, first_line.size());
  require(std::ranges::count(output, '\n') == std::ranges::count(source, '\n'),
          "every line keeps its number");
  if (!has(source, "__") && !has(source, "<<")) {
    require(source.ends_with(output), "plain C++ loses only its byte-order mark");
  }
}

}  // namespace warpbook::fuzz
