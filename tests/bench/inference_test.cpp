// bench inference: the peer's file, the report, and one network through the built program.
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cli/bench/inference/contest.hpp"
#include "common/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::bench::inference {
namespace {

using Catch::Matchers::ContainsSubstring;

test::Outcome bench(std::vector<std::string> words) {
  words.insert(words.begin(), {test::built_program("warpbook"), "bench", "inference"});
  return test::run(words);
}

TEST_CASE("a peer's time must be of the same card, model, type and input") {
  const test::TemporaryFolder folder;
  test::write_file(folder / "times.csv",
                   "device,peer,name,dtype,batch,side,us\n"
                   "Card,PyTorch,resnet50,fp16,1,224,1\n"
                   "Card,PyTorch,resnet50,fp16,64,32,2\n"
                   "Card,PyTorch,resnet50,bf16,64,224,3\n"
                   "Card,PyTorch,resnet18,fp16,64,224,4\n"
                   "Card,PyTorch,resnet50,fp16,64,224,500\n");
  Report report{"Card", DataType::fp16, 64, 224, {{"resnet50", {.microseconds = 200}}}};
  admit_peer_times(folder / "times.csv", report);
  CHECK(nlohmann::json::parse(as_json(report))["rows"][0]["ratio"] == 2.5);
  CHECK_THAT(as_text(report), ContainsSubstring("peer: PyTorch") && ContainsSubstring("2.50"));

  report.batch = 8;
  CHECK_THROWS_WITH(admit_peer_times(folder / "times.csv", report),
                    ContainsSubstring("no fp16 time for resnet50 at batch 8"));
  report.device = "Another";
  CHECK_THROWS_WITH(admit_peer_times(folder / "times.csv", report),
                    ContainsSubstring("it was timed on 'Card'"));
}

TEST_CASE("bench inference times a network in fp16, and verifies it") {
  const test::Outcome outcome = bench({"--only", "mobile*", "--dtype", "fp16", "--json"});
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
  const auto json = nlohmann::json::parse(outcome.out);
  CHECK(json["simulated"] == !on_gpu);
  REQUIRE(json["rows"].size() == 1);
  CHECK(json["rows"][0]["us"].get<double>() > 0);
  CHECK(json["rows"][0]["error"].get<double>() > 1e-5);  // or else it did not run in fp16
  CHECK(json["rows"][0]["images_per_second"].is_null() == !on_gpu);
}

TEST_CASE("bench inference refuses what it cannot do") {
  CHECK_THAT(bench({"--batch", "0"}).err, ContainsSubstring("--batch must be at least 1"));
  CHECK_THAT(bench({"--only", "vgg16"}).err, ContainsSubstring("--only 'vgg16'"));
  CHECK_THAT(bench({"--find"}).err, ContainsSubstring("--find is not for `bench inference`"));
}

}  // namespace
}  // namespace warpbook::bench::inference
