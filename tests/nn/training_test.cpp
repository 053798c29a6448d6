// Optimizers against PyTorch's, and what a network must get right from one step to the next.
#include <algorithm>
#include <cmath>
#include <map>

#include "kernels/primitives/broadcast.hpp"
#include "tests/nn/support.hpp"

namespace warpbook::test {
namespace {

using namespace nn;
using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;

Sequential small_model() {
  return Sequential()
      .add(Conv2d({.filters = 3, .padding = {1, 1}, .has_bias = false}))
      .add(BatchNorm())
      .add(Prelu(true))
      .add(MaxPool())
      .add(Flatten())
      .add(Linear(3));
}

TEST_CASE("20 steps of each optimizer follow PyTorch's") {
  const std::map<std::string, Polymorphic<Optimizer>> optimizers{
      {"sgd", Sgd(0.05F)},
      {"momentum", Sgd(0.02F, {.momentum = 0.9F})},
      {"nesterov", Sgd(0.02F, {.momentum = 0.9F, .nesterov = true})},
      {"rmsprop", RmsProp(0.005F)},
      {"adam", Adam(0.01F)},
      {"momentum with decay", Sgd(0.02F, {.momentum = 0.5F, .weight_decay = 0.1F})},
      {"rmsprop with decay", RmsProp(0.005F, {0.9F, 0.01F, 0.1F})},
      {"adam with decay", Adam(0.01F, {0.8F, 0.9F, 0.01F, 0.1F})}};
  const std::vector<StoredCase> cases = pytorch_results("training.txt");
  REQUIRE(cases.size() == optimizers.size() + 1);
  const StoredCase& start = cases[0];
  const Shape batch{4, 1, 4, 4};
  const std::array images{stored_tensor(batch, start["images0"]),
                          stored_tensor(batch, start["images1"])};
  const std::array labels{stored_tensor({4}, start["labels0"]),
                          stored_tensor({4}, start["labels1"])};

  for (const StoredCase& stored : std::span(cases).subspan(1)) {
    INFO(stored.name);
    Network network(small_model(), batch);
    const NamedTensors& parameters = network.state().parameters;
    for (const auto& [name, tensor] : parameters)
      network.set_parameter(name, stored_tensor(tensor.shape(), start[name]));
    network.train_with(CrossEntropy(), optimizers.at(stored.name));
    Values losses(20);
    for (std::size_t step = 0; step < losses.size(); ++step)
      losses[step] = network.train({images[step % 2]}, labels[step % 2]);
    check_close(losses, stored["losses"], fp32_layers);
    for (const auto& [name, tensor] : parameters) {
      INFO(name);
      check_close(values_of(tensor), stored[name], fp32_layers);
    }
    check_close(values_of(network.predict({images[0]})), stored["logits"], fp32_layers);
  }
}

struct Batch {
  Batch(std::int64_t size, Seed seed)
      : images(random_tensor({size, 1, 4, 4}, seed)), labels({size}) {
    for (std::int64_t i = 0; i < size; ++i)
      labels.mutable_values()[i] = static_cast<float>(random_bits(seed, i) % 3);
  }
  float train(Network& network) const { return network.train({images}, labels); }

