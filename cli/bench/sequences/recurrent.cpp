#include "kernels/recurrent/recurrent.hpp"

#include <fmt/format.h>

#include <cmath>
#include <future>
#include <utility>

#include "cli/bench/arena.hpp"
#include "cli/bench/sequences/cudnn_rnn.hpp"
#include "cli/bench/sequences/rows.hpp"
#include "cli/bench/sequences/verdicts.hpp"
#include "common/arithmetic.hpp"
#include "common/reference/recurrent.hpp"
#include "common/verify_values.hpp"

namespace warpbook::bench::sequences {
namespace {

struct Case {
  const char* name;
  Cell cell = Cell::lstm;
  int steps = 256, batch = 32, hidden = 512, layers = 1;
  bool is_bidirectional = false;
  std::optional<Recurrence> recurrence = {};
};
constexpr Case cases[] = {{.name = "lstm"},
                          {.name = "lstm.stepwise", .recurrence = Recurrence::stepwise},
                          {.name = "gru", .cell = Cell::gru},
                          {.name = "rnn_tanh", .cell = Cell::rnn_tanh},
                          {.name = "lstm.batch1", .batch = 1},
                          {.name = "lstm.batch128", .batch = 128},
                          {.name = "lstm.hidden256", .hidden = 256},
                          {.name = "lstm.hidden1024", .hidden = 1024},
                          {.name = "lstm.bidirectional", .layers = 2, .is_bidirectional = true}};

using Parameters = std::vector<SweepParameters<Values>>;

/// Uniform within 1 / √hidden, as PyTorch starts them, and as the type stores them.
Parameters random_parameters(const RecurrentProblem& problem) {
  Seed seed = 1000;  // past those of the inputs
  const auto rows_of = [&](std::size_t width) {
    const double reach = 1 / std::sqrt(problem.hidden);
    Values values(problem.gate_rows() * width);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double up_to_two = static_cast<double>(random_bits(seed, i)) * 0x1p-63;
      values[i] = rounded_to(problem.type, static_cast<float>((up_to_two - 1) * reach));
    }
    ++seed;
    return values;
  };
  Parameters parameters;
  for (int sweep = 0; sweep < problem.sweeps(); ++sweep) {
    const int inputs = problem.inputs_of(sweep / problem.directions());
    parameters.push_back({rows_of(inputs), rows_of(problem.hidden), rows_of(1), rows_of(1)});
  }
  return parameters;
}

/// The sets of tensors that ours and cuDNN's take turns on, and the check of the first one's
/// output.
class Track {
 public:
  explicit Track(const RecurrentProblem& problem)
      : problem_(problem), parameters_(random_parameters(problem)) {
    add_set();
    const int count = on_gpu ? sets_to_cycle(static_cast<double>(bytes_)) : 1;
    // The reference takes seconds, in which the rest is set up and cuDNN compiles its kernels.
    for (const std::int64_t item : Sample{{0}, 2}.indices_in({problem.batch})) {
      items_.push_back(item);
      references_.push_back(
          std::async(std::launch::async, [this, input = of_item(inputs_[0], item)] {
            RecurrentProblem alone = problem_;
            alone.batch = 1;
            return reference::Recurrent(alone, {input, parameters_}).results().output;
          }));
    }
    while (std::ssize(sets_) < count) add_set();
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  const std::vector<RecurrentTensors>& sets() const { return sets_; }

  /// `timer` is time_in_graph or time_eagerly.
  void run(const std::vector<Call>& calls, decltype(&time_in_graph) timer, Result& result) const {
    Evidence evidence{"the output", outputs_[0], {}, {}};
    for (const auto& reference : references_) {  // first, so that the host is idle while it times
      for (const double value : reference.get()) evidence.expected.push_back({value});
    }
    attempt(result, [&] {
      outputs_[0].values().fill_with_nan();
      result.microseconds = timer(calls, stream_.get());
      for (const std::int64_t item : items_) {
        const Values output = of_item(outputs_[0], item);
        evidence.sample.insert(evidence.sample.end(), output.begin(), output.end());
      }
      judge(result, evidence, bound_for(recurrent_bounds, problem_.type));
    });
  }

 private:
  /// One item's tokens, from a tensor of steps × batch × width.
  Values of_item(const Tensor& tensor, std::int64_t item) const {
    const std::int64_t width = tensor.extents()[2];
    std::vector<std::int64_t> indices;
    for (std::int64_t token = item; token < problem_.tokens(); token += problem_.batch) {
      for (std::int64_t i = 0; i < width; ++i) indices.push_back(token * width + i);
    }
    return as_doubles(tensor.values().gather(indices));
  }

  Tensor& add_tensor(std::vector<Tensor>& owner, const Extents& extents) {
    Tensor& tensor = owner.emplace_back(extents, problem_.type, Layout::nchw);
    bytes_ += tensor.bytes();
    return tensor;
  }

  /// Every set has the same parameters, at addresses of its own.
  const void* add_parameter(int sweep, const Values& values,
                            const void* SweepParameters<const void*>::*which) {
    const Tensor& tensor = add_tensor(weights_, {std::ssize(values)});
    if (sets_.empty()) {
      tensor.values().upload({values.begin(), values.end()});
    } else {
      CUDA_CHECK(cudaMemcpy(tensor.data(), sets_[0].parameters[sweep].*which, tensor.bytes(),
                            cudaMemcpyDeviceToDevice));
    }
    return tensor.data();
  }

  void add_set() {
    using Pointers = SweepParameters<const void*>;
    const Tensor& input = add_tensor(inputs_, {problem_.steps, problem_.batch, problem_.inputs});
    input.values().fill({.seed = sets_.size()});
    RecurrentTensors set{
        input.data(),
        {},
        add_tensor(outputs_, {problem_.steps, problem_.batch, problem_.outputs()}).data()};
    for (int sweep = 0; sweep < problem_.sweeps(); ++sweep) {
      const SweepParameters<Values>& values = parameters_[sweep];
      set.parameters.push_back(
          {add_parameter(sweep, values.input_weights, &Pointers::input_weights),
           add_parameter(sweep, values.hidden_weights, &Pointers::hidden_weights),
           add_parameter(sweep, values.input_bias, &Pointers::input_bias),
           add_parameter(sweep, values.hidden_bias, &Pointers::hidden_bias)});
    }
    sets_.push_back(std::move(set));
  }

  RecurrentProblem problem_;
  Parameters parameters_;
  Owned<cudaStream_t> stream_ = make_stream();
  std::vector<Tensor> inputs_, weights_, outputs_;
  std::int64_t bytes_ = 0;
  std::vector<RecurrentTensors> sets_;
  std::vector<std::int64_t> items_;  // that are verified: the first and the last
  std::vector<std::shared_future<Values>> references_;
};

/// Eagerly first: a capture may fail, and then that is its only time.
void race(const Entrant& entrant, const Track& track, std::vector<Result>& peers) {
  Result& eager = peers.emplace_back(entrant.result);
  if (eager.failed()) return;
  eager.kernel += ", eager";
  track.run(entrant.calls, time_eagerly, eager);
  if (eager.failed()) return;
  track.run(entrant.calls, time_in_graph, peers.emplace_back(entrant.result));
}

void measure(const RecurrentPlan& plan, bool with_cudnn, RowReport& row) {
  row.ours = {.algorithm = std::string(name_of(plan.recurrence())),
              .workspace_bytes = plan.forward_workspace_bytes()};
  const Track track(plan.problem());
  const std::vector<Entrant> entrants =
      with_cudnn ? cudnn_entrants(plan.problem(), track.sets()) : std::vector<Entrant>();

  const DeviceBuffer<std::byte> workspace(plan.forward_workspace_bytes());
  std::vector<Call> calls;
  for (const RecurrentTensors& set : track.sets())
    calls.emplace_back([&](cudaStream_t stream) { plan.forward(set, workspace.data(), stream); });
  track.run(calls, time_in_graph, row.ours);
  for (const Entrant& entrant : entrants) race(entrant, track, row.peers);
}

Row row_for(Case given, const Settings& settings) {
  if (settings.scale == Scale::tiny) {
    given.steps = 3;
    given.batch = ceil_div(given.batch, 16);
    given.hidden /= 16;
  }
  const RecurrentProblem problem{given.cell,
                                 given.steps,
                                 given.batch,
                                 given.hidden,
                                 given.hidden,
                                 given.layers,
                                 given.is_bidirectional,
                                 settings.type};
  const RecurrentOptions options{given.recurrence, settings.main_loop};
  std::string shape =
      fmt::format("{} {}x{}x{}", name_of(given.cell), given.steps, given.batch, given.hidden);
  if (given.layers > 1) shape += fmt::format(" {} layers", given.layers);
  if (given.is_bidirectional) shape += " both ways";
  return {given.name, shape, problem.multiply_adds(), [=](RowReport& row) {
            measure(RecurrentPlan(problem, options), settings.with_cudnn, row);
          }};
}

}  // namespace

std::vector<Row> recurrent_rows(const Settings& settings) {
  std::vector<Row> rows;
  for (const Case& given : cases) rows.push_back(row_for(given, settings));
  return rows;
}

}  // namespace warpbook::bench::sequences
