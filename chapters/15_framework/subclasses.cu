// An operator, a module, a loss and an optimizer that the framework lacks, and how to check them.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/program.hpp"
#include "common/verify_values.hpp"
#include "nn/nn.hpp"

using namespace warpbook;
using namespace warpbook::nn;

constexpr int block = 64;

__device__ std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// The operator: a product, element by element. Each factor's gradient is dy times the other.

__global__ void multiply(std::int64_t count, const float* a, const float* b, float* product) {
  const std::int64_t i = thread_index();
  if (i < count) product[i] = a[i] * b[i];
}

struct Multiply : Operator {
  std::string kind() const override { return "multiply"; }

  Shape output_shape(const Shapes& inputs) const override {
    require_inputs(inputs, 2, 2);
    require_shape("the second factor", inputs[1], inputs[0]);
    return inputs[0];
  }
  void forward(const Call& call) override {
    launch(call.input(0), call.input(1), call.output, call.stream);
  }
  void backward(const Call& call, const Gradients& gradients) override {
    launch(gradients.output, call.input(1), gradients.input(0), call.stream);
    launch(gradients.output, call.input(0), gradients.input(1), call.stream);
  }

  static void launch(const Tensor& a, const Tensor& b, Tensor& product, cudaStream_t stream) {
    if (element_bytes(a.type()) != sizeof(float)) throw Unsupported("its kernel takes only floats");
    multiply<<<ceil_div(a.size(), block), block, 0, stream>>>(
        a.size(), a.data<float>(), b.data<float>(), product.mutable_data<float>());
    CUDA_CHECK(cudaGetLastError());
  }
};

// The module: a gated linear unit, with a skip connection. Three layers read x.

struct Gated : Module {
  Value build(const Scope& scope, const Value& x) const override {
    const Value content = scope.apply("content", Linear(x.shape.channels()), x);
    const Value gate = scope.apply("gate", Linear(x.shape.channels()), x);
    const Value opening = scope.apply("sigmoid", Sigmoid(), gate);
    const Value passed = scope.apply("multiply", Multiply(), {content, opening});
    return scope.apply("add", Add(), {passed, x});
  }
};

// The loss: Huber's, a parabola out to an error of 1 and then a line, so that an outlier pulls no
// harder than that. A thread takes a row.

__global__ void huber(LossTensors tensors) {
  const auto [rows, columns, predictions, targets, losses, gradient] = tensors;
  const std::int64_t row = thread_index();
  if (row >= rows) return;
  float sum = 0;
  for (std::int64_t i = row * columns; i < (row + 1) * columns; ++i) {
    const float error = predictions[i] - targets[i];
    const float slope = fminf(fmaxf(error, -1), 1);
    sum += slope * (error - slope / 2);
    gradient[i] = slope / (rows * columns);
  }
  losses[row] = sum / columns;
}

struct Huber : Loss {
  std::string kind() const override { return "huber"; }

  void evaluate(const LossTensors& tensors, cudaStream_t stream) const override {
    huber<<<ceil_div(tensors.rows, block), block, 0, stream>>>(tensors);
    CUDA_CHECK(cudaGetLastError());
  }
};

// The optimizer: Adagrad, whose steps shrink with all the gradients that a weight has had.

constexpr float adagrad_epsilon = 1e-10F;  // for a weight that has had none

__global__ void adagrad(Descent descent, float* squares) {
  const std::int64_t i = thread_index();
  if (i >= descent.count) return;
  const float gradient = descent.gradient[i];
  const float rate = descent.step->learning_rate;
  squares[i] += gradient * gradient;
  descent.weights[i] -= rate * gradient / (sqrtf(squares[i]) + adagrad_epsilon);
}

struct Adagrad : Optimizer {
  using Optimizer::Optimizer;
  std::string kind() const override { return "adagrad"; }
  std::vector<std::string> state_names() const override { return {"sum"}; }

  void update(const Descent& descent, const std::vector<float*>& state,
              cudaStream_t stream) const override {
    adagrad<<<ceil_div(descent.count, block), block, 0, stream>>>(descent, state[0]);
    CUDA_CHECK(cudaGetLastError());
  }
};

// The checks.

using Doubles = std::vector<double>;

struct Batch {
  Tensor x, targets;
};

