// bench, through the built program.
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "kernels/tuning/tuning_cache.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;

Outcome bench(std::vector<std::string> words, const std::string& table = "net.csv",
              const std::string& cache = "cache") {
  const TemporaryFolder folder;
  write_file(folder / "net.csv",
             "name,n,c,h,w,k,r,s,stride_h,stride_w,pad_h,pad_w,dil_h,dil_w,groups,count\n"
             "first {0},2,8,6,5,8,3,3,1,1,1,1,1,1,1,3\n"
             "second,2,8,6,5,16,1,1,2,2,0,0,1,1,1,1\n");
  words.insert(words.begin(), {built_program("warpbook"), "bench", table});
  return run(words, {.folder = folder.path(), .variables = {{"WARPBOOK_CACHE_DIR", cache}}});
}

Json bench_json(std::vector<std::string> words) {
  words.emplace_back("--json");
  const Outcome outcome = bench(words);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Json::parse(outcome.out);
}

TEST_CASE("bench prints a table that names the back end") {
  const Outcome outcome = bench({"--no-peer"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring(std::string("back end: ") + backend_name) &&
                              ContainsSubstring("peer: none") && ContainsSubstring("first {0}") &&
                              ContainsSubstring(std::string(" us") + timing_caveat) &&
                              !ContainsSubstring("ratio"));
  CHECK_THAT(outcome.err, ContainsSubstring("[2/2] second"));
}

TEST_CASE("bench --json has verified rows that add up to the total") {
  const Json json = bench_json({"--dtype", "fp16", "--layout", "nhwc", "--batch", "1"});
  CHECK(json.at("device") == current_device_properties().name);
  CHECK(json.at("simulated") == !on_gpu);
  CHECK(json.at("batch") == 1);
  CHECK(json.at("layout") == "nhwc");
  CHECK(json.at("main_loop").is_null());
  CHECK(json.at("peer_total_us").is_null() == json.at("cudnn_version").is_null());
  REQUIRE(json.at("rows").size() == 2);
  double total = 0;
  for (const Json& row : json["rows"]) {
    total += row.at("count").get<int>() * row.at("us").get<double>();
    CHECK(row.at("layout") == "nhwc");
    CHECK(row.at("shape").get<std::string>().starts_with("1x8x6x5"));
    CHECK(row.at("error").get<double>() > standard_bounds.fp32);  // so it did compute in fp16
    CHECK(row.at("error").get<double>() < standard_bounds.fp16);
    CHECK(row.at("peer").is_null() == row.at("peer_us").is_null());
    CHECK(row.at("workspace_bytes").is_number_unsigned());
  }
  CHECK(json.at("total_us").get<double>() == Catch::Approx(total));
}

TEST_CASE("bench --kernels lists every plan, and --find reports the heuristic beside its own") {
  const Json json = bench_json({"--kernels", "--find", "--main-loop", "simt", "--no-peer"});
  CHECK(json.at("batch").is_null());
  CHECK(json.at("layout").is_null());
  CHECK(json.at("main_loop") == "simt");
  const ConvShape second{2, 8, 6, 5, 16, 1, 1, {2, 2}};
  std::size_t plans = 0;
  for (const Layout layout : all_layouts) {
    plans += ConvPlan::all({second, DataType::fp32, layout}, {.main_loop = MainLoop::simt}).size();
  }
  const Json& kernels = json.at("rows").at(1).at("kernels");
  CHECK(kernels.size() == plans);
  for (const Json& kernel : kernels)
    CHECK(kernel.at("error").get<double>() < winograd4_bounds.fp32);
  CHECK(json.at("total_us").get<double>() <= json.at("heuristic_total_us").get<double>());
}

TEST_CASE("bench --algo all has a row for each algorithm, and totals one row of each layer") {
  const Json json = bench_json({"--algo", "all", "--layout", "nchw", "--no-peer"});
  std::map<std::string, int> rows_of;
  int in_total = 0;
  for (const Json& row : json.at("rows")) {
    ++rows_of[row.at("algo").get<std::string>()];
    in_total += row.at("in_total").get<bool>() ? 1 : 0;
  }
  CHECK(rows_of["direct"] == 2);
  CHECK(rows_of["implicit_gemm"] == 2);
  CHECK(in_total == 2);
  CHECK(json.at("rows").size() + json.at("refusals").size() == 2 * conv_algorithms().size());
  CHECK(json.at("algorithms").size() == conv_algorithms().size());
  CHECK(json.at("auto_total_us").get<double>() > 0);
}

TEST_CASE("bench --find stores its winners, or says why it cannot") {
  const TemporaryFolder cache;
  const std::vector<std::string> flags{
      "--algo", "all", "--find", "--no-peer", "--layout", "nchw", "--workspace-limit", "0"};
  const Outcome outcome = bench(flags, "net.csv", cache.path());
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out,
             ContainsSubstring("auto:") && ContainsSubstring("refused: it needs a 3x3"));
  const ConvShape second{2, 8, 6, 5, 16, 1, 1, {2, 2}};
  for (const char* algorithm : {"auto", "direct"}) {
    CHECK(TuningCache(cache / "tuning-v1.txt").recall({second}, {algorithm, 0}));
  }

  const Outcome unsaved =
      bench({"--algo", "direct", "--find", "--no-peer"}, "net.csv", "net.csv/a");
  CHECK(unsaved.status == 0);
  CHECK_THAT(unsaved.err, ContainsSubstring("winners are not saved"));
}

