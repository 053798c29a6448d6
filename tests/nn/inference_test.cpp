// Prediction, fusion, errors that name a layer, and the drawing.
#include <algorithm>
#include <functional>
#include <utility>

#include "tests/nn/support.hpp"

namespace warpbook::test {
namespace {

using namespace nn;
using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;

struct Recipe : Module {
  using Steps = std::function<Value(const Scope&, const Value&)>;
  explicit Recipe(Steps steps) : steps(std::move(steps)) {}
  Value build(const Scope& scope, const Value& x) const override { return steps(scope, x); }
  Steps steps;
};

Recipe plus_its_input(const Sequential& branch) {
  return Recipe([=](const Scope& scope, const Value& x) {
    return scope.apply("add", Add(), {x, scope.apply("branch", branch, x)});
  });
}

Sequential residual_model() {
  const Conv2d convolution({.filters = 8, .padding = {1, 1}, .has_bias = false});
  return Sequential()
      .add("stem", Sequential().add(Conv2d({.filters = 8})).add(BatchNorm()).add(Relu6()))
      .add("block", plus_its_input(Sequential().add(convolution).add(BatchNorm()).add(Dropout())))
      .add("relu", Relu())
      .add("plain", plus_its_input(Sequential().add(convolution)))
      .add("pool", GlobalAveragePool())
      .add("head", Sequential().add(Linear(5)).add(BatchNorm()).add(Silu()));
}

/// With normalisation that is far from doing nothing, as it is at first.
Network as_if_trained(const Module& model, const Shape& input) {
  Network network(model, input);
  Seed seed = 0;
  for (const auto& [name, tensor] : network.state().parameters) {
    if (tensor.shape().rank() != 1) continue;
    Tensor values = random_tensor(tensor.shape(), ++seed);
    for (float& value : values.mutable_values())
      value = name.ends_with("running_var") ? 0.5F + value * value : value / 2;
    network.set_parameter(name, values);
  }
  return network;
}

Names layers_of(const Network& network) {
  Names kinds;
  for (const int node : network.graph().order(network.output_node())) {
    const Polymorphic<Operator>& op = network.graph()[node].op;
    if (!op.as<Holder>()) kinds.push_back(op->kind());
  }
  return kinds;
}

/// Checks that fusion changes no output, and returns the layers that it leaves.
Names fused_layers(Network& network, const Inputs& inputs) {
  const Values expected = values_of(network.predict(inputs));
  Network fused = network.for_inference(DataType::fp32);
  check_close(values_of(fused.predict(inputs)), expected, fp32_layers);
  return layers_of(fused);
}

/// Builds for one vector, and runs on three.
Names fused_layers(const Module& model) {
  Network network = as_if_trained(model, {1, 4});
  const Tensor x = random_tensor({3, 4}, 1);
  return fused_layers(network, {x});
}

TEST_CASE("a batch of any size gives each example the same prediction") {
  Network network = as_if_trained(residual_model(), {2, 3, 5, 5});
  const Tensor film = random_tensor({2, 2, 3, 5, 5}, 1);
  const Values all = values_of(network.predict({film}));
  CHECK(network.predictions().shape() == Shape{2, 2, 5});
  for (const std::int64_t size : {3, 1, 0}) {
    const Shape shape{size, 3, 5, 5};
    const Tensor first(shape, {film.values().begin(), film.values().begin() + shape.size()});
    check_close(values_of(network.predict({first})), Values(all.begin(), all.begin() + size * 5),
                fp32_layers);
  }
}

TEST_CASE("fusion leaves fewer layers, and the same outputs in each type") {
  Network network = as_if_trained(residual_model(), {1, 3, 5, 5});
  CHECK(layers_of(network).size() == 14);
  const Tensor x = random_tensor({3, 3, 6, 5}, 1);
  const Values expected = values_of(network.predict({x}));
  for (const auto& [type, bound] : {std::pair{DataType::fp32, 1e-4},
                                    {DataType::tf32, 5e-3},
                                    {DataType::fp16, 5e-3},
                                    {DataType::bf16, 3e-2}}) {
    INFO(name_of(type));
    Network fused = network.for_inference(type);
    CHECK(layers_of(fused) == Names{"convolution, relu6", "convolution, relu", "convolution",
                                    "global average pool", "matrix product, silu"});
    const Values first = values_of(fused.predict({x}));
    CHECK(fused.predictions().type() == type);
    check_close(first, expected, {bound, bound});
    CHECK(values_of(fused.predict({x})) == first);
  }
  CHECK(values_of(network.predict({x})) == expected);
}

TEST_CASE("layers that cannot be fused run in 16 bits too") {
  const Sequential model =
      Sequential().add(BatchNorm()).add(Prelu(true)).add(MaxPool()).add(Flatten()).add(Tanh());
  const Tensor x = random_tensor({2, 3, 4, 4}, 1);
  Network network = as_if_trained(model, x.shape());
  for (const DataType type : {DataType::fp16, DataType::bf16}) {
    check_close(values_of(network.for_inference(type).predict({x})),
                values_of(network.predict({x})), {.absolute = 2e-2});
  }
}

TEST_CASE("fusion leaves alone a tensor that has a second reader") {
  const auto then_skip_over = [](const Sequential::Layer& layer) {
    return fused_layers(Sequential().add(Linear(4)).add(plus_its_input(Sequential().add(layer))));
  };
  CHECK(then_skip_over(BatchNorm()) == Names{"matrix product", "batch norm", "add"});
  CHECK(then_skip_over(Relu()) == Names{"matrix product", "relu", "add"});
  CHECK(then_skip_over(Dropout()) == Names{"matrix product", "add"});
}

TEST_CASE("fusion keeps the order of the layers, and weights that they share") {
  const Sequential linear = Sequential().add(Linear(4));
  CHECK(fused_layers(Sequential(linear).add(Relu()).add(BatchNorm()).add(Gelu())) ==
        Names{"matrix product, relu", "batch norm", "gelu"});
  CHECK(fused_layers(plus_its_input(Sequential(linear).add(Relu()))) ==
        Names{"matrix product, relu", "add"});
  CHECK(fused_layers(Sequential().add(plus_its_input(linear)).add(BatchNorm())) ==
        Names{"matrix product", "batch norm"});
  CHECK(fused_layers(Sequential(linear).add(LeakyRelu())) == Names{"matrix product", "leaky_relu"});
  CHECK(fused_layers(Sequential().add("a", linear).add(BatchNorm()).add("a", linear)) ==
        Names{"matrix product", "matrix product"});
}

TEST_CASE("fusion leaves a sum that would repeat a term for a larger batch") {
  const Recipe plus_a_constant([](const Scope& scope, const Value& x) {
    const Value constant = scope.apply("tanh", Tanh(), scope.parameter("p", {1, 4}, {.spread = 1}));
    return scope.apply("add", Add(), {scope.apply("linear", Linear(4), x), constant});
  });
  CHECK(fused_layers(plus_a_constant) == Names{"matrix product", "tanh", "add"});

  Graph graph;
  const Value product = Scope(graph).apply("linear", Linear(4), graph.input("a", {1, 4}));
  const Value sum = graph.apply("add", Add(), {product, graph.input("b", {1, 4})});
  Network network(graph, sum);
  const Tensor one = random_tensor({1, 4}, 1);
  const Tensor three = random_tensor({3, 4}, 2);
  CHECK(fused_layers(network, {one, three}) == Names{"matrix product", "add"});
  CHECK(fused_layers(network, {three, one}) == Names{"matrix product", "add"});
}

TEST_CASE("a mismatch names the layer") {
  const auto build = [](const Sequential::Layer& layer) {
    return Network(Sequential().add("body", Sequential().add("odd", layer)), {2, 3, 4, 4});
  };
  CHECK_THROWS_WITH(build(Linear(2)), ContainsSubstring("body.odd (matrix product): it takes vec"));
  CHECK_THROWS_WITH(build(Linear(-1)), ContainsSubstring("body.odd.outputs is -1"));
  CHECK_THROWS_WITH(build(Conv2d({.size = {5, 5}})), ContainsSubstring("body.odd (convolution)"));
  CHECK_THROWS_WITH(build(Conv2d({.groups = 2})), ContainsSubstring("body.odd (convolution)"));
  CHECK_THROWS_WITH(build(Conv2d({.groups = 0})), ContainsSubstring("body.odd.groups is 0"));
  CHECK_THROWS_WITH(build(MaxPool({.window = {5, 5}})), ContainsSubstring("body.odd (max pool)"));
  CHECK_THROWS_WITH(build(Dropout(2)), ContainsSubstring("body.odd (dropout)"));
  CHECK_THROWS_WITH(build(Add()), ContainsSubstring("body.odd (add): it has too few inputs"));
  CHECK_THROWS_WITH(
      build(plus_its_input(Sequential().add(MaxPool()))),
      ContainsSubstring("body.odd.add (add)") && ContainsSubstring("given 2x3x4x4, 2x3x2x2"));

  Network network(residual_model(), {1, 3, 5, 5});
  const Tensor grey({1, 1, 5, 5});
  CHECK_THROWS_WITH(network.predict({grey}),
                    ContainsSubstring("stem.0 (convolution): its weights take 3 channels"));
}

/// The names of an XML document's elements. Fails the test unless each is closed in its turn.
Names elements_of(const std::string& document) {
  Names all;
  Names open;
  for (auto at = document.find('<'); at != std::string::npos; at = document.find('<', at + 1)) {
    const std::string tag = document.substr(at + 1, document.find('>', at) - at - 1);
    if (tag.starts_with('/')) {
      REQUIRE((!open.empty() && open.back() == tag.substr(1)));
      open.pop_back();
    } else {
      all.push_back(tag.substr(0, tag.find(' ')));
      if (!tag.ends_with('/')) open.push_back(all.back());
    }
  }
  CHECK(open.empty());
  return all;
}

TEST_CASE("the drawing has a dot for each layer, a line for each reader, and names as text") {
  Network network(residual_model().add("</text><script>\"&\x01\xE9", Relu()), {2, 3, 5, 5});
  network.train_with(CrossEntropy(), Sgd(1));
  const std::string drawing = network.drawing();
  const Names elements = elements_of(drawing);
  CHECK(elements.at(0) == "svg");
  CHECK(std::ranges::count(elements, "circle") == 15 + 3);    // and the input, targets and loss
  CHECK(std::ranges::count(elements, "polyline") == 15 + 4);  // and two skips, and two to the loss
  CHECK(std::ranges::count(elements, "script") == 0);
  CHECK_THAT(drawing, ContainsSubstring(">&lt;/text&gt;&lt;script&gt;&quot;&amp;\uFFFD\uFFFD<"));
  CHECK_THAT(drawing, ContainsSubstring(">block.branch.0<") && ContainsSubstring(">8x3x3x3, 8<"));
}

}  // namespace
}  // namespace warpbook::test
