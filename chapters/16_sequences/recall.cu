// Two small networks learn to name the symbol that came a few steps ago. An LSTM must carry it
// along in its state, and attention can look it up.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "common/reference/attention.hpp"
#include "common/reference/recurrent.hpp"
#include "common/verify_values.hpp"
#include "nn/nn.hpp"

using namespace warpbook;
using namespace warpbook::nn;

using Values = std::vector<double>;

constexpr int symbols = 3;

struct Settings {
  int batch = 16;
  int length = 5;
  int delay = 2;
  int width = 16;
  int steps = 50;
  int tested = 32;
  int demand = 80;
};

struct Sequences {
  Tensor tokens, labels;
};

// A token is a channel for each symbol and one for each position, of which two are 1. Attention
// has no other way to tell the order. Until there is one old enough, the first symbol is wanted.
Sequences random_sequences(const Settings& settings, int count, Seed seed) {
  const int channels = symbols + settings.length;
  Sequences made{Tensor({settings.length, count, channels}), Tensor({settings.length, count})};
  for (int time = 0; time < settings.length; ++time) {
    for (int item = 0; item < count; ++item) {
      const auto symbol_at = [&](int when) {
        return random_bits(seed, when * count + item) % symbols;
      };
      const std::size_t token = time * count + item;
      made.tokens.mutable_values()[token * channels + symbol_at(time)] = 1;
      made.tokens.mutable_values()[token * channels + symbols + time] = 1;
      made.labels.mutable_values()[token] = symbol_at(std::max(time - settings.delay, 0));
    }
  }
  return made;
}

double percent_right(Network& network, const Sequences& unseen) {
  auto scores = network.predict({unseen.tokens}).values().begin();
  double right = 0;
  for (const float label : unseen.labels.values()) {
    right += std::max_element(scores, scores + symbols) == scores + static_cast<int>(label);
    scores += symbols;
  }
  return 100 * right / unseen.labels.size();
}

// The trained networks once more, in float64, on one sequence.

Values parameter(const Network& network, const std::string& name) {
  return as_doubles(network.state().parameters.at(name).values());
}

Values linear(const Network& network, const std::string& prefix, const Values& x) {
  const Values weights = parameter(network, prefix + "weight");
  const Values bias = parameter(network, prefix + "bias");
  const std::size_t depth = weights.size() / bias.size();
  Values y;
  for (std::size_t first = 0; first < x.size(); first += depth) {
    for (std::size_t row = 0; row < bias.size(); ++row) {
      y.push_back(bias[row]);
      for (std::size_t i = 0; i < depth; ++i) y.back() += weights[row * depth + i] * x[first + i];
    }
  }
  return y;
}

Values lstm_on_host(const Network& network, const Settings& settings, const Values& x) {
  const auto of = [&](const std::string& name) {
    return parameter(network, "lstm." + name + "_l0");
  };
  const reference::Recurrent lstm(
      {Cell::lstm, settings.length, 1, symbols + settings.length, settings.width},
      {x, {{of("weight_ih"), of("weight_hh"), of("bias_ih"), of("bias_hh")}}});
  return linear(network, "head.", lstm.results().output);
}

Values attention_on_host(const Network& network, const Settings& settings, const Values& x) {
  const Values packed = linear(network, "attention.in_proj_", linear(network, "embed.", x));
  Values parts[3];
  for (std::size_t i = 0; i < packed.size(); ++i)
    parts[i / settings.width % 3].push_back(packed[i]);
  const AttentionProblem problem{1, 1, settings.length, settings.length, settings.width, true};
  Values attended;
  for (const Expected& element : reference::attention(problem, {parts[0], parts[1], parts[2]}))
    attended.push_back(element.value);
  return linear(network, "head.", linear(network, "attention.out_proj.", attended));
}

bool learns(const std::string& name, const Sequential& model, float rate,
            decltype(lstm_on_host)& on_host, const Settings& settings, Seed seed) {
  const Sequences unseen = random_sequences(settings, settings.tested, seed);
  // Products this small gain nothing from tensor cores, which are slow to simulate.
  Network network(model, unseen.tokens.shape(),
                  {.seed = seed, .convolution = {.main_loop = MainLoop::simt}});
  network.train_with(CrossEntropy(), Adam(rate));

  const double before = percent_right(network, unseen);
  for (int step = 0; step < settings.steps; ++step) {
    const Sequences batch = random_sequences(settings, settings.batch, random_bits(seed, step));
    const float loss = network.train({batch.tokens}, batch.labels);
    if (step % 10 == 0) std::printf("%s, step %2d: loss %.2f\n", name.c_str(), step, loss);
  }
  const double after = percent_right(network, unseen);
  const bool has_learned = after >= settings.demand;
  std::printf("%s learns: %s  from %.0f%% right to %.0f%%, and %d%% is demanded\n", name.c_str(),
              has_learned ? "PASS" : "FAIL", before, after, settings.demand);

  constexpr double bound = 10 * standard_bounds.fp32;  // every layer rounds, at every step
  const Tensor one = random_sequences(settings, 1, seed).tokens;
  const Values expected = on_host(network, settings, as_doubles(one.values()));
  const Verdict verdict = verify(network.predict({one}).values(), as_expected(expected), bound);
  return report(name + " against the host", verdict, seed) && has_learned;
}

int main(int argc, char** argv) {
  Settings settings;
  const std::vector<Flag> flags = {
      {"n", &settings.batch, "sequences in a batch"},
      {"length", &settings.length, "of a sequence"},
      {"delay", &settings.delay, "how many steps ago the wanted symbol came", 0},
      {"width", &settings.width, "channels of the hidden layers"},
      {"steps", &settings.steps, "of training"},
      {"tested", &settings.tested, "sequences to test on"},
      {"demand", &settings.demand, "per cent of their symbols that must be right", 0}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    constexpr int most_elements = 1 << 24;  // a pass keeps some dozens of tensors of this size
    const int sequences = std::max(settings.batch, settings.tested);
    const int widest = std::max(settings.width, settings.length);
    require_product("a layer", {settings.length, sequences, widest}, most_elements);
    require_product("its weights", {settings.width, widest}, most_elements);
    if (settings.delay >= settings.length) throw BadInput("--delay must be less than --length");
    if (settings.demand > 100) throw BadInput("--demand can be at most 100");

    Sequential recurrent, attending;
    recurrent.add("lstm", Lstm({.hidden = settings.width})).add("head", Linear(symbols));
    attending.add("embed", Linear(settings.width));
    attending.add("attention", MultiHeadAttention({.is_causal = true}));
    attending.add("head", Linear(symbols));

    bool passed = learns("lstm", recurrent, 0.1F, lstm_on_host, settings, seed);
    passed &= learns("attention", attending, 0.03F, attention_on_host, settings, seed);
    return passed;
  });
}
