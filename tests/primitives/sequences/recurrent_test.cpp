#include "kernels/recurrent/recurrent.hpp"

#include "common/backend.hpp"
#include "kernels/device.hpp"
#include "kernels/primitives/dropout.hpp"
#include "tests/primitives/sequences/support.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

struct Trial {
  int misalignment = 0;
  bool trains = true;
  bool is_bare = false;  // without biases and states
  bool repeats = false;
};

/// The arrays of `arrays_of`, on the device.
struct DeviceInputs {
  std::vector<TrialTensor> arrays;

  DeviceInputs(const RecurrentProblem& problem, const reference::RecurrentInputs& inputs,
               int misalignment) {
    for (const auto& array : arrays_of(problem, inputs))
      arrays.push_back(tensor_of(*array.values, problem.type, misalignment));
  }

  void* input() const { return arrays[0].data(); }
  template <class Pointer>
  RecurrentState<Pointer> first() const {
    return {arrays[1].data(), arrays[2].data()};
  }
  template <class Pointer>
  std::vector<SweepParameters<Pointer>> parameters() const {
    std::vector<SweepParameters<Pointer>> all;
    for (std::size_t i = 3; i < arrays.size(); i += 4) {
      all.push_back(
          {arrays[i].data(), arrays[i + 1].data(), arrays[i + 2].data(), arrays[i + 3].data()});
    }
    return all;
  }
};

std::vector<TrialTensor> on_device(const reference::RecurrentResults& results, DataType type,
                                   int misalignment) {
  std::vector<TrialTensor> arrays;
  for (const Values* values : {&results.output, &results.last.hidden, &results.last.memory})
    arrays.push_back(tensor_of(*values, type, misalignment));
  return arrays;
}

std::vector<Values> masks_of(const RecurrentProblem& problem, const RecurrentTensors& tensors) {
  std::vector<Values> masks;
  const int count = problem.tokens() * problem.outputs();
  for (int layer = 0; layer < problem.layers - 1; ++layer) {
    const TrialTensor ones = tensor_of(Values(count, 1), DataType::fp32);
    dropout({count, problem.dropout, random_bits(tensors.dropout_seed, layer)}, tensors.step,
            ones.data(), ones.data());
    masks.push_back(values_of(ones));
  }
  return masks;
}

void check_recurrent(const RecurrentProblem& problem, Recurrence recurrence,
                     const Trial& trial = {}) {
  CAPTURE(name_of(problem.cell), name_of(recurrence), name_of(problem.type), problem.steps,
          problem.batch, problem.inputs, problem.hidden, problem.layers, problem.is_bidirectional);
  RecurrentOptions options{recurrence};
  if (!on_gpu) options.main_loop = MainLoop::simt;  // the quickest to simulate
  const RecurrentPlan plan(problem, options);
  const auto run = [&](std::vector<TrialTensor>& results,
                       const std::function<void(cudaStream_t)>& enqueue) {
    std::vector<TrialTensor*> outputs;
    outputs.reserve(results.size());
    for (TrialTensor& result : results) outputs.push_back(&result);
    for (TrialTensor& result : results) result.fill_with_nan();
    if (trial.repeats) return run_twice(outputs, enqueue);
    enqueue(nullptr);
  };
  const auto check = [&](const std::string& name, const TrialTensor& actual, const Values& wanted) {
    if (actual.size() == 0) return;
    check_within(name, values_of(actual), as_expected(wanted),
                 bound_for(recurrent_bounds, problem.type));
    CHECK_FALSE(actual.damaged_margin().has_value());
  };

  reference::RecurrentInputs inputs = random_inputs(problem, 1);
  reference::RecurrentResults of_results = random_results(problem, 100);
  if (trial.is_bare) {
    inputs.first = of_results.last = {};
    for (auto& parameters : inputs.parameters) parameters.input_bias = parameters.hidden_bias = {};
  }
  const DeviceInputs given(problem, inputs, trial.misalignment);
  std::vector<TrialTensor> results = on_device(of_results, problem.type, trial.misalignment);
  const DeviceBuffer<TrainingStep> step(std::vector<TrainingStep>{{.seed = 3, .number = 4}});
  DeviceBuffer<std::byte> record(trial.trains ? plan.record_bytes() : 0);
  DeviceBuffer<std::byte> workspace(plan.forward_workspace_bytes());
  record.fill_with_nan();
  workspace.fill_with_nan();
  const RecurrentTensors tensors{given.input(),
                                 given.parameters<const void*>(),
                                 results[0].data(),
                                 given.first<const void*>(),
                                 {results[1].data(), results[2].data()},
                                 record.data(),
                                 step.data(),
                                 /*dropout_seed=*/5};
  run(results, [&](cudaStream_t stream) { plan.forward(tensors, workspace.data(), stream); });
  const reference::Recurrent expected(
      problem, inputs, trial.trains ? masks_of(problem, tensors) : std::vector<Values>());
  check("the output", results[0], expected.results().output);
  check("the last h", results[1], expected.results().last.hidden);
  check("the last c", results[2], expected.results().last.memory);
  if (!trial.trains) return;

  results = on_device(of_results, problem.type, trial.misalignment);
  DeviceInputs gradients(problem, inputs, trial.misalignment);
  workspace = DeviceBuffer<std::byte>(plan.backward_workspace_bytes());
  workspace.fill_with_nan();
  run(gradients.arrays, [&](cudaStream_t stream) {
    plan.backward(tensors,
                  {results[0].data(),
                   gradients.input(),
                   gradients.parameters<void*>(),
                   {results[1].data(), results[2].data()},
                   gradients.first<void*>()},
                  workspace.data(), stream);
  });
  const reference::RecurrentInputs wanted = expected.gradients(of_results);
  const auto arrays = arrays_of(problem, wanted);
  for (std::size_t i = 0; i < arrays.size(); ++i)
    check("the gradient of " + arrays[i].name, gradients.arrays[i], *arrays[i].values);
}

