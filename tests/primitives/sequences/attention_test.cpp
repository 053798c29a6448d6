#include "kernels/attention/attention.hpp"

#include <array>
#include <utility>

#include "common/backend.hpp"
#include "tests/primitives/sequences/support.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

/// Tensors in a problem's layout, which the host sees as heads_first. Q, K and V are one set.
class HeadTensors {
 public:
  HeadTensors(const AttentionProblem& problem, std::vector<int> tokens, int misalignment)
      : problem_(problem), tokens_(std::move(tokens)) {
    if (problem.layout == HeadLayout::packed) together_ = std::ssize(tokens_);
    for (std::size_t i = 0; i < tokens_.size(); i += together_) {
      arrays_.push_back(
          blank_tensor(together_ * elements_of(problem, tokens_[i]), problem.type, misalignment));
    }
  }

  void* data(int tensor) const {
    const int offset = tensor % together_ * problem_.heads * problem_.head_size;
    auto* const array = static_cast<std::byte*>(arrays_[tensor / together_].data());
    return array ? array + offset * element_bytes(problem_.type) : nullptr;
  }

  void upload(int tensor, const Values& values) {
    TrialTensor& array = arrays_[tensor / together_];
    std::vector<float> stored = array.download();
    for (std::size_t i = 0; i < values.size(); ++i) stored[place(tensor, i)] = values[i];
    array.upload(stored);
  }

  Values download(int tensor) const {
    CHECK_FALSE(arrays_[tensor / together_].damaged_margin().has_value());
    const std::vector<float> stored = arrays_[tensor / together_].download();
    Values values(stored.size() / together_);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = stored[place(tensor, i)];
    return values;
  }

  std::vector<TrialTensor*> arrays() {
    std::vector<TrialTensor*> all;
    all.reserve(arrays_.size());
    for (TrialTensor& array : arrays_) all.push_back(&array);
    return all;
  }

 private:
  std::size_t place(int tensor, std::size_t index) const {
    if (problem_.layout == HeadLayout::heads_first) return index;
    const std::size_t row = index / problem_.head_size, head = row / tokens_[tensor];
    const std::size_t item = row % tokens_[tensor] * problem_.batch + head / problem_.heads;
    const std::size_t array = item * together_ + tensor % together_;
    return (array * problem_.heads + head % problem_.heads) * problem_.head_size +
           index % problem_.head_size;
  }

  AttentionProblem problem_;
  std::vector<int> tokens_;
  int together_ = 1;  // tensors in each array
  std::vector<TrialTensor> arrays_;
};

struct Trial {
  int misalignment = 0;
  double spread = 1;  // of the queries
  bool goes_backward = true;
  bool repeats = false;
};

void check_attention(const AttentionProblem& problem, const AttentionOptions& options,
                     const Trial& trial = {}) {
  const AttentionPlan plan(problem, options);
  CAPTURE(plan.kernel_name(), name_of(problem.type), name_of(problem.layout), problem.batch,
          problem.heads, problem.queries, problem.keys, problem.head_size, problem.is_causal);
  const auto run = [&](HeadTensors& results, const std::function<void(cudaStream_t)>& enqueue) {
    if (trial.repeats) return run_twice(results.arrays(), enqueue);
    enqueue(nullptr);
  };
  AttentionInputs inputs = random_inputs(problem, 1);
  inputs.queries = random_values(std::ssize(inputs.queries), problem.type, 7, trial.spread);
  const std::vector<int> tokens{problem.queries, problem.keys, problem.keys};
  HeadTensors given(problem, tokens, trial.misalignment);
  given.upload(0, inputs.queries);
  given.upload(1, inputs.keys);
  given.upload(2, inputs.values);

  HeadTensors output(problem, {problem.queries}, trial.misalignment);
  const TrialTensor log_sums = blank_tensor(plan.log_sum_count(), DataType::fp32);
  const AttentionTensors tensors{given.data(0), given.data(1), given.data(2), output.data(0),
                                 trial.goes_backward ? floats_of(log_sums) : nullptr};
  DeviceBuffer<std::byte> workspace(plan.forward_workspace_bytes());
  workspace.fill_with_nan();
  run(output, [&](cudaStream_t stream) { plan.forward(tensors, workspace.data(), stream); });
  check_within("the output", output.download(0), reference::attention(problem, inputs),
               bound_for(attention_bounds, problem.type));
  if (!trial.goes_backward) return;

  const Values of_output = random_values(std::ssize(inputs.queries), problem.type, 8);
  HeadTensors grad_output(problem, {problem.queries}, trial.misalignment);
  grad_output.upload(0, of_output);
  HeadTensors gradients(problem, tokens, trial.misalignment);
  workspace = DeviceBuffer<std::byte>(plan.backward_workspace_bytes());
  workspace.fill_with_nan();
  run(gradients, [&](cudaStream_t stream) {
    plan.backward(tensors,
                  {grad_output.data(0), gradients.data(0), gradients.data(1), gradients.data(2)},
                  workspace.data(), stream);
  });
  const auto expected = reference::attention_gradients(problem, inputs, of_output);
  const double bound = bound_for(attention_gradient_bounds, problem.type);
  check_within("dQ", gradients.download(0), expected.queries, bound);
  check_within("dK", gradients.download(1), expected.keys, bound);
  check_within("dV", gradients.download(2), expected.values, bound);
}