TEST_CASE("bench --pass times a gradient, and stores its winner under that pass") {
  const Pass pass = GENERATE(Pass::dgrad, Pass::wgrad);
  const std::string name(name_of(pass));
  const TemporaryFolder cache;
  const Outcome outcome =
      bench({"--pass", name, "--find", "--layout", "nhwc", "--dtype", "fp16", "--json"}, "net.csv",
            cache.path());
  REQUIRE(outcome.status == 0);
  const Json json = Json::parse(outcome.out);
  CHECK(json.at("pass") == name);
  CHECK(json.at("peer_total_us").is_null() == json.at("cudnn_version").is_null());
  for (const Json& row : json.at("rows"))
    CHECK(row.at("error").get<double>() < standard_bounds.fp16);

  const TuningCache winners(cache / "tuning-v1.txt");
  const ConvShape second{2, 8, 6, 5, 16, 1, 1, {2, 2}};
  for (const Pass asked : all_passes) {
    CHECK(winners.recall({second, DataType::fp16, Layout::nhwc, asked}, {}).has_value() ==
          (asked == pass));
  }
}

TEST_CASE("bench totals only the layers that were selected, and says which") {
  const Json json = bench_json({"--skip", "first*", "--algo", "direct", "--no-peer"});
  REQUIRE(json.at("rows").size() == 1);
  CHECK(json.at("total_us") == json.at("rows").at(0).at("us"));
  CHECK(json.at("skip") == Json::array({"first*"}));
  CHECK(json.at("only").empty());
  CHECK_THAT(bench({"--only", "second", "--pass", "dgrad", "--algo", "direct", "--no-peer"}).out,
             ContainsSubstring("net (only second), fp32, dgrad;") && !ContainsSubstring("first"));
}

TEST_CASE("bench refuses what it cannot do before it times anything") {
  const auto check = [](const Outcome& outcome, int status, const std::string& cause) {
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, ContainsSubstring(cause) && !ContainsSubstring("[1/"));
  };
  check(bench({}, "resnet"), 2, "resnet50");
  check(bench({"--dtype", "fp8"}), 2, "fp8");
  check(bench({"--algo", "magic"}), 2, "magic");
  check(bench({"--batch", "0"}), 2, "--batch");
  check(bench({"--batch", "09", "--dtype", "FP16", "--algo", "magic"}), 2,
        "magic");  // 09 is not octal
  check(bench({"--workspace-limit", "lots"}), 2, "512MiB");
  check(bench({"--pass", "sideways"}), 2, "sideways");
  check(bench({"--peer-times", "net.csv"}), 2, on_gpu ? "lacks device" : "CPU back end");
  check(bench({"--pass", "wgrad", "--algo", "fft"}), 3, "fft cannot do");
  check(bench({"--skip", "third"}), 2, "--skip 'third'");
  check(bench({"--skip", "*"}), 2, "no layer to time");
  check(bench({"--algo", "direct", "--main-loop", "wgmma"}, "vgg16"), 3, "conv1_1");
}

TEST_CASE("bench gemm has a verified row for each step that the device can run") {
  const Outcome outcome = bench({"--size", "72", "--json"}, "gemm");
  REQUIRE(outcome.status == 0);
  const Json json = Json::parse(outcome.out);
  CHECK(json.at("size") == 72);
  CHECK(json.at("simulated") == !on_gpu);
  std::string names;
  for (const Json& row : json.at("rows")) {
    names += row.at("name").get<std::string>().substr(4);
    const bool is_fp16 = row.at("dtype") == "fp16";
    if (is_fp16 && !row.at("skipped").is_null()) continue;
    CHECK(row.at("us").get<double>() > 0);
    CHECK(row.at("tflops").is_null() == !on_gpu);
    CHECK(row.at("ratio").is_null() == row.at("peer").is_null());
    CHECK(row.at("error").get<double>() > (is_fp16 ? standard_bounds.fp32 : 0));
    CHECK(row.at("error").get<double>() < (is_fp16 ? standard_bounds.fp16 : standard_bounds.fp32));
  }
  CHECK(names == "_naive_coalesced_shared_registers_mma_wgmma");
}

TEST_CASE("bench gemm refuses what it cannot do") {
  const auto check = [](const Outcome& outcome, int status, const std::string& cause) {
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, ContainsSubstring(cause));
  };
  check(bench({"--size", "0"}, "gemm"), 2, "--size");
  check(bench({"--size", "40000"}, "gemm"), 3, "40000");
  check(bench({"--size", "8", "--dtype", "fp32"}, "gemm"), 2, "--dtype");
  check(bench({"--size", "8", "--svg", "no/a.svg"}, "gemm"), 2, on_gpu ? "a.svg" : "CPU back end");
  check(bench({"--size", "8", "--pass", "wgrad"}, "gemm"), 2, "--pass");
  check(bench({"--size", "8"}), 2, "bench gemm");
}

}  // namespace
}  // namespace warpbook::test
