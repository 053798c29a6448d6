#include "kernels/attention/attention.hpp"

#include <fmt/format.h>

#include <deque>

#include "cli/bench/arena.hpp"
#include "cli/bench/cycle.hpp"
#include "cli/bench/sequences/rows.hpp"
#include "cli/bench/sequences/verdicts.hpp"
#include "common/reference/attention.hpp"

namespace warpbook::bench::sequences {
namespace {

using primitives::Operands;
using Indices = std::vector<std::int64_t>;

struct Case {
  const char* name;
  int batch = 4, heads = 16, tokens = 4096, head_size = 128;
  bool is_causal = false;
  bool is_backward = false;
  AttentionMethod method = AttentionMethod::fused;
};
constexpr Case cases[] = {{.name = "forward"},
                          {.name = "forward.causal", .is_causal = true},
                          {.name = "forward.head64", .head_size = 64},
                          {.name = "forward.head32", .head_size = 32},
                          {.name = "forward.short", .tokens = 1024},
                          {.name = "forward.ragged", .tokens = 3001},
                          {.name = "backward", .is_backward = true},
                          {.name = "backward.causal", .is_causal = true, .is_backward = true},
                          {.name = "small.fused", .batch = 1, .tokens = 1024, .head_size = 64},
                          {.name = "small.plain",
                           .batch = 1,
                           .tokens = 1024,
                           .head_size = 64,
                           .method = AttentionMethod::plain}};

/// Of Q, and of all that is shaped like it.
Extents extents_of(const AttentionProblem& problem) {
  return {std::int64_t{problem.batch} * problem.heads, problem.queries, problem.head_size};
}

/// Evenly spread, with the first and the last, and so close that every tile of 64 has one.
Indices sampled_queries(std::int64_t queries) {
  constexpr int spacing = 56;
  constexpr int fewest = 8;
  return Sample{{0}, queries / spacing + fewest}.indices_in({queries});
}

Values rows_of(const Values& matrix, const Indices& rows, int width) {
  Values values;
  for (const std::int64_t row : rows)
    values.insert(values.end(), matrix.begin() + row * width, matrix.begin() + (row + 1) * width);
  return values;
}

/// One set of tensors for the forward pass.
struct Forward {
  Forward(const AttentionPlan& plan, Operands& make, const Extents& extents)
      : queries(make.input(extents)),
        keys(make.input(extents)),
        values(make.input(extents)),
        output(make.output(extents)),
        problem(plan.problem()) {}

  AttentionTensors tensors(float* log_sums = nullptr) const {
    return {queries.data(), keys.data(), values.data(), output.data(), log_sums};
  }

  std::vector<Evidence> evidence() const {
    const Sample heads{{0}};
    const reference::QueriesKeysValues<double> inputs{queries.at(heads), keys.at(heads),
                                                      values.at(heads)};
    const Indices rows = sampled_queries(std::ssize(inputs.queries) / problem.head_size);
    std::vector<Expected> expected;
    for (const std::int64_t row : rows) {
      const std::vector<Expected> more = reference::attention_row(problem, inputs, row);
      expected.insert(expected.end(), more.begin(), more.end());
    }
    return {{"the output", output, rows_of(output.at(heads), rows, problem.head_size), expected}};
  }

  Tensor queries, keys, values, output;
  AttentionProblem problem;
};

/// The same for the backward pass. Each key's gradient is a sum over all queries, which would take
/// the host many seconds. So in the last head, only the sampled queries have a gradient to pass on.
struct Backward {
  Backward(const AttentionPlan& plan, Operands& make, const Extents& extents)
      : forward(plan, make, extents),
        log_sums(make.float_output(static_cast<std::int64_t>(plan.log_sum_count()))),
        grad_output(make.input(extents)),
        grad_queries(make.output(extents)),
        grad_keys(make.output(extents)),
        grad_values(make.output(extents)),
        live_queries(sampled_queries(plan.problem().queries)) {
    silence_other_queries();
    plan.forward(tensors(), make.workspace(plan.forward_workspace_bytes()));
  }

  AttentionTensors tensors() const { return forward.tensors(log_sums.floats()); }
  AttentionGradients gradients() const {
    return {grad_output.data(), grad_queries.data(), grad_keys.data(), grad_values.data()};
  }

  std::vector<Evidence> evidence() const {
    const int size = forward.problem.head_size;
    const Values queries = last_head(forward.queries), grad_rows = last_head(grad_output);
    reference::QueriesKeysValues<double> inputs{
        {}, last_head(forward.keys), last_head(forward.values)};
    Evidence of_queries{
        "dQ", grad_queries, rows_of(last_head(grad_queries), live_queries, size), {}};
    Evidence of_keys{"dK", grad_keys, last_head(grad_keys), {}};
    Evidence of_values{"dV", grad_values, last_head(grad_values), {}};
    for (const std::int64_t query : live_queries) {
      inputs.queries = rows_of(queries, {query}, size);
      const int keys_seen =
          forward.problem.is_causal ? static_cast<int>(query) + 1 : forward.problem.keys;
      const auto part = reference::attention_gradients({.keys = keys_seen, .head_size = size},
                                                       inputs, rows_of(grad_rows, {query}, size));
      of_queries.expected.insert(of_queries.expected.end(), part.queries.begin(),
                                 part.queries.end());
      add_to(of_keys.expected, part.keys);
      add_to(of_values.expected, part.values);
    }
    return {of_queries, of_keys, of_values};
  }

