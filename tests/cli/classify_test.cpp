// classify: its preparation of photographs, and the rest through the built program. The only hub
// that these tests reach is their own.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cli/classify/labels.hpp"
#include "cli/classify/model_choice.hpp"
#include "common/backend.hpp"
#include "common/io/npy.hpp"
#include "common/io/read_array.hpp"
#include "common/io/safetensors.hpp"
#include "common/verify_values.hpp"
#include "nn/models/stand_ins.hpp"
#include "tests/cli/mock_server.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using cli::Interpolation;
using Words = std::vector<std::string>;

const std::string cat = checkout_root() / "data/photo/chelsea.png";
const std::string usual_repository = "/timm/mobilenetv2_100.ra_in1k/resolve/main/";
const std::string small_config = R"({"architecture": "mobilenetv2_100", "pretrained_cfg": {
    "input_size": [3, 8, 8], "crop_pct": 0.5, "interpolation": "bilinear",
    "mean": [0.1, 0.2, 0.3], "std": [1, 2, 3]}})";

Array timms(const std::string& name) {
  return read_safetensors(checkout_root() / "tests/nn/models/timm.safetensors", name);
}

/// A file of MobileNet-v2 with seven classes, whose logits are stored.
const std::string& weights() {
  static const std::string contents = [] {
    nn::Network network(nn::mobilenet_v2(7), {1, 3, 8, 8});
    nn::give_stand_in_weights(network);
    std::map<std::string, Array> tensors;
    for (const auto& [name, tensor] : network.state().parameters)
      tensors[name] = {tensor.shape().extents(), tensor.values()};
    return encode_safetensors(tensors);
  }();
  return contents;
}

struct Desk {
  Outcome classify(Words words) const {
    words.insert(words.begin(), {built_program("warpbook"), "classify"});
    return run(words, {.folder = folder.path(), .variables = variables});
  }

  /// Returns the message.
  std::string refusal(const Words& words) const {
    const Outcome outcome = classify(words);
    INFO(outcome.out << outcome.err);
    CHECK(outcome.status == 2);
    return outcome.err;
  }

  bool has_kept_nothing() const {
    return !fs::exists(folder / "cache") || fs::is_empty(folder / "cache/models");
  }

  TemporaryFolder folder;
  std::map<std::string, std::string> variables{{"HF_ENDPOINT", "file:///no/hub"},
                                               {"no_proxy", "*"},
                                               {"WARPBOOK_CACHE_DIR", folder / "cache"}};
};

TEST_CASE("a photograph is prepared to timm's pixels") {
  const auto check = [](const char* name, const char* file, const cli::Preparation& how) {
    const Array ours = cli::prepared(read_array({checkout_root() / file}), how);
    const Array expected = timms(name);
    INFO(name);
    CHECK(ours.shape == expected.shape);
    CHECK(verify(ours.values, as_expected(as_doubles(expected.values)), 1e-6).passed);
  };
  check("shrunk", "data/photo/chelsea.png", {24, 0.875});
  check("bilinear", "data/photo/chelsea.png", {16, 0.95, Interpolation::bilinear});
  check("grey", "tests/io/fixtures/grey.png", {20, 0.8});
  check("portrait", "tests/io/fixtures/turned6.png", {32, 0.5});
}

TEST_CASE("a photograph of any proportions can be prepared") {
  for (const Extents& shape : {Extents{1, 1, 1, 1}, {1, 1, 1, 50000}, {1, 1, 50000, 1}}) {
    const Array white{shape, std::vector<float>(element_count(shape), 1)};
    const Array input =
        cli::prepared(white, {.side = 8, .crop_fraction = 0.9, .mean{}, .deviation{1, 1, 1}});
    CHECK(input.values == std::vector<float>(3 * 8 * 8, 1));
  }
}