  Tensor images, labels;
};

Network trainee(const Options& options = {},
                const Polymorphic<Optimizer>& optimizer = Adam(0.01F)) {
  Network network(small_model().add(Dropout(0.25F)), {4, 1, 4, 4}, options);
  network.train_with(CrossEntropy(), optimizer);
  return network;
}

Floats all_values(const NamedTensors& tensors) {
  Floats all;
  for (const auto& [name, tensor] : tensors)
    all.insert(all.end(), tensor.values().begin(), tensor.values().end());
  return all;
}

TEST_CASE("replay gives the same bits, whatever happens between the steps") {
  const auto history = [](bool replay) {
    Network network = trainee({.replay = replay});
    std::vector<Floats> seen;
    Seed seed = 0;
    for (const int size : {4, 4, 4, 3, 4, 3, 3, 2, 5, 6, 4, 4}) {  // more sizes than are kept ready
      const Batch batch(size, ++seed);
      seen.push_back({batch.train(network)});
      seen.push_back(network.gradient("0.weight").values());
      seen.push_back(all_values(network.state().parameters));
      seen.push_back(all_values(network.state().optimizer));
      if (size != 4) continue;
      seen.push_back({network.test({batch.images}, batch.labels)});
      seen.push_back(network.predict({batch.images}).values());
      network.set_learning_rate(0.01F / static_cast<float>(seed));
      network.set_parameter("5.bias", random_tensor({3}, seed));
    }
    return seen;
  };
  CHECK(history(true) == history(false));
}

struct CountedFlatten : Flatten {
  explicit CountedFlatten(int& calls) : calls(&calls) {}
  void forward(const Call& call) override {
    ++*calls;
    Flatten::forward(call);
  }
  int* calls;
};

TEST_CASE("a replay runs no operator's host code") {
  const Batch batch(2, 1);
  for (const bool replay : {true, false}) {
    int calls = 0;
    Network network(Sequential().add(CountedFlatten(calls)), {2, 1, 4, 4}, {.replay = replay});
    for (int pass = 0; pass < 5; ++pass) network.predict({batch.images});
    CHECK(calls == (replay ? 2 : 5));
  }
}

TEST_CASE("a replay sees a new learning rate and new parameters") {
  Network network(Linear(1, false), {1, 1});
  network.train_with(MeanSquaredError(), Sgd(0));
  const Tensor one({1, 1}, Floats{1});
  const Tensor zero({1, 1});
  for (int step = 0; step < 3; ++step) network.train({one}, zero);
  network.set_parameter("weight", Tensor({1, 1}, Floats{4}));
  CHECK(network.train({one}, zero) == Catch::Approx(16));
  network.set_learning_rate(0.25F);
  CHECK(network.train({one}, zero) == Catch::Approx(16));
  CHECK(network.train({one}, zero) == Catch::Approx(4));
  CHECK(network.state().step.number == 6);
}

TEST_CASE("dropout draws a mask for each step, layer and seed, and only in training") {
  const Tensor ones({1, 1000}, Floats(1000, 1));
  const auto masks = [&](const Sequential& model, Seed seed) {
    Network network(model, ones.shape(), {.seed = seed});
    network.train_with(MeanSquaredError(), Sgd(0));
    std::vector<Floats> drawn;
    for (int step = 0; step < 4; ++step) {
      network.train({ones}, ones);
      CHECK(std::ranges::count(drawn, network.predictions().values()) == 0);
      drawn.push_back(network.predictions().values());
    }
    CHECK(network.test({ones}, ones) == 0);
    CHECK(network.predict({ones}).values() == ones.values());
    return drawn;
  };
  const Sequential once = Sequential().add(Dropout(0.75F));
  CHECK(masks(once, 1) == masks(once, 1));
  CHECK(masks(once, 1) != masks(once, 2));
  // Two layers that drew the same mask would keep a half.
  for (const Sequential& model : {once, Sequential().add(Dropout()).add(Dropout())}) {
    for (const Floats& mask : masks(model, 1)) {
      const auto kept = std::ranges::count(mask, 4.0F);
      CHECK(std::abs(kept - 250) < 60);  // over four standard deviations
      CHECK(kept + std::ranges::count(mask, 0.0F) == 1000);
    }
  }
}

TEST_CASE("a copy of a network, or of its state, goes on alone to the same bits") {
  const Batch batch(4, 1);
  Network original = trainee();
  Network assigned = trainee({.seed = 1});
  Network restored = trainee({.seed = 2}, Adam(1));
  for (int step = 0; step < 2; ++step) {  // so that each has a graph to replay
    for (Network* network : {&original, &assigned, &restored}) batch.train(*network);
  }
  const Floats before = all_values(original.state().parameters);
  Network copy = original;
  assigned = original;
  restored.set_state(original.state());
  batch.train(original);
  const Floats after = all_values(original.state().parameters);
  CHECK(after != before);
  for (Network* network : {&copy, &assigned, &restored}) {
    CHECK(all_values(network->state().parameters) == before);
    batch.train(*network);
    CHECK(all_values(network->state().parameters) == after);
  }
  CHECK(all_values(original.state().parameters) == after);
}

/// Follows the sum of all the gradients so far, which is a momentum of 1.
struct Tireless : Optimizer {
  using Optimizer::Optimizer;
  std::string kind() const override { return "tireless"; }
  std::vector<std::string> state_names() const override { return {"sum"}; }
  void update(const Descent& descent, const std::vector<float*>& state,
              cudaStream_t stream) const override {
    broadcast({Arithmetic::add, {descent.count}, {descent.count}, DataType::fp32}, state[0],
              descent.gradient, state[0], stream);
    sgd_update({}, {descent.count, descent.weights, state[0], descent.step}, nullptr, stream);
  }
};

TEST_CASE("a user's optimizer keeps its state in the network") {
  Network own = trainee({}, Tireless(0.01F));
  Network known = trainee({}, Sgd(0.01F, {.momentum = 1}));
  for (Seed step = 0; step < 4; ++step)
    CHECK(Batch(4, step).train(own) == Catch::Approx(Batch(4, step).train(known)));
  check_close(values_of(own.state().optimizer.at("5.bias.sum")),
              values_of(known.state().optimizer.at("5.bias.momentum_buffer")), fp32_layers);
}

TEST_CASE("a bad batch is refused, and changes nothing") {
  Network network = trainee();
  const Floats before = all_values(network.state().parameters);
  const Batch batch(2, 1);
  for (const float label : {3.0F, -1.0F, 0.5F, NAN}) {
    CHECK_THROWS_WITH(network.train({batch.images}, Tensor({2}, {0, label})),
                      ContainsSubstring("but the classes are 0 to 2"));
  }
  CHECK_THROWS_WITH(network.predictions(), ContainsSubstring("refused the last"));
  CHECK_THROWS_WITH(network.gradient("0.weight"), ContainsSubstring("no gradients"));
  CHECK_THROWS_WITH(network.train({batch.images}, Tensor({3})),
                    ContainsSubstring("loss (cross-entropy): the targets must be 2, not 3"));
  CHECK_THROWS_WITH(Batch(0, 1).train(network), ContainsSubstring("empty batch"));
  CHECK_THROWS_WITH(network.train({}, batch.labels), ContainsSubstring("1 input tensors, not 0"));
  CHECK(all_values(network.state().parameters) == before);
  CHECK(network.state().step.number == 0);
  CHECK(std::isfinite(batch.train(network)));
}

struct DoubledOnHost : Operator {
  std::string kind() const override { return "doubled"; }
  Shape output_shape(const Shapes& inputs) const override { return only_input(inputs); }
  void forward(const Call& call) override {
    call.output.mutable_values()[0] = 2 * call.input(0).values()[0];
  }
  void backward(const Call&, const Gradients&) override {}
};

TEST_CASE("an operator that works on the host is never replayed") {
  const Sequential model = Sequential().add(DoubledOnHost());
  const Tensor one({1}, Floats{1});
  const Tensor three({1}, Floats{3});
  Network replayed(model, {1});
  CHECK(replayed.predict({one}).values()[0] == 2);
  CHECK_THROWS_WITH(replayed.predict({three}), ContainsSubstring("0 (doubled): it uses values()"));

  Network plain(model, {1}, {.replay = false});
  plain.predict({one});
  CHECK(plain.predict({three}).values()[0] == 6);
}

TEST_CASE("settings and states that make no sense are refused") {
  CHECK_THROWS_WITH(trainee({}, Sgd(NAN)), ContainsSubstring("learning rate"));
  CHECK_THROWS_WITH(Sgd(1, {.nesterov = true}), ContainsSubstring("needs a momentum"));
  CHECK_THROWS_WITH(RmsProp(1, {.epsilon = -1}), ContainsSubstring("epsilon"));
  CHECK_THROWS_WITH(Adam(1, {.beta2 = 1}), ContainsSubstring("beta2"));
  CHECK_THROWS_AS(trainee({.type = DataType::fp16}), Unsupported);

  Network network = trainee();
  CHECK_THROWS_WITH(network.train_with(Hinge(), Sgd(1)), ContainsSubstring("already"));
  CHECK_THROWS_WITH(network.predictions(), ContainsSubstring("no pass yet"));
  CHECK_THROWS_WITH(network.gradient("5.bias"), ContainsSubstring("no gradients"));
  CHECK_THROWS_WITH(network.set_parameter("6.bias", Tensor({3})), "the network has no 6.bias");
  CHECK_THROWS_WITH(network.set_parameter("5.bias", Tensor({4})), "5.bias must be 3, not 4");
  State partial = trainee({.seed = 1}).state();
  partial.optimizer.erase("5.bias.exp_avg");
  CHECK_THROWS_WITH(network.set_state(partial), "5.bias.exp_avg is missing");
  CHECK(all_values(network.state().parameters) == all_values(trainee().state().parameters));

  Network bare(Sequential().add(Linear(2)).add(BatchNorm()), {1, 2});
  const Tensor x({1, 2});
  CHECK_THROWS_WITH(bare.train({x}, x), ContainsSubstring("train_with"));
  bare.train_with(MeanSquaredError(), Sgd(1));
  CHECK_THROWS_WITH(bare.train({x}, x), ContainsSubstring("1 (batch norm): training needs more"));

  Graph graph;
  const Value input = graph.input("x", {2});
  const Value inner = graph.apply("inner", MeanSquaredError(), {input, input});
  CHECK_THROWS_WITH(Network(graph, inner).train_with(MeanSquaredError(), Sgd(1)),
                    ContainsSubstring("inner (mean squared error): a loss can only"));
}

}  // namespace
}  // namespace warpbook::test
