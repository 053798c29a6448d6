// Checkpoints, and PyTorch's files. data/make_checkpoint_results.py stores PyTorch's side.
#include "nn/checkpoint.hpp"

#include <cmath>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "common/io/safetensors.hpp"
#include "nn/nn.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using namespace nn;
using Catch::Matchers::ContainsSubstring;

const Shape images{2, 3, 4, 6};

fs::path stored(const std::string& name) {
  return checkout_root() / "tests/nn/data" / (name + ".safetensors");
}

Network untrained(const Polymorphic<Optimizer>& optimizer = Adam(0.1F), Seed seed = 0) {
  Sequential model;
  model.add(Conv2d({.filters = 4, .padding = {1, 1}})).add(BatchNorm()).add(Relu()).add(MaxPool());
  model.add(Flatten()).add(Dropout(0.25F)).add(Linear(3));
  Network network(model, images, {.seed = seed});
  network.train_with(CrossEntropy(), optimizer);
  return network;
}

void take_steps(Network& network, int steps) {
  for (int i = 0; i < steps; ++i) {
    const Tensor x(images, random_vector(images.size(), network.state().step.number));
    network.train({x}, Tensor({2}, {2.0F, 0.0F}));
  }
}

Network trained() {
  Network network = untrained(Adam(0.03F), 7);
  take_steps(network, 3);
  return network;
}

std::string bytes_of(const Network& network, const Notes& notes = {}) {
  const TemporaryFolder folder;
  save_checkpoint(network, folder / "saved", notes);
  return read_file(folder / "saved");
}

void check_against_pytorch(Network& network, const std::string& type) {
  const SafetensorsFile results(stored("checkpoint_results"));
  const Tensor x(images, results.read("input").values);
  const std::vector<float> expected = results.read(type).values;
  const std::vector<float> outputs = network.predict({x}).values();
  REQUIRE(outputs.size() == expected.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) CHECK(std::abs(outputs[i] - expected[i]) < 1e-5);
}

/// The stored checkpoint, to be changed and then loaded.
struct Tampering {
  Tampering() {
    const SafetensorsFile file(stored("checkpoint_v1"));
    metadata = file.metadata();
    for (const auto& [name, entry] : file.entries()) tensors[name] = file.read(name);
  }

  template <class Load>
  std::string refusal(const Load& load) {
    const fs::path path = folder / "changed.safetensors";
    write_file(path, encode_safetensors(tensors, metadata));
    Network network = untrained();
    const std::string before = bytes_of(network);
    try {
      load(network, path);
    } catch (const BadInput& error) {
      CHECK_THAT(error.what(), ContainsSubstring(path.string()));
      CHECK((bytes_of(network) == before));
      return error.what();
    }
    return "accepted";
  }

  TemporaryFolder folder;
  std::map<std::string, Array> tensors;
  Metadata metadata;
};

TEST_CASE("a checkpoint of version 1 loads, and gives the outputs that PyTorch got from it") {
  Network network = untrained();
  const Notes notes = load_checkpoint(network, stored("checkpoint_v1"));
  CHECK(notes == Notes{{"purpose", "a fixture"}});
  CHECK(network.state().step.seed == 7);
  CHECK(network.state().step.number == 3);
  CHECK(network.state().step.learning_rate == 0.03F);
  check_against_pytorch(network, "f32");
  INFO("today's writer must still write the file that PyTorch loaded");
  CHECK((bytes_of(network, notes) == read_file(stored("checkpoint_v1"))));
}

TEST_CASE("PyTorch's state_dict loads in each floating type") {
  const std::string type = GENERATE("f32", "f16", "bf16");
  CAPTURE(type);
  Network network = untrained();
  load_weights(network, stored("state_dict_" + type));
  check_against_pytorch(network, type);
}

TEST_CASE("loading a checkpoint's weights leaves the optimizer and the step alone") {
  Network network = untrained(Sgd(0.5F));
  load_weights(network, stored("checkpoint_v1"));
  check_against_pytorch(network, "f32");
  CHECK(network.state().step.number == 0);
  CHECK(network.state().step.learning_rate == 0.5F);
}

