// The models against timm's, whose results models/store_timm_results.py stored.
#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/backend.hpp"
#include "common/io/safetensors.hpp"
#include "common/verify_values.hpp"
#include "nn/models/catalog.hpp"
#include "nn/models/stand_ins.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::nn {
namespace {

constexpr int classes = 7;
const Shape image{1, 3, 40, 40};

std::filesystem::path stored(const std::string& file) {
  return test::checkout_root() / "tests/nn/models" / file;
}

Graph graph_of(const Architecture& architecture) {
  Graph graph;
  architecture.make(classes).build(Scope(graph), graph.input("input", image));
  return graph;
}

void check_logits(std::string_view name) {
  const Architecture& architecture = *std::ranges::find(architectures, name, &Architecture::name);
  Options options;
  if (!on_gpu) options.convolution.algorithm = "direct";  // the quickest to simulate on few pixels
  Network network(architecture.make(classes), image, options);
  give_stand_in_weights(network);
  const Tensor input = stand_in_images(image);
  const std::vector<float> logits = network.for_inference(DataType::fp32).predict({input}).values();
  const Array timms = read_safetensors(stored("timm.safetensors"), std::string(name));
  const Verdict verdict = verify(logits, as_expected(as_doubles(timms.values)), 5e-5);
  INFO(name << ": " << describe(verdict));
  CHECK(verdict.passed);
}

TEST_CASE("the models' parameters have timm's names and shapes") {
  for (const Architecture& architecture : architectures) {
    const Graph graph = graph_of(architecture);
    std::set<std::string> lines;
    for (int node = 0; node < graph.size(); ++node) {
      if (graph[node].op.as<Parameter>())
        lines.insert(graph[node].name + " " + describe(graph[node].shape) + "\n");
    }
    CHECK(std::accumulate(lines.begin(), lines.end(), std::string()) ==
          test::read_file(stored(std::string(architecture.name) + ".txt")));
  }
}

TEST_CASE("MobileNet-v2 gives timm's logits") {
  check_logits("mobilenet_v2");
}

TEST_CASE("ResNet-18 gives timm's logits") {
  check_logits("resnet18");
}

TEST_CASE("ResNet-50 gives timm's logits") {
  check_logits("resnet50");
}

}  // namespace
}  // namespace warpbook::nn