  Forward forward;
  Tensor log_sums, grad_output, grad_queries, grad_keys, grad_values;
  Indices live_queries;

 private:
  static Values last_head(const Tensor& tensor) {
    const Values both_ends = tensor.at({{0}, 2});
    return {both_ends.end() - tensor.extents()[1] * tensor.extents()[2], both_ends.end()};
  }

  static void add_to(std::vector<Expected>& sums, const std::vector<Expected>& parts) {
    sums.resize(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      sums[i].value += parts[i].value;
      sums[i].squared_terms += parts[i].squared_terms;
    }
  }

  void silence_other_queries() const {
    const AttentionProblem& problem = forward.problem;
    const std::int64_t row_bytes = std::int64_t{problem.head_size} * element_bytes(problem.type);
    std::byte* const head = static_cast<std::byte*>(grad_output.data()) + grad_output.bytes() -
                            problem.queries * row_bytes;
    for (std::size_t i = 1; i < live_queries.size(); ++i) {
      const std::int64_t first = live_queries[i - 1] + 1;
      CUDA_CHECK(cudaMemset(head + first * row_bytes, 0, (live_queries[i] - first) * row_bytes));
    }
  }
};

/// `run(set, workspace, stream)` is the call that is timed.
template <class Set, class Run>
void measure(const AttentionPlan& plan, const ErrorBounds& bounds, Result& result, Run run) {
  constexpr Seed seeds_in_a_set = 10;
  const AttentionProblem& problem = plan.problem();
  const DeviceBuffer<std::byte> workspace(result.workspace_bytes);
  std::deque<Operands> owners;
  std::vector<Set> sets;
  std::vector<Call> calls;
  do {
    Operands& make = owners.emplace_back(problem.type, Layout::nchw, seeds_in_a_set * sets.size());
    const Set& set = sets.emplace_back(plan, make, extents_of(problem));
    calls.push_back([&, set](cudaStream_t stream) { run(set, workspace.data(), stream); });
  } while (on_gpu && std::ssize(sets) < sets_to_cycle(static_cast<double>(owners[0].bytes().once)));
  CUDA_CHECK(cudaDeviceSynchronize());

  result.microseconds = time_in_graph(calls, make_stream().get());
  for (const Evidence& evidence : sets[0].evidence())
    judge(result, evidence, bound_for(bounds, problem.type));
}

void measure_forward(const AttentionPlan& plan, Result& result) {
  result = {.algorithm = plan.kernel_name(), .workspace_bytes = plan.forward_workspace_bytes()};
  measure<Forward>(plan, attention_bounds, result,
                   [&](const Forward& set, void* workspace, cudaStream_t stream) {
                     plan.forward(set.tensors(), workspace, stream);
                   });
}

void measure_backward(const AttentionPlan& plan, Result& result) {
  result = {.algorithm = plan.backward_kernel_name(),
            .workspace_bytes = plan.backward_workspace_bytes()};
  measure<Backward>(plan, attention_gradient_bounds, result,
                    [&](const Backward& set, void* workspace, cudaStream_t stream) {
                      plan.backward(set.tensors(), set.gradients(), workspace, stream);
                    });
}

Row row_for(Case given, const Settings& settings) {
  constexpr double backward_share = 2.5;  // five products to the forward pass's two
  if (settings.scale == Scale::tiny) {
    given.batch = 1;
    given.heads = 2;
    given.tokens /= 64;
  }
  const AttentionProblem problem{given.batch,     given.heads,     given.tokens, given.tokens,
                                 given.head_size, given.is_causal, settings.type};
  AttentionOptions options{given.method};
  if (given.method == AttentionMethod::fused) options.main_loop = settings.main_loop;
  const auto measure_pass = given.is_backward ? measure_backward : measure_forward;
  return {given.name,
          fmt::format("{}x{}x{}x{}{}{}", given.batch, given.heads, given.tokens, given.head_size,
                      given.is_causal ? " causal" : "", given.is_backward ? " backward" : ""),
          problem.multiply_adds() * (given.is_backward ? backward_share : 1),
          [=](RowReport& row) { measure_pass(AttentionPlan(problem, options), row.ours); }};
}

}  // namespace

std::vector<Row> attention_rows(const Settings& settings) {
  std::vector<Row> rows;
  for (const Case& given : cases) rows.push_back(row_for(given, settings));
  return rows;
}

}  // namespace warpbook::bench::sequences
