// The life of a network, with no kernel of its own: it is built, trained, tested, replayed as a
// CUDA graph and fused for inference. Its task is to tell which way an image's stripes run.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "common/io/files.hpp"
#include "common/program.hpp"
#include "common/timer.hpp"
#include "common/verify_values.hpp"
#include "nn/nn.hpp"

using namespace warpbook;
using namespace warpbook::nn;

// A class is a direction across the stripes.
constexpr std::array<HeightWidth, 4> directions{{{1, 0}, {0, 1}, {1, 1}, {1, -1}}};
constexpr int classes = directions.size();

struct Sizes {
  int batch = 8;
  int side = 4;
  int channels = 8;
  int steps = 20;
  int tested = 32;
};

struct Batch {
  Tensor images, labels;
};

Batch random_stripes(int count, int side, Seed seed) {
  constexpr float turn = 2 * std::numbers::pi_v<float>;
  constexpr float period = 4;  // in pixels
  constexpr float noise = 0.4F;
  std::vector<float> pixels, labels;
  for (int image = 0; image < count; ++image) {
    const int label = image % classes;
    const float phase = random_fraction(scramble(seed), image);
    for (int pixel = 0; pixel < side * side; ++pixel) {
      const int across = pixel / side * directions[label].h + pixel % side * directions[label].w;
      pixels.push_back(std::sin(turn * (across / period + phase)) +
                       noise * random_normal(seed, pixels.size()));
    }
    labels.push_back(label);
  }
  return {Tensor({count, 1, side, side}, std::move(pixels)), Tensor({count}, std::move(labels))};
}

// It has no bias, since the batch norm after it would subtract one again.
Conv2d three_by_three(int filters) {
  return Conv2d({.filters = filters, .padding = {1, 1}, .has_bias = false});
}

struct Residual : Module {
  Value build(const Scope& scope, const Value& x) const override {
    Value y = scope.apply("conv", three_by_three(x.shape.channels()), x);
    y = scope.apply("bn", BatchNorm(), y);
    y = scope.apply("add", Add(), {y, x});
    return scope.apply("relu", Relu(), y);
  }
};

Network make_network(const Sizes& sizes, const Options& options) {
  Sequential model;
  model.add("conv", three_by_three(sizes.channels)).add("bn", BatchNorm()).add("relu", Relu());
  model.add("block", Residual());
  model.add("pool", GlobalAveragePool()).add("dropout", Dropout(0.1F)).add("fc", Linear(classes));

  Network network(model, {sizes.batch, 1, sizes.side, sizes.side}, options);
  network.train_with(CrossEntropy(), Adam(0.03F));
  return network;
}

void print_test(const char* when, Network& network, const Batch& unseen) {
  const float loss = network.test({unseen.images}, unseen.labels);
  auto scores = network.predictions().values().begin();
  int right = 0;
  for (const float label : unseen.labels.values()) {
    if (std::max_element(scores, scores + classes) - scores == static_cast<int>(label)) ++right;
    scores += classes;
  }
  std::printf("%s training: loss %.2f, and %d of %zu unseen images right\n", when, loss, right,
              unseen.labels.values().size());
}

double microseconds_per_step(Network& network, const Batch& batch) {
  const auto step = [&] { network.train({batch.images}, batch.labels); };
  step();  // the first step of all makes plans, and the second is captured
  return median_microseconds(step);
}

// A new network that never replays is given the state of one that does. Both train on.
bool replays_faithfully(Network& network, const Sizes& sizes, const Batch& batch) {
  Network eager = make_network(sizes, {.replay = false});
  eager.set_state(network.state());
  const double launched = microseconds_per_step(eager, batch);
  const double replayed = microseconds_per_step(network, batch);
  std::printf("a step takes %.0f us kernel by kernel, and %.0f us as a graph%s\n", launched,
              replayed, timing_caveat);

  const NamedTensors& parameters = network.state().parameters;
  const auto differing = std::ranges::count_if(parameters, [&](const auto& named) {
    return named.second.values() != eager.state().parameters.at(named.first).values();
  });
  std::printf("replay: %s  %td of %zu tensors differ\n", differing == 0 ? "PASS" : "FAIL",
              differing, parameters.size());
  return differing == 0;
}

void print_layers(const char* title, const Network& network) {
  int count = 0;
  std::string names;
  for (const int index : network.graph().order(network.output_node())) {
    const Node& node = network.graph()[index];
    if (node.op.as<Holder>()) continue;
    ++count;
    names += " " + node.name;
  }
  std::printf("%d layers %s:%s\n", count, title, names.c_str());
}

bool fuses_faithfully(Network& network, const Tensor& images, Seed seed) {
  Network fused = network.for_inference(DataType::fp32);
  print_layers("as trained", network);
  print_layers("once fused", fused);
  constexpr double bound = 10 * standard_bounds.fp32;  // both sides round, at every layer
  const auto expected = as_expected(as_doubles(network.predict({images}).values()));
  return report("fusion", verify(fused.predict({images}).values(), expected, bound), seed);
}

int main(int argc, char** argv) {
  Sizes sizes;
  std::string picture;
  const std::vector<Flag> flags = {{"n", &sizes.batch, "images in a batch", classes},
                                   {"side", &sizes.side, "of an image"},
                                   {"c", &sizes.channels, "channels of each convolution"},
                                   {"steps", &sizes.steps, "of training"},
                                   {"tested", &sizes.tested, "images to test on"},
                                   {"svg", &picture, "a file for a drawing of the network"}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    constexpr int most_elements = 1 << 26;  // a pass keeps some twenty tensors of this size
    const int images = std::max(sizes.batch, sizes.tested);
    require_product("a layer", {images, sizes.channels, sizes.side, sizes.side}, most_elements);
    Network network = make_network(sizes, {.seed = seed});
    if (!picture.empty()) {
      if (!picture.ends_with(".svg")) throw BadInput("a picture's name must end in .svg");
      write_file(picture, network.drawing());
    }

    const Batch unseen = random_stripes(sizes.tested, sizes.side, seed);
    print_test("before", network, unseen);
    Batch batch;
    for (int step = 0; step < sizes.steps; ++step) {
      batch = random_stripes(sizes.batch, sizes.side, random_bits(seed, step));
      const float loss = network.train({batch.images}, batch.labels);
      if (step % 5 == 0) std::printf("step %2d: loss %.2f\n", step, loss);
    }
    print_test("after", network, unseen);

    const bool replays = replays_faithfully(network, sizes, batch);
    return fuses_faithfully(network, unseen.images, seed) && replays;
  });
}
