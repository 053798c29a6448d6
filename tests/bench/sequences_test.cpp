// bench attention and bench lstm: the built program, and what only a peer or a fault reaches.
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/bench/json.hpp"
#include "cli/bench/sequences/contest.hpp"
#include "cli/bench/sequences/rows.hpp"
#include "cli/bench/sequences/verdicts.hpp"
#include "common/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::bench::sequences {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

test::Outcome bench(Words words) {
  words.insert(words.begin(), {test::built_program("warpbook"), "bench"});
  return test::run(words);
}

std::vector<Row> rows_of(const std::string& table) {
  const Settings settings{DataType::fp16, Scale::full};
  return table == "attention" ? attention_rows(settings) : recurrent_rows(settings);
}

TEST_CASE("every row of attention and lstm is right, in fp16 unless told") {
  const std::string table = GENERATE("attention", "lstm");
  const test::Outcome outcome = bench({table, "--no-peer", "--json"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const Json json = Json::parse(outcome.out);
  CHECK(json.at("dtype") == "fp16");
  REQUIRE(json.at("rows").size() == rows_of(table).size());
  for (const Json& row : json["rows"]) {
    CHECK(row.at("us").is_number());
    CHECK(row.at("error").get<double>() > 1e-5);  // so it did compute in that type
    CHECK(row.at("tflops").is_null() == !on_gpu);
    CHECK(row.at("ratio").is_null());
  }
}

TEST_CASE("plain attention needs a workspace, and its fused twin none") {
  const Json rows = Json::parse(bench({"attention", "--only", "small.*", "--json"}).out).at("rows");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at("workspace_bytes") == 0);
  CHECK(rows[1].at("workspace_bytes") > 0);
}

TEST_CASE("bad requests for sequences are refused, with the cause") {
  const auto [words, status, cause] = GENERATE(table<Words, int, std::string>(
      {{{"lstm", "--only", "lsmt"}, 2, "'lsmt' fits the name of no"},
       {{"lstm", "--skip", "*"}, 2, "leaves no row"},
       {{"lstm", "--batch", "2"}, 2, "--batch is not for `bench lstm`"},
       {{"attention", "--layout", "nhwc"}, 2, "--layout is not for `bench attention`"},
       {{"attention", "--peer-times", "absent.csv"}, 2, on_gpu ? "absent.csv" : "CPU back end"},
       {{"attention", "--dtype", "fp32", "--main-loop", "mma"}, 3, "needs fp16 or bf16"}}));
  const test::Outcome outcome = bench(words);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
}

TEST_CASE("a wrong sample, an unwritten element and an exception are faults") {
  const Tensor tensor({2}, DataType::fp32, Layout::nchw);
  Result unwritten, right, wrong, thrown;
  judge(unwritten, {"y", tensor, {1}, {{1}}}, 1e-3);
  tensor.values().upload({1, 2});
  judge(right, {"y", tensor, {1}, {{1}}}, 1e-3);
  judge(wrong, {"y", tensor, {1}, {{2}}}, 1e-3);
  attempt(thrown, [] { throw std::runtime_error("refused"); });
  CHECK(unwritten.fault == "element 0 of y is not finite");
  CHECK(right.is_verified());
  CHECK_THAT(wrong.fault, ContainsSubstring("the sample of y"));
  CHECK(thrown.fault == "refused");
}

TEST_CASE("the fastest peer that is right wins, and a faster wrong one is named") {
  const RowReport row{"lstm",
                      "9",
                      1,
                      {.microseconds = 100, .error = 0},
                      {{.algorithm = "slow", .microseconds = 300},
                       {.algorithm = "fast", .microseconds = 150},
                       {.algorithm = "sloppy", .microseconds = 50, .fault = "too far off"},
                       {.algorithm = "refused", .fault = "not supported"}}};
  const Report report{.table = "lstm", .type = DataType::fp16, .rows = {row}};
  CHECK_THAT(as_text(report), ContainsSubstring("150.0   1.50  fast") &&
                                  ContainsSubstring("sloppy took 50.0 us, and is left out") &&
                                  !ContainsSubstring("refused"));
  CHECK(Json::parse(as_json(report)).at("rows").at(0).at("ratio") == 1.5);
}

TEST_CASE("PyTorch's times are matched on shape and type, and shown side by side") {
  const test::TemporaryFolder folder;
  test::write_file(folder / "times.csv",
                   "device,peer,shape,dtype,way,us\n"
                   "GPU,Torch,2x3,fp16,flash,130\n"
                   "GPU,Torch,2x3,fp16,cudnn,90\n"
                   "GPU,Torch,2x3,bf16,flash,1\n"
                   "GPU,Torch,2x3 causal,fp16,flash,2\n");
  const auto text = [&](const char* device, const char* shape) {
    Report report{"attention", device, DataType::fp16, "", {"flash", "cudnn"}};
    report.rows.push_back({"forward", shape, 1, {.microseconds = 100}});
    admit_peer_times(folder / "times.csv", report);
    return as_text(report);
  };
  CHECK_THAT(text("GPU", "2x3"), ContainsSubstring("130.0   1.30      90.0   0.90"));
  CHECK_THROWS_WITH(text("GPU", "2x4"), ContainsSubstring("no fp16 time for these rows"));
  CHECK_THROWS_WITH(text("Other", "2x3"), ContainsSubstring("it was timed on 'GPU'"));
}

#ifdef WARPBOOK_PYTHON
TEST_CASE("the script for PyTorch has the same shapes") {
  const std::string table = GENERATE("attention", "lstm");
  std::set<std::string> seen;
  std::string ours;
  for (const Row& row : rows_of(table)) {
    if (seen.insert(row.shape).second) ours += row.shape + "\n";
  }
  CHECK(test::run({WARPBOOK_PYTHON, "-B", WARPBOOK_SCRIPT, "--list", "--table", table}).out ==
        ours);
}
#endif

}  // namespace
}  // namespace warpbook::bench::sequences
