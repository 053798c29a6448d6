// Recurrent layers and attention. data/make_sequence_results.py stores PyTorch's side, and
// gradient_test.cpp has the finite differences.
#include <algorithm>
#include <cmath>

#include "common/io/safetensors.hpp"
#include "common/verify_values.hpp"
#include "nn/checkpoint.hpp"
#include "tests/nn/support.hpp"

namespace warpbook::test {
namespace {

using namespace nn;
using Catch::Matchers::ContainsSubstring;

const Shape sequences{3, 2, 4};

Tensor from_pytorch(const std::string& name) {
  const Array array =
      read_safetensors(checkout_root() / "tests/nn/data/sequence_results.safetensors", name);
  return {Shape(array.shape), array.values};
}

Network every_module() {
  Sequential model;
  model.add("causal", MultiHeadAttention({.heads = 2, .is_causal = true}));
  model.add("relu", Rnn({.hidden = 5, .has_bias = false}, Rnn::Nonlinearity::relu));
  model.add("lstm", Lstm({.hidden = 2, .layers = 2, .is_bidirectional = true}));
  model.add("gru", Gru({.hidden = 3})).add("tanh", Rnn({.hidden = 4}));
  model.add("attention", MultiHeadAttention({.has_bias = false}));
  Network network(model, sequences, on_simt());
  load_weights(network, checkout_root() / "tests/nn/data/sequence_state_dict.safetensors");
  return network;
}

/// No output of it depends on a later step.
Network causal_network(float dropout, bool replay = true) {
  Options options = on_simt();
  options.replay = replay;
  Network network(Sequential()
                      .add("lstm", Lstm({.hidden = 4, .layers = 2, .dropout = dropout}))
                      .add("attention", MultiHeadAttention({.heads = 2, .is_causal = true})),
                  sequences, options);
  network.train_with(MeanSquaredError(), Adam(0.01F));
  return network;
}

TEST_CASE("sequence modules load PyTorch's weights, and give its outputs and gradients") {
  Network network = every_module();
  const Tensor x = from_pytorch("x");
  const Tensor y = from_pytorch("y");
  check_close(values_of(network.predict({x})), values_of(y), fp32_layers);

  network.train_with(MeanSquaredError(), Sgd(0));
  network.differentiate({x}, Tensor(y.shape()));
  CHECK(network.state().parameters.size() == 32);
  for (const auto& [name, parameter] : network.state().parameters) {
    const Verdict verdict =
        verify(network.gradient(name).values(),
               as_expected(values_of(from_pytorch("gradient/" + name))), fp32_layers.relative);
    INFO(name << ": " << describe(verdict));
    CHECK(verdict.passed);
  }
}

TEST_CASE("attention to another sequence gives PyTorch's outputs") {
  const Tensor q = from_pytorch("q"), k = from_pytorch("k"), v = from_pytorch("v");
  Graph graph;
  const Value y = graph.apply(
      "cross", Attention(2),
      {graph.input("q", q.shape()), graph.input("k", k.shape()), graph.input("v", v.shape())});
  check_close(values_of(Network(graph, y).predict({q, k, v})), values_of(from_pytorch("attended")),
              fp32_layers);
}

TEST_CASE("sequence modules start from PyTorch's ranges") {
  const Network network(Sequential().add("gru", Gru({.hidden = 24})).add(MultiHeadAttention()),
                        sequences);
  const auto largest = [&](const std::string& name) {
    return std::ranges::max(network.state().parameters.at(name).values());
  };
  const auto near = [](double spread) { return Catch::Approx(spread).epsilon(0.1); };
  CHECK(largest("gru.weight_ih_l0") == near(1 / std::sqrt(24)));
  CHECK(largest("gru.bias_hh_l0") == near(1 / std::sqrt(24)));
  CHECK(largest("1.in_proj_weight") == near(0.25));
  CHECK(largest("1.out_proj.weight") == near(1 / std::sqrt(24)));
  CHECK(largest("1.in_proj_bias") == 0);
  CHECK(largest("1.out_proj.bias") == 0);
}

TEST_CASE("a sequence model takes any length and batch") {
  Network network = causal_network(0);
  const Tensor longer = random_tensor({5, 3, 4}, 1);
  const Values all = values_of(network.predict({longer}));
  for (const Shape& shape : Shapes{{2, 3, 4}, {1, 1, 4}, {2, 0, 4}}) {
    const Tensor first(shape, {longer.values().begin(), longer.values().begin() + shape.size()});
    check_close(values_of(network.predict({first})),
                Values(all.begin(), all.begin() + shape.size()), fp32_layers);
  }
}

TEST_CASE("recurrent dropout acts only in training, with a new mask at each replayed step") {
  const Tensor x = random_tensor(sequences, 1), targets = random_tensor(sequences, 2);
  Network network = causal_network(0.5F);
  const float without = causal_network(0).test({x}, targets);
  CHECK(network.test({x}, targets) == without);

  network.set_learning_rate(0);
  std::vector<float> losses{without};
  for (int step = 0; step < 3; ++step) {
    const float loss = network.train({x}, targets);
    CHECK(std::ranges::count(losses, loss) == 0);
    losses.push_back(loss);
  }
}

TEST_CASE("a sequence model trains to the same bits replayed, or resumed from a checkpoint") {
  const auto take_step = [](Network& network) {
    const Tensor x = random_tensor(sequences, network.state().step.number);
    network.train({x}, x);
  };
  const TemporaryFolder folder;
  Network replayed = causal_network(0.5F);
  take_step(replayed);
  save_checkpoint(replayed, folder / "saved");
  Network eager = causal_network(0.5F, /*replay=*/false);
  load_checkpoint(eager, folder / "saved");
  for (int step = 0; step < 2; ++step) {
    take_step(replayed);
    take_step(eager);
  }
  for (const auto& [name, parameter] : replayed.state().parameters)
    CHECK(parameter.values() == eager.state().parameters.at(name).values());
}

/// Fusion may move the sum into attention's last product, but nothing into the other layers.
struct Block : Module {
  Value build(const Scope& scope, const Value& x) const override {
    const Value state = scope.apply("gru", Gru({.hidden = 16, .layers = 2, .dropout = 0.5F}), x);
    const Value bent = scope.apply("relu", Relu(), state);
    const Value attended = scope.apply("attention", MultiHeadAttention({.heads = 2}), bent);
    return scope.apply("add", Add(), {attended, bent});
  }
};

TEST_CASE("a sequence model is fused, drawn, and predicts in 16 bits") {
  Network network(Block(), sequences);
  const Tensor x = random_tensor(sequences, 1);
  const Values expected = values_of(network.predict({x}));
  for (const auto& [type, bound] : {std::pair{DataType::fp16, 2e-3}, {DataType::bf16, 1e-2}}) {
    INFO(name_of(type));
    Network fused = network.for_inference(type);
    const Values first = values_of(fused.predict({x}));
    check_close(first, expected, {bound, bound});
    CHECK(values_of(fused.predict({x})) == first);
    CHECK_THAT(fused.drawing(), ContainsSubstring(">gru<") && ContainsSubstring(">relu<") &&
                                    ContainsSubstring(">attention<") &&
                                    !ContainsSubstring(">add<"));
  }
}

TEST_CASE("a sequence layer that does not fit is refused by name") {
  const auto build = [](const Sequential::Layer& layer, const Shape& x = sequences) {
    return Network(Sequential().add("layer", layer), x);
  };
  CHECK_THROWS_WITH(build(Lstm({}), {2, 4}),
                    "layer (lstm): it takes sequences of time x batch x channel, not 2x4");
  CHECK_THROWS_WITH(build(Gru({.hidden = 0})), ContainsSubstring("(gru): the number of hidden"));
  CHECK_THROWS_WITH(build(Gru({.dropout = 2})), ContainsSubstring("must be from 0 to 1"));
  CHECK_THROWS_WITH(build(RecurrentLayers(Cell::gru, {})), ContainsSubstring("needs 5"));
  CHECK_THROWS_WITH(build(MultiHeadAttention({.heads = 3})),
                    ContainsSubstring("layer (attention): 3 heads cannot share 4 channels"));
  CHECK_THROWS_WITH(build(Attention(0), {3, 2, 6}), ContainsSubstring("number of heads is 0"));
  CHECK_THROWS_WITH(build(Attention(1)), ContainsSubstring("must split into thirds"));

  const Tensor wider({3, 2, 5}), no_steps({0, 2, 4});
  CHECK_THROWS_WITH(build(Lstm({})).predict({wider}),
                    ContainsSubstring("take 4 channels, but its input has 5"));
  CHECK_THROWS_WITH(build(Lstm({})).predict({no_steps}), ContainsSubstring("steps is 0"));

  const auto attend = [](const Shapes& inputs) { return Attention(2).output_shape(inputs); };
  CHECK_THROWS_WITH(attend({sequences, sequences}), ContainsSubstring("takes Q, K and V"));
  CHECK_THROWS_WITH(attend({sequences, {5, 1, 4}, {5, 1, 4}}), "K must be 5x2x4, not 5x1x4");
  CHECK_THROWS_WITH(attend({sequences, {5, 2, 4}, sequences}), "V must be 5x2x4, not 3x2x4");
}

}  // namespace
}  // namespace warpbook::test
