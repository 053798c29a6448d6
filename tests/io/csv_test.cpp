// Tables that would cost far more than their size. tests/bench/tables_test.cpp has ordinary ones.
#include "common/io/csv.hpp"

#include <ctime>
#include <string>
#include <vector>

#include "common/io/layer_table.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::vector<CsvRow> read(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder / "table.csv", text);
  return read_csv(folder / "table.csv", {"a"});
}

std::string repeated(const std::string& part, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += part;
  return text;
}

TEST_CASE("a table's header and its number of cells have limits") {
  const std::string longest = "a," + std::string(4094, 'x');
  CHECK(read(longest + "\n1").size() == 1);
  CHECK_THROWS_WITH(read(longest + "x\n1"), ContainsSubstring("limit of 4096 bytes"));

  const std::string wide = "a" + repeated(",x", 1023) + "\n";
  CHECK(read(wide + repeated("# remark\n\n", 1025) + "1").size() == 1);
  CHECK_THROWS_WITH(read(wide + repeated("1\n", 1025)),
                    ContainsSubstring("1025 rows of 1024 columns are past the limit"));
}

TEST_CASE("a million marks or no-break spaces are skipped in one pass") {
  const std::string skipped = GENERATE("\uFEFF", "\u00A0", "\u202F");
  const std::string text = repeated(skipped, 1'000'000) + "a\n1";
  const std::clock_t start = std::clock();
  CHECK(read(text).at(0).text("a") == "1");
  CHECK(std::clock() - start < 2 * CLOCKS_PER_SEC);
}

TEST_CASE("a refusal quotes only the start of a long cell") {
  const std::string cell(1000, 'x');
  const auto is_cut = ContainsSubstring("xxx...");
  const CsvRow row = read("a\n" + cell).at(0);
  CHECK_THROWS_WITH(row.integer("a", 0), is_cut);
  CHECK_THROWS_WITH(row.positive_number("a"), is_cut);

  const TemporaryFolder folder;
  write_file(folder / "net.csv", "name,n,c,h,w,k,r,s\n" + cell + ",1,1,1,1,1,3,3");
  CHECK_THROWS_WITH(read_layer_table(folder / "net.csv"), is_cut);
}

}  // namespace
}  // namespace warpbook::test
