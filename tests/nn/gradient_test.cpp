// Each operator and loss: its values against PyTorch's, and its gradients against finite
// differences. Then the same for graphs that fork, and for a user's classes.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "kernels/primitives/broadcast.hpp"
#include "tests/nn/support.hpp"

namespace warpbook::test {
namespace {

using namespace nn;

// Differences in fp32 are good to about 1e-4, and a wrong formula is off by about 1.
constexpr double gradient_bound = 3e-3;

/// Moves all of a parameter's elements at once, each up or down, and compares the slope of the loss
/// with the gradient's. Returns the worst error over the parameters, relative to the gradient's
/// size.
double gradient_error(Network& network, const Inputs& inputs, const Tensor& targets) {
  constexpr float step = 1.0F / 256;
  constexpr Seed directions = 3;
  double worst = 0;
  int checked = 0;
  for (const int node : network.graph().order(network.output_node())) {
    const auto* const parameter = network.graph()[node].op.as<Parameter>();
    if (!parameter || !parameter->settings.is_learned) continue;
    const std::string& name = network.graph()[node].name;
    const Tensor original = network.state().parameters.at(name);
    network.differentiate(inputs, targets);
    const Values gradient = values_of(network.gradient(name));
    for (Seed direction = 0; direction < directions; ++direction) {
      const auto sign = [&](std::size_t i) { return random_bits(direction, i) % 2 ? 1.0F : -1.0F; };
      const auto loss_at = [&](float distance) -> double {
        Tensor moved = original;
        for (std::size_t i = 0; i < gradient.size(); ++i)
          moved.mutable_values()[i] += distance * sign(i);
        network.set_parameter(name, moved);
        return network.differentiate(inputs, targets);
      };
      double slope = 0;
      double squares = 0;
      for (std::size_t i = 0; i < gradient.size(); ++i) {
        slope += gradient[i] * sign(i);
        squares += gradient[i] * gradient[i];
      }
      const double measured = (loss_at(step) - loss_at(-step)) / (2 * step);
      const double error = std::abs(measured - slope) / std::sqrt(squares);
      if (!std::isfinite(error)) return INFINITY;
      worst = std::max(worst, error);
    }
    network.set_parameter(name, original);
    ++checked;
  }
  REQUIRE(checked > 0);
  return worst;
}

/// Under the mean squared error, with targets near the predictions: a small loss has small
/// rounding errors.
double gradient_error(Network& network, const Inputs& inputs = {}) {
  network.train_with(MeanSquaredError(), Sgd(0));
  Tensor targets = random_tensor(network.graph()[network.output_node()].shape, 1);
  network.differentiate(inputs, targets);
  const std::vector<float>& predictions = network.predictions().values();
  for (std::size_t i = 0; i < predictions.size(); ++i)
    targets.mutable_values()[i] = predictions[i] + targets.values()[i] / 4;
  return gradient_error(network, inputs, targets);
}

/// An operator whose inputs are all parameters, so that each has a gradient.
Network on_parameters(const Polymorphic<Operator>& op, const std::vector<Tensor>& tensors) {
  const auto name = [](std::size_t i) { return "x" + std::to_string(i); };
  Graph graph;
  std::vector<Value> inputs;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const bool is_statistic = op.as<BatchNormalisation>() && i >= BatchNormalisation::running_mean;
    inputs.push_back(Scope(graph).parameter(name(i), tensors[i].shape(), {0, 0, !is_statistic}));
  }
  const Value output = graph.apply("tested", op, inputs);
  Network network(graph, output);
  for (std::size_t i = 0; i < tensors.size(); ++i) network.set_parameter(name(i), tensors[i]);
  return network;
}

std::vector<Tensor> inputs_of(const StoredCase& stored) {
  std::vector<Tensor> inputs;
  for (std::string name = "x0"; stored.fields.contains(name); ++name[1])
    inputs.push_back(stored_tensor(Shape(stored.extents(name + "_shape")), stored[name]));
  return inputs;
}

/// A case's name is one of these, and perhaps a slash and a remark.
const std::map<std::string, Polymorphic<Operator>>& operators() {
  static const std::map<std::string, Polymorphic<Operator>> table{
      {"holder", Concatenate()},
      {"add", Add()},
      {"matrix product", MatrixProduct()},
      {"convolution", Convolution({.padding = {1, 1}})},
      {"grouped convolution", Convolution({{2, 1}, {0, 1}, {1, 2}, 2})},
      {"max pool", MaxPool({{3, 3}, {2, 2}, {1, 1}})},
      {"average pool", AveragePool({.ceil_mode = true})},
      {"global average pool", GlobalAveragePool()},
      {"batch norm", BatchNormalisation()},
      {"concatenate", Concatenate()},
      {"concatenate first axis", Concatenate(0)},
      {"concatenate last axis", Concatenate(-1)},
      {"flatten", Flatten()},
      {"relu", Relu()},
      {"relu6", Relu6()},
      {"leaky relu", LeakyRelu(0.25F)},
      {"prelu", ParametricRelu()},
      {"sigmoid", Sigmoid()},
      {"tanh", Tanh()},
      {"gelu", Gelu()},
      {"silu", Silu()}};
  return table;
}

void check_operator(const Polymorphic<Operator>& op, const StoredCase& stored) {
  Network network = on_parameters(op, inputs_of(stored));
  CHECK(gradient_error(network) <= gradient_bound);
  network.differentiate({}, Tensor(Shape(stored.extents("y_shape"))));
  check_close(values_of(network.predictions()), stored["y"], fp32_layers);
}

void check_loss(const Polymorphic<Loss>& loss, const StoredCase& stored) {
  const std::vector<Tensor> inputs = inputs_of(stored);
  Network network = on_parameters(Concatenate(), {inputs[0]});
  network.train_with(loss, Sgd(0));
  check_close({network.test({}, inputs[1])}, stored["y"], {1e-5});
  CHECK(gradient_error(network, {}, inputs[1]) <= gradient_bound);
}

TEST_CASE("each operator and loss gives PyTorch's values, and passes a gradient check") {
  const std::map<std::string, Polymorphic<Loss>> losses{{"mean squared error", MeanSquaredError()},
                                                        {"cross-entropy", CrossEntropy()},
                                                        {"hinge", Hinge()}};
  std::size_t kinds = 0;
  for (const StoredCase& stored : pytorch_results("operators.txt")) {
    INFO(stored.name);
    const std::string kind = stored.name.substr(0, stored.name.find('/'));
    if (kind == stored.name) ++kinds;
    losses.contains(kind) ? check_loss(losses.at(kind), stored)
                          : check_operator(operators().at(kind), stored);
  }
  CHECK(kinds == operators().size() + losses.size());
}

TEST_CASE("dropout passes a gradient check") {
  for (const Shape& shape : Shapes{{4, 9}, {2, 2, 3, 2, 2}}) {
    Network network = on_parameters(Dropout(0.3F), {random_tensor(shape, 2)});
    CHECK(gradient_error(network) <= gradient_bound);
  }
}

TEST_CASE("recurrent layers pass a gradient check, dropout included") {
  const Tensor x = random_tensor({3, 2, 2}, 2);
  const Sequential model =
      Sequential()
          .add(Rnn({.hidden = 3, .layers = 2, .dropout = 0.3F, .has_bias = false}))
          .add(Gru({.hidden = 2, .is_bidirectional = true, .has_bias = false}));
  Network stacked(model, x.shape(), on_simt());
  CHECK(gradient_error(stacked, {x}) <= gradient_bound);
  Network lstm(Lstm({.hidden = 2}), x.shape(), on_simt());
  CHECK(gradient_error(lstm, {x}) <= gradient_bound);
}

TEST_CASE("attention passes a gradient check, with one input or three") {
  Network packed = on_parameters(Attention(2, /*is_causal=*/true), {random_tensor({3, 2, 12}, 2)});
  CHECK(gradient_error(packed) <= gradient_bound);
  Network cross = on_parameters(
      Attention(2),
      {random_tensor({2, 2, 4}, 2), random_tensor({3, 2, 4}, 3), random_tensor({3, 2, 4}, 4)});
  CHECK(gradient_error(cross) <= gradient_bound);
}

/// Every way for a tensor to have several readers.
struct Forks : Module {
  Value build(const Scope& scope, const Value& x) const override {
    const Linear linear(x.shape.channels());
    const Value first = scope.apply("shared", linear, x);
    const Value bent = scope.apply("tanh", Tanh(), first);
    const Value second = scope.apply("shared", linear, bent);
    const Value doubled = scope.apply("doubled", Add(), {second, second});
    const Value skip = scope.apply("skip", Add(), {first, doubled});
    scope.apply("unused", Linear(2), skip);
    return scope.apply("all", Concatenate(),
                       {skip, first, x, scope.apply("other", linear, x), skip});
  }
};

TEST_CASE("gradients add up over shared inputs, shared weights, x + x and skip connections") {
  const Tensor x = random_tensor({2, 3, 4}, 3);
  Network network(Sequential().add(Linear(3)).add(Forks()), x.shape());
  CHECK(network.state().parameters.size() == 6);
  CHECK(network.state().parameters.contains("1.shared.weight"));
  CHECK(gradient_error(network, {x}) <= gradient_bound);
}

void combine(Arithmetic how, const void* a, const void* b, void* result, std::int64_t count,
             cudaStream_t stream) {
  broadcast({how, {count}, {count}, DataType::fp32}, a, b, result, stream);
}

struct Square : Operator {
  explicit Square(bool forgets_the_two) : forgets_the_two(forgets_the_two) {}