TEST_CASE("training goes on from a checkpoint to the same bits") {
  const TemporaryFolder folder;
  Network original = trained();
  save_checkpoint(original, folder / "saved");
  Network resumed = untrained();
  take_steps(resumed, 2);  // so that it has a CUDA graph, which must see the loaded tensors
  load_checkpoint(resumed, folder / "saved");
  take_steps(original, 2);
  take_steps(resumed, 2);
  CHECK((bytes_of(resumed) == bytes_of(original)));
  CHECK((bytes_of(resumed) != read_file(folder / "saved")));
}

TEST_CASE("a checkpoint's settings and notes come back exactly") {
  const float rate = GENERATE(std::nextafter(0.1F, 1.0F), 1e-30F, 0.0F);
  const Notes notes{{"step", "not the network's"}, {"a \"key\"", "two\nlines, é"}};
  const TemporaryFolder folder;
  save_checkpoint(untrained(Adam(rate), UINT64_MAX), folder / "saved", notes);
  Network network = untrained();
  CHECK(load_checkpoint(network, folder / "saved") == notes);
  CHECK(read_notes(folder / "saved") == notes);
  CHECK(network.state().step.learning_rate == rate);
  CHECK(network.state().step.seed == UINT64_MAX);
}

TEST_CASE("a save that fails leaves the earlier checkpoint") {
  const TemporaryFolder folder;
  write_file(folder / "saved", "earlier");
  CHECK_THROWS_WITH(save_checkpoint(untrained(), folder / "saved", {{"note", "\xFF"}}),
                    ContainsSubstring("UTF-8"));
  CHECK(read_file(folder / "saved") == "earlier");
}

TEST_CASE_METHOD(Tampering, "weights that do not fit are named, and change nothing") {
  std::string cause;
  SECTION("missing") {
    tensors.erase("6.weight");
    cause = "6.weight is missing";
  }
  SECTION("extra") {
    tensors["7.weight"] = {{1}, {0}};
    cause = "the network has no 7.weight";
  }
  SECTION("misshapen") {
    tensors["6.weight"].shape = {24, 3};
    cause = "6.weight is 24x3, but the network's is 3x24";
  }
  SECTION("of a newer version") {
    metadata["warpbook_checkpoint"] = "2";
    cause = "of version 2";
  }
  CHECK_THAT(refusal(load_weights), ContainsSubstring(cause));
  CHECK_THAT(refusal(load_checkpoint), ContainsSubstring(cause));
}

TEST_CASE_METHOD(Tampering, "a state that does not fit is refused, though its weights will do") {
  std::string cause;
  SECTION("another optimizer") {
    metadata["optimizer"] = "rmsprop";
    cause = "its optimizer is rmsprop, but the network's is adam";
  }
  SECTION("part of the optimizer's is missing") {
    tensors.erase("optimizer/6.bias.exp_avg_sq");
    cause = "optimizer/6.bias.exp_avg_sq is missing";
  }
  SECTION("a damaged step") {
    metadata["step"] = GENERATE("-1", "3x", "");
    cause = "its step cannot be";
  }
  SECTION("a damaged rate") {
    metadata["learning_rate"] = "nan";
    cause = "learning rate";
  }
  SECTION("none at all") {
    metadata.clear();
    cause = "no checkpoint of warpbook's";
  }
  CHECK_THAT(refusal(load_checkpoint), ContainsSubstring(cause));
  CHECK(refusal(load_weights) == "accepted");
}

TEST_CASE("a file that holds no weights is refused by name") {
  const TemporaryFolder folder;
  Network network = untrained();
  const fs::path path = folder / "model.bin";
  CHECK_THROWS_WITH(load_weights(network, path), ContainsSubstring("model.bin: No such file"));
  write_file(path, "PK\3\4 as torch.save begins");
  CHECK_THROWS_WITH(load_weights(network, path), ContainsSubstring("not a safetensors file"));
  const std::string whole = read_file(stored("checkpoint_v1"));
  write_file(path, whole.substr(0, whole.size() - 1));
  CHECK_THROWS_WITH(load_weights(network, path), ContainsSubstring("model.bin: it is cut short"));
}

}  // namespace
}  // namespace warpbook::test