Doubles linear_on_host(const Network& network, const std::string& layer, const Doubles& x) {
  const std::vector<float>& weights = network.state().parameters.at(layer + ".weight").values();
  const std::vector<float>& bias = network.state().parameters.at(layer + ".bias").values();
  const std::size_t width = bias.size();  // of the input too
  Doubles y(x.size());
  for (std::size_t i = 0; i < y.size(); ++i) {
    const std::size_t row = i / width, column = i % width;
    y[i] = bias[column];
    for (std::size_t k = 0; k < width; ++k)
      y[i] += x[row * width + k] * weights[column * width + k];
  }
  return y;
}

Verdict check_loss(Network& network, const Batch& batch) {
  const Doubles x = linear_on_host(network, "first", as_doubles(batch.x.values()));
  const Doubles content = linear_on_host(network, "gated.content", x);
  const Doubles gate = linear_on_host(network, "gated.gate", x);
  Expected mean;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double y = x[i] + content[i] / (1 + std::exp(-gate[i]));
    const double error = std::abs(y - batch.targets.values()[i]);
    mean.add((error < 1 ? error * error / 2 : error - 0.5) / x.size());
  }
  return verify(std::vector{network.test({batch.x}, batch.targets)}, {mean}, standard_bounds.fp32);
}

// Chapter 13's finite differences. Nothing here knows what the network is made of.
Verdict check_gradients(Network& network, const Batch& batch) {
  constexpr float nudge = 1e-2F;
  constexpr double bound = 2e-3;  // floats allow little better, whatever the nudge
  std::vector<float> gradients;
  Doubles slopes;
  const NamedTensors originals = network.state().parameters;
  for (const auto& parameter : originals) {
    const std::string& name = parameter.first;
    const auto loss_at = [&](std::int64_t i, float offset) -> double {
      Tensor nudged = parameter.second;
      nudged.mutable_values()[i] += offset;
      network.set_parameter(name, nudged);
      return network.differentiate({batch.x}, batch.targets);
    };
    network.differentiate({batch.x}, batch.targets);
    const std::vector<float> gradient = network.gradient(name).values();
    for (std::int64_t i = 0; i < std::ssize(gradient); ++i) {
      gradients.push_back(gradient[i]);
      slopes.push_back((loss_at(i, nudge) - loss_at(i, -nudge)) / (2 * nudge));
    }
    network.set_parameter(name, parameter.second);
  }
  std::printf("%zu weights in %zu tensors\n", slopes.size(), originals.size());
  return verify(gradients, as_expected(slopes), bound);
}

// The host takes the same steps, by the network's own gradients. The rate falls at each, which a
// kernel that was captured with its rate would miss.
Verdict check_steps(Network& network, const Batch& batch, int steps) {
  const std::string name = "first.weight";
  Doubles weights = as_doubles(network.state().parameters.at(name).values());
  Doubles squares(weights.size());
  for (int step = 0; step < steps; ++step) {
    const float rate = network.optimizer()->learning_rate() / std::sqrt(step + 1.0F);
    network.set_learning_rate(rate);
    const float loss = network.train({batch.x}, batch.targets);
    std::printf("step %d: rate %.3f, loss %.3f\n", step, rate, loss);
    const Doubles gradient = as_doubles(network.gradient(name).values());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      squares[i] += gradient[i] * gradient[i];
      weights[i] -= rate * gradient[i] / (std::sqrt(squares[i]) + adagrad_epsilon);
    }
  }
  const double bound = standard_bounds.fp32 * std::sqrt(steps);  // each step rounds again
  return verify(network.state().parameters.at(name).values(), as_expected(weights), bound);
}

int main(int argc, char** argv) {
  int rows = 8;
  int width = 3;
  int steps = 4;
  const std::vector<Flag> flags = {{"n", &rows, "vectors in the batch"},
                                   {"width", &width, "of each vector"},
                                   {"steps", &steps, "of training"}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    constexpr int most_rows = 256, widest = 12;
    if (rows > most_rows || width > widest) {
      throw Unsupported("beyond " + describe(Shape{most_rows, widest}) +
                        ", one weight moves the loss too little for floats to show its slope");
    }
    const Shape shape{rows, width};
    const Batch batch{Tensor(shape, random_vector(shape.size(), seed)),
                      Tensor(shape, random_vector(shape.size(), seed + 1))};

    const auto model = Sequential().add("first", Linear(width)).add("gated", Gated());
    Network network(model, shape, {.seed = seed});
    network.train_with(Huber(), Adagrad(0.1F));

    const bool has_right_loss = report("loss", check_loss(network, batch), seed);
    const bool has_right_slopes = report("gradients", check_gradients(network, batch), seed);
    return report("optimizer", check_steps(network, batch, steps), seed) && has_right_loss &&
           has_right_slopes;
  });
}