  std::string kind() const override { return "square"; }
  Shape output_shape(const Shapes& inputs) const override { return only_input(inputs); }
  void forward(const Call& call) override {
    const auto* const x = call.input(0).data<float>();
    combine(Arithmetic::multiply, x, x, call.output.mutable_data(), call.output.size(),
            call.stream);
  }
  void backward(const Call& call, const Gradients& gradients) override {
    void* const dx = gradients.input(0).mutable_data();
    combine(Arithmetic::multiply, call.input(0).data(), gradients.output.data(), dx,
            call.output.size(), call.stream);
    if (!forgets_the_two) combine(Arithmetic::add, dx, dx, dx, call.output.size(), call.stream);
  }

  bool forgets_the_two;
};

TEST_CASE("a user's operator passes the check, unless its backward pass is wrong") {
  const Tensor x = random_tensor({3, 4}, 4);
  Network right = on_parameters(Square(false), {x});
  CHECK(gradient_error(right) <= gradient_bound);
  Network wrong = on_parameters(Square(true), {x});
  CHECK(gradient_error(wrong) > 100 * gradient_bound);
  CHECK_THROWS_WITH(right.for_inference(DataType::fp16).predict({}),
                    "tested (square): it needs floats, but a tensor holds fp16");
}

struct DoubledError : Loss {
  std::string kind() const override { return "doubled error"; }
  void evaluate(const LossTensors& tensors, cudaStream_t stream) const override {
    squared_error(tensors, stream);
    const auto twice = [&](float* values, std::int64_t count) {
      combine(Arithmetic::add, values, values, values, count, stream);
    };
    twice(tensors.losses, tensors.rows);
    twice(tensors.gradient, tensors.rows * tensors.columns);
  }
};

TEST_CASE("a user's loss passes the check") {
  Network network = on_parameters(Concatenate(), {Tensor({2, 2}, {1, 2, 3, 4})});
  network.train_with(DoubledError(), Sgd(0));
  CHECK(network.test({}, Tensor({2, 2})) == Catch::Approx(15));
  CHECK(gradient_error(network, {}, Tensor({2, 2})) <= gradient_bound);
}

}  // namespace
}  // namespace warpbook::test