/// Those that this device has.
std::vector<AttentionOptions> every_way(const AttentionProblem& problem) {
  std::vector<AttentionOptions> ways{{AttentionMethod::plain},
                                     {AttentionMethod::fused, MainLoop::simt}};
  if (element_bytes(problem.type) != 2 || problem.head_size % 8 != 0) return ways;
  for (const MainLoop loop : {MainLoop::mma, MainLoop::wgmma}) {
    if (why_unavailable(loop, problem.type).empty()) ways.push_back({AttentionMethod::fused, loop});
  }
  return ways;
}

void check_every_way(const AttentionProblem& problem, const Trial& trial = {}) {
  for (const AttentionOptions& way : every_way(problem)) check_attention(problem, way, trial);
}

void check_random_problems(int count, int longest, Seed seed) {
  Dice dice(seed);
  for (int i = 0; i < count; ++i) {
    AttentionProblem problem{dice(1, 2), dice(1, 3), dice(1, longest), dice(1, longest)};
    problem.head_size = dice(0, 3) == 0 ? dice(1, 128) : 8 * dice(1, 16);
    problem.is_causal = dice(0, 1) == 1;
    problem.type = stored_types[i % 3];
    problem.layout = all_head_layouts[dice(0, 2)];
    if (problem.layout == HeadLayout::packed) problem.keys = problem.queries;
    check_every_way(problem);
  }
}

}  // namespace

TEST_CASE("attention takes each size of head in each type", "[dispatch]") {
  const DataType type = GENERATE(from_range(stored_types));
  const int size = GENERATE(32, 64, 128);
  check_every_way({1, 1, 19, 37, size, false, type});
}

TEST_CASE("attention goes over several tiles, causal or not, with any two lengths") {
  const auto [queries, keys, is_causal] = GENERATE(table<int, int, bool>(
      {{130, 270, false}, {260, 260, true}, {150, 70, true}, {65, 140, true}}));
  check_every_way({1, 1, queries, keys, 16, is_causal, DataType::fp16});
}

TEST_CASE("attention's kernels have no races", "[racecheck]") {
  const AttentionProblem problem{1, 1, 66, 130, 8, false, DataType::fp16};
  for (const AttentionOptions& way : every_way(problem))
    check_attention(problem, way, {.goes_backward = way.main_loop != MainLoop::wgmma});
}

TEST_CASE("attention takes each layout, and gives the same bits in a graph") {
  const HeadLayout layout = GENERATE(from_range(all_head_layouts));
  check_every_way({2, 3, 9, 9, 8, true, DataType::bf16, layout, 0.5F}, {.repeats = true});
}

TEST_CASE("attention on random problems") {
  check_random_problems(6, 40, 1);
}

TEST_CASE("attention on many random problems", "[full]") {
  check_random_problems(on_gpu ? 60 : 24, 420, 2);
}

TEST_CASE("attention gives a block many tiles of queries", "[full]") {
  const int heads = Device::current().multiprocessors + 1;
  const AttentionProblem problem{1, heads, 300, 300, 72, GENERATE(false, true), DataType::fp16};
  check_attention(problem, {}, {.goes_backward = false, .repeats = true});
}

TEST_CASE("attention takes unaligned arrays, one token, no token and large heads") {
  check_every_way({1, 2, 5, 7, 16, false, DataType::fp16}, {.misalignment = 1});
  check_every_way({1, 2, 1, 1, 8, true, DataType::fp16});
  check_every_way({1, 2, 0, 3, 8, false, DataType::fp16});
  check_every_way({0, 2, 3, 3, 8, false, DataType::fp16});
  check_attention({1, 1, 5, 7, 130}, {});
}

TEST_CASE("attention's softmax is safe for scores far beyond exp's range") {
  check_every_way({1, 1, 8, 200, 32, false, DataType::fp16},
                  {.spread = 300, .goes_backward = false});
}

TEST_CASE("fused attention's memory grows linearly with the length, and plain's does not") {
  const auto bytes_for = [](int tokens, AttentionMethod method) {
    const AttentionPlan plan({4, 16, tokens, tokens, 128, false, DataType::fp16}, {method});
    return 1.0 * plan.forward_workspace_bytes() + plan.backward_workspace_bytes() +
           plan.log_sum_count() * sizeof(float);
  };
  CHECK(bytes_for(1 << 16, AttentionMethod::fused) <=
        16 * bytes_for(1 << 12, AttentionMethod::fused));
  CHECK(bytes_for(1 << 16, AttentionMethod::plain) >
        250 * bytes_for(1 << 12, AttentionMethod::plain));
}

TEST_CASE("attention refuses what makes no sense, and says what it cannot do") {
  const auto refusal = [](const AttentionProblem& problem, const AttentionOptions& options = {}) {
    try {
      AttentionPlan(problem, options).forward({}, nullptr);
    } catch (const std::exception& error) {
      return std::to_string(int(exit_status_for(error))) + " " + error.what();
    }
    return std::string();
  };
  CHECK(refusal({}) == "2 Q is null");
  CHECK(refusal({.keys = 0}).starts_with("2 the number of keys"));
  CHECK(refusal({.scale = -1.0F}).starts_with("2 the scale"));
  CHECK(refusal({.queries = 2, .layout = HeadLayout::packed}).starts_with("2 the packed layout"));
  CHECK(refusal({1 << 20, 1 << 20, 1 << 20}).starts_with("2 the tokens of all heads"));
  CHECK(refusal({.head_size = 256}, {AttentionMethod::fused}).starts_with("3 fused attention"));
  CHECK(refusal({}, {.main_loop = MainLoop::mma}).starts_with("3 attention on tensor cores"));
}