TEST_CASE("the config beside the weights sets the preparation, if it is theirs") {
  const TemporaryFolder folder;
  const cli::ModelChoice mobilenet{nn::architectures[0], folder / "model.safetensors", 7};
  CHECK(preparation_for(mobilenet).crop_fraction == 0.875);

  write_file(folder / "config.json", small_config);
  const cli::Preparation how = preparation_for(mobilenet);
  CHECK(
      (how.side == 8 && how.crop_fraction == 0.5 && how.mean[1] == 0.2F && how.deviation[2] == 3));
  CHECK(how.interpolation == Interpolation::bilinear);
  CHECK(cli::preparation_for({nn::architectures[1], mobilenet.weights, 7}).side == 224);

  std::string wrong = small_config;
  write_file(folder / "config.json", wrong.replace(wrong.find("0.5"), 3, "0"));
  CHECK_THROWS_WITH(preparation_for(mobilenet), ContainsSubstring("config.json: crop_pct"));
  write_file(folder / "config.json", small_config.substr(0, 80));
  CHECK_THROWS_WITH(preparation_for(mobilenet), ContainsSubstring("config.json is damaged"));
}

TEST_CASE("another network with the same tensors is refused") {
  const TemporaryFolder folder;
  write_file(folder / "model.safetensors", weights());
  std::string config = small_config;
  write_file(folder / "config.json", config.replace(config.find("_100"), 0, "blur"));
  CHECK_THROWS_WITH(cli::choose_model({}, (folder / "model.safetensors").string()),
                    ContainsSubstring("it is for mobilenetv2blur_100; the models are"));
}

TEST_CASE("labels are read as editors save them") {
  const TemporaryFolder folder;
  write_file(folder / "labels.txt", "\xEF\xBB\xBF tabby, cat \r\n\r\ncaf\xC3\xA9\rbell\x1B[2J");
  CHECK(cli::read_labels(folder / "labels.txt") == Words{"tabby, cat", "café", "bell [2J"});

  const Words imagenet = cli::read_labels(checkout_root() / "data/imagenet/classes.txt");
  REQUIRE(imagenet.size() == 1000);
  CHECK(imagenet[281] == "tabby, tabby cat");
}

