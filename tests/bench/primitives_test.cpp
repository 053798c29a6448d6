// bench primitives: the built program, and the parts that right answers on this device do not
// reach.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cli/bench/primitives/contest.hpp"
#include "cli/bench/primitives/measure.hpp"
#include "common/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::bench::primitives {
namespace {

using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;

test::Outcome bench(std::vector<std::string> words) {
  words.insert(words.begin(), {test::built_program("warpbook"), "bench", "primitives"});
  return test::run(words);
}

Row row_named(const std::string& name, DataType type) {
  const Table table(type, Scale::tiny);
  const auto row = std::ranges::find(table.rows(), name, &Row::name);
  REQUIRE(row != table.rows().end());
  return *row;
}

void check_every_row(DataType type) {
  const test::Outcome outcome = bench({"--dtype", std::string(name_of(type)), "--json"});
  INFO(outcome.out);
  REQUIRE(outcome.status == 0);
  const Json json = Json::parse(outcome.out);
  CHECK(json.at("simulated") == !on_gpu);
  CHECK(json.at("copy_bytes_per_second").is_null() == !on_gpu);
  REQUIRE(json.at("rows").size() == Table(type, Scale::full).rows().size());
  double worst = 0;
  for (const Json& row : json["rows"]) {
    worst = std::max(worst, row.at("error").get<double>());
    CHECK(row.at("us").is_number());
    CHECK(row.at("share_of_copy").is_null() == !on_gpu);
    CHECK(row.at("ratio").is_null());
  }
  CHECK(worst > bound_for(standard_bounds, type) / 500);  // so it did compute in that type
}

TEST_CASE("every row is right in fp16") {
  check_every_row(DataType::fp16);
}

TEST_CASE("every row is right in the other types", "[full]") {
  check_every_row(GENERATE(DataType::fp32, DataType::bf16));
}

TEST_CASE("rows are picked by name and layout") {
  const test::Outcome outcome =
      bench({"--only", "*relu.*", "--skip", "*.backward", "--layout", "nhwc"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, ContainsSubstring("[3/3] prelu.forward (nhwc)"));
  CHECK_THAT(outcome.out, ContainsSubstring("leaky_relu.forward") && !ContainsSubstring("nchw") &&
                              ContainsSubstring(std::string("a call") + timing_caveat));
  CHECK((outcome.out.find("copy") != std::string::npos) == on_gpu);
}

TEST_CASE("bad requests are refused, with the cause") {
  const auto [words, cause] = GENERATE(table<std::vector<std::string>, std::string>(
      {{{"--only", "rleu.*"}, "'rleu.*' fits the name of no"},
       {{"--skip", "*"}, "leaves no row"},
       {{"--dtype", "tf32"}, "use fp32"},
       {{"--batch", "2"}, "--batch is not for"},
       {{"--peer-times", "absent.csv"}, on_gpu ? "absent.csv" : "this is the CPU back end"}}));
  const test::Outcome outcome = bench(words);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
}

TEST_CASE("bytes are each operand once, and batch norm's inputs twice in training") {
  constexpr std::int64_t tensor = std::int64_t{4} * 8 * 7 * 6 * 2;
  constexpr std::int64_t pooled = std::int64_t{4} * 8 * 4 * 3;  // elements
  constexpr std::int64_t channels = 8 * sizeof(float);
  const auto [name, once, again] = GENERATE_COPY(table<std::string, std::int64_t, std::int64_t>(
      {{"gelu.backward", 3 * tensor, 0},
       {"max_pool.3x3.inference", tensor + pooled * 2, 0},
       {"max_pool.3x3.backward", tensor + pooled * 3, 0},
       {"batch_norm.early.inference", 2 * tensor + 4 * channels, 0},
       {"batch_norm.early.forward", 2 * tensor + 8 * channels, tensor},
       {"batch_norm.early.backward", 3 * tensor + 5 * channels, 2 * tensor}}));
  CAPTURE(name);
  Operands operands(DataType::fp16, Layout::nchw, 1);
  row_named(name, DataType::fp16).set_up(operands);
  CHECK(operands.bytes().once == once);
  CHECK(operands.bytes().again == again);
}

TEST_CASE("a sample has the first and the last of its axes, and all of the others") {
  CHECK(Sample{{0}}.indices_in({9, 2}) == std::vector<std::int64_t>{0, 1, 8, 9, 16, 17});
  CHECK(Sample{{0, 1}, 2}.indices_in({1, 5}) == std::vector<std::int64_t>{0, 4});
}

TEST_CASE("a wrong result gets a fault and no time") {
  const Row right = row_named("softmax.attention.forward", DataType::fp32);
  // The sample is rows 0, 1 and 3, each of 8.
  const auto [element, byte, cause] = GENERATE(table<int, int, std::string>(
      {{31, 0x42, "the sample of y"}, {20, 0xFF, "element 20 of y is not finite"}}));
  Row wrong = right;
  wrong.set_up = [&right, element = element, byte = byte](Operands& operands) {
    Trial trial = right.set_up(operands);
    float* place = trial.expect()[0].result.floats() + element;
    trial.run = [run = trial.run, place, byte](cudaStream_t stream) {
      run(stream);
      CUDA_CHECK(cudaMemsetAsync(place, byte, sizeof(float), stream));
    };
    return trial;
  };
  const Report report{.rows = {measure(wrong, DataType::fp32)}};
  CHECK_FALSE(report.all_right());
  CHECK(std::isnan(report.rows[0].ours.microseconds));
  CHECK_THAT(as_text(report), ContainsSubstring(cause));
}

TEST_CASE("the report gives shares of a copy, with and without a second read") {
  const Report report{"A GPU",
                      false,
                      DataType::fp16,
                      4e6,
                      {{"twice",
                        "nchw",
                        "9",
                        {200'000'000, 100'000'000},
                        Result{.microseconds = 100, .error = 0},
                        Result{.algorithm = "Torch", .microseconds = 150}}}};
  CHECK_THAT(
      as_text(report),
      ContainsSubstring("300.0  100.0      75%    150.0   1.50  0.0e+00     100.0      50%") &&
          ContainsSubstring("4000 GB/s") && ContainsSubstring("copy's speed: 0 of 1") &&
          ContainsSubstring("peer's speed: 1 of 1"));
  const Json row = Json::parse(as_json(report)).at("rows").at(0);
  CHECK(row.at("share_of_copy") == 0.75);
  CHECK(row.at("bytes_read_again") == 100'000'000);
}

TEST_CASE("PyTorch's times are matched on name, layout, shape and type") {
  const test::TemporaryFolder folder;
  test::write_file(folder / "times.csv",
                   "device,peer,name,layout,shape,dtype,way,us\n"
                   "GPU,Torch,prelu,nchw,2x3,fp16,aten,1\n"
                   "GPU,Torch,prelu,nhwc,2x3,fp32,aten,2\n"
                   "GPU,Torch,prelu,nhwc,2x3,fp16,aten,3\n");
  const auto time = [&](const char* device, const char* shape) {
    const Row row{"prelu", Layout::nhwc, shape, {}};
    return read_peer_times(folder / "times.csv", device, {row}, DataType::fp16)[0].microseconds;
  };
  CHECK(time("GPU", "2x3") == 3);
  CHECK_THROWS_WITH(time("GPU", "2x4"), ContainsSubstring("no fp16 time for prelu (nhwc, 2x4)"));
  CHECK_THROWS_WITH(time("Other", "2x3"), ContainsSubstring("it was timed on 'GPU'"));
}

#ifdef WARPBOOK_PYTHON
TEST_CASE("the script for PyTorch has the same rows") {
  std::string ours;
  for (const DataType type : {DataType::fp32, DataType::bf16}) {
    const Table table(type, Scale::full);
    for (const Row& row : table.rows()) {
      ours += fmt::format("{},{},{},{}\n", row.name, row.layout_name(), row.shape, name_of(type));
    }
  }
  const test::Outcome theirs = test::run(
      {WARPBOOK_PYTHON, "-B", WARPBOOK_SCRIPT, "--list", "--dtype", "fp32", "--dtype", "bf16"});
  CHECK(theirs.out == ours);
}
#endif

}  // namespace
}  // namespace warpbook::bench::primitives