void check_both_ways(const RecurrentProblem& problem, const Trial& trial = {}) {
  check_recurrent(problem, Recurrence::stepwise, trial);
  if (Device::current().has_wgmma && element_bytes(problem.type) == 2 && problem.hidden % 8 == 0)
    check_recurrent(problem, Recurrence::persistent, trial);
}

void check_random_problems(int count, int widest, Seed seed) {
  Dice dice(seed);
  for (int i = 0; i < count; ++i) {
    const int hidden = dice(0, 2) == 0 ? dice(1, widest) : 8 * dice(1, widest / 8);
    const RecurrentProblem problem{all_cells[dice(0, 3)],
                                   dice(1, 5),
                                   dice(1, 11),
                                   dice(1, 40),
                                   hidden,
                                   dice(1, 3),
                                   dice(0, 1) == 1,
                                   all_data_types[i % 4],
                                   dice(0, 1) * 0.25F};
    // Rounding may carry a sum across ReLU's kink, where the gradient jumps.
    const bool is_smooth = problem.cell != Cell::rnn_relu || problem.type == DataType::fp32;
    check_both_ways(problem, {.trains = is_smooth && dice(0, 3) > 0, .is_bare = dice(0, 3) == 0});
  }
}

}  // namespace

TEST_CASE("each cell goes forward and backward in each type", "[dispatch]") {
  const Cell cell = GENERATE(from_range(all_cells));
  check_both_ways({cell, 3, 2, 5, 8, 1, false, GENERATE(from_range(stored_types))});
}

TEST_CASE("layers, directions and dropout, with the same bits in a graph") {
  const Cell cell = GENERATE(Cell::lstm, Cell::gru);
  const RecurrentProblem problem{cell, 3, 3, 20, 8, 3, true, DataType::fp16, 0.5F};
  check_both_ways(problem, {.repeats = true});
  check_both_ways(problem, {.trains = false});
}

TEST_CASE("the blocks of a cluster pass the hidden state round", "[racecheck]") {
  check_both_ways({Cell::lstm, 3, 2, 3, 72, 1, false, DataType::fp16});
}

TEST_CASE("the persistent kernel keeps weights in shared memory too, and takes several clusters") {
  check_both_ways({Cell::lstm, 2, 9, 3, 360, 1, false, DataType::fp16}, {.trains = false});
}

TEST_CASE("recurrent networks take unaligned arrays, no biases or states, and an empty batch") {
  check_both_ways({Cell::gru, 2, 2, 3, 8, 2, true, DataType::bf16}, {.misalignment = 1});
  check_both_ways({Cell::lstm, 2, 2, 3, 8, 2, false, DataType::fp16}, {.is_bare = true});
  check_both_ways({Cell::lstm, 2, 0, 3, 8, 2, true, DataType::fp16, 0.5F});
}

TEST_CASE("recurrent networks on random problems") {
  check_random_problems(8, 24, 1);
}

TEST_CASE("recurrent networks on many random problems", "[full]") {
  check_random_problems(on_gpu ? 48 : 24, on_gpu ? 320 : 136, 2);
}

TEST_CASE("each cell at the persistent kernel's largest size, over many steps", "[full]") {
  const Cell cell = GENERATE(Cell::rnn_tanh, Cell::lstm, Cell::gru);
  check_both_ways({cell, on_gpu ? 24 : 3, 9, 16, 512, 1, false, DataType::fp16}, {.repeats = true});
}

TEST_CASE("a plan is persistent where it can be and that pays", "[dispatch]") {
  const auto chosen = [](int batch, int hidden, DataType type) {
    return RecurrentPlan({Cell::lstm, 4, batch, 8, hidden, 1, false, type}).recurrence();
  };
  CHECK((chosen(8, 512, DataType::fp16) == Recurrence::persistent) == Device::current().has_wgmma);
  CHECK(chosen(8, 520, DataType::fp16) == Recurrence::stepwise);
  CHECK(chosen(8, 512, DataType::fp32) == Recurrence::stepwise);
  CHECK(chosen(1 << 14, 512, DataType::fp16) == Recurrence::stepwise);
}

TEST_CASE("a recurrent plan refuses what makes no sense, and says what it cannot do") {
  CHECK_THROWS_AS(RecurrentPlan({.steps = 0}), BadInput);
  CHECK_THROWS_AS(RecurrentPlan({.layers = 0}), BadInput);
  CHECK_THROWS_AS(RecurrentPlan({.dropout = 2}), BadInput);
  CHECK_THROWS_AS(RecurrentPlan({.steps = 1 << 20, .batch = 1 << 20}), BadInput);
  CHECK_THROWS_AS(RecurrentPlan({}, {Recurrence::persistent}), Unsupported);

  const RecurrentPlan plan({});
  const DeviceBuffer<std::byte> memory(plan.backward_workspace_bytes());
  void* const some = memory.data();
  CHECK_THROWS_WITH(plan.forward({some, {}, some}, some),
                    "there are 0 sets of parameters, and the layers and directions need 1");
  CHECK_THROWS_WITH(plan.forward({some, {{some, nullptr}}, some}, some), "weight_hh is null");
  CHECK_THROWS_WITH(plan.backward({some, {{some, some}}, some}, {some, some, {{some}}}, some),
                    "the record, which the forward pass must fill, is null");
}