TEST_CASE("classify finds the model in the weights, and ranks timm's logits") {
  const Desk desk;
  write_file(desk.folder / "net.safetensors", weights());
  write_file(desk.folder / "labels.txt", "a\nb\nc\nd\ne\nf\ng\n");
  write_file(desk.folder / "x.npy",
             encode_npy({{3, 40, 40}, nn::stand_in_images({1, 3, 40, 40}).values()}));
  const Outcome outcome = desk.classify({"x.npy", "--weights", "net.safetensors", "--labels",
                                         "labels.txt", "--output", "y.npy", "--svg", "net.svg"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);

  const std::vector<float> expected = timms("mobilenet_v2").values;
  const Array logits = read_npy(desk.folder / "y.npy");
  CHECK(logits.shape == Extents{1, 7});
  CHECK(verify(logits.values, as_expected(as_doubles(expected)), 5e-5).passed);

  const auto best = std::ranges::max_element(expected);
  double odds = 0;
  for (const float logit : expected) odds += std::exp(logit - *best);
  const std::string table = outcome.out.substr(outcome.out.find("class\n") + 6);
  const char label = static_cast<char>('a' + (best - expected.begin()));
  CHECK(std::stod(table) == Catch::Approx(100 / odds).margin(0.01));
  CHECK(table[table.find('\n') - 1] == label);
  CHECK(std::ranges::count(table, '\n') == 5);
  CHECK_THAT(outcome.out,
             ContainsSubstring(std::string("mobilenet_v2, fp32; back end: ") + backend_name));
  CHECK_THAT(read_file(desk.folder / "net.svg"), ContainsSubstring("conv_stem"));
}

TEST_CASE("classify names what is wrong with its input") {
  const Desk desk;
  write_file(desk.folder / "net.safetensors", weights());
  write_file(desk.folder / "half.safetensors", weights().substr(0, weights().size() / 2));
  write_file(desk.folder / "other.safetensors", encode_safetensors({{"w", {{1}, {0}}}}));
  write_file(desk.folder / "net.pth", "PK\x03\x04");
  write_file(desk.folder / "two.txt", "cat\ndog\n");
  write_file(desk.folder / "x.npy", encode_npy({{3, 1, 1}, {0, 0, 0}}));
  write_file(desk.folder / "last.npy", encode_npy({{1, 1, 3}, {0, 0, 0}}));
  write_file(desk.folder / "nan.npy", encode_npy({{3, 1, 1}, {0, NAN, 0}}));

  const std::map<Words, std::string> messages{
      {{"missing.png"}, "cannot read missing.png"},
      {{"last.npy"}, "is 1x1x3; a prepared tensor is 3xHxW"},
      {{"nan.npy"}, "NaN"},
      {{checkout_root() / "tests/io/fixtures/u8_hwc.npy"}, "holds pixels"},
      {{"x.npy", "--output", "x.npy"}, "would overwrite an input"},
      {{"x.npy", "--output", "y.png"}, "must end in .npy"},
      {{"x.npy", "--model", "vgg16"}, "the models are mobilenet_v2, resnet50, resnet18"},
      {{"x.npy", "--model", "ResNet-50", "--weights", "net.safetensors"}, "holds mobilenet_v2"},
      {{"x.npy", "--weights", "net.safetensors", "--labels", "two.txt"}, "has 2 names"},
      {{"x.npy", "--weights", "half.safetensors"}, "half.safetensors: "},
      {{"x.npy", "--weights", "other.safetensors"}, "holds none of"},
      {{"x.npy", "--weights", "net.pth"}, "safetensors.torch.save_file"}};
  for (const auto& [words, message] : messages)
    CHECK_THAT(desk.refusal(words),
               ContainsSubstring(message) && !ContainsSubstring("downloading"));
}

TEST_CASE("a mistyped file starts no download, and no name leaves the cache") {
  const Desk desk;
  fs::create_directory(desk.folder / "nets");
  for (const char* name : {"resnet18", "nets/resnet18", "net/resnet18.safetensors", "a/b/c", "../b",
                           "hf-hub:../b", "hf-hub:a/..", "hf-hub:/a", "hf-hub:a/b?c"}) {
    CHECK_THAT(desk.refusal({cat, "--weights", name}), !ContainsSubstring("downloading"));
  }
  CHECK_THAT(desk.refusal({cat, "--model", "resnet18.x/../../y"}), ContainsSubstring("OWNER/NAME"));
  CHECK(!fs::exists(desk.folder / "cache"));
}

TEST_CASE("weights are downloaded by name, once") {
  MockServer hub({{usual_repository + "model.safetensors", MockServer::redirect("/store/1")},
                  {"/store/1", MockServer::answer(weights())},
                  {usual_repository + "config.json", MockServer::answer(small_config)}});
  Desk desk;
  desk.variables["HF_ENDPOINT"] = hub.url() + "/";
  const Outcome first = desk.classify({cat, "--model", "mobilenetv2_100"});
  CHECK_THAT(first.err, ContainsSubstring("downloading " + hub.url() + usual_repository));
  CHECK_THAT(first.out, ContainsSubstring("input: 1x3x8x8, the central 50%"));
  REQUIRE(first.status == 0);
  CHECK(
      fs::file_size(desk.folder / "cache/models/timm/mobilenetv2_100.ra_in1k/model.safetensors") ==
      weights().size());

  hub.stop();
  const Outcome second = desk.classify({cat, "--weights", "timm/mobilenetv2_100.ra_in1k"});
  CHECK(second.err.empty());
  CHECK(second.out == first.out);
}

TEST_CASE("a download that fails says why, and leaves nothing") {
  const auto path = [](const std::string& name) {
    return "/me/" + name + "/resolve/main/model.safetensors";
  };
  MockServer hub({{path("cut"), MockServer::answer(weights()).substr(0, 1000)},
                  {path("short"), MockServer::answer(weights().substr(0, 100000))},
                  {path("page"), MockServer::answer("<html>Please log in</html>")}});
  Desk desk;
  desk.variables["HF_ENDPOINT"] = hub.url();
  const auto refusal = [&](const char* name) { return desk.refusal({cat, "--weights", name}); };
  CHECK_THAT(refusal("me/missing"), ContainsSubstring("no such file"));
  CHECK_THAT(refusal("me/cut"), ContainsSubstring("cut off"));
  CHECK_THAT(refusal("me/short"), ContainsSubstring("is not kept"));
  CHECK_THAT(refusal("me/page"), ContainsSubstring("is not a safetensors file"));
  hub.stop();
  CHECK_THAT(refusal("me/page"), ContainsSubstring("cannot be reached"));
  desk.variables["PATH"] = desk.folder.path();
  CHECK_THAT(refusal("me/page"), ContainsSubstring("needs the program curl"));
  CHECK(desk.has_kept_nothing());
}

}  // namespace
}  // namespace warpbook::test
