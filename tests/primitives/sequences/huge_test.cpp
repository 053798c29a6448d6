// Attention on more elements than an int can count. Only the last query is checked.
#include <numeric>

#include "common/backend.hpp"
#include "kernels/attention/attention.hpp"
#include "tests/primitives/sequences/support.hpp"
#include "tests/support/skip.hpp"

using namespace warpbook;
using namespace warpbook::test;

TEST_CASE("attention reaches past 2³¹ elements", "[full]") {
  constexpr std::size_t needed_gib = 10;
  std::size_t free_bytes = 0, total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (!on_gpu || total_bytes < needed_gib << 30) skip_program("a GPU with 10 GiB");

  const AttentionProblem problem{1, 1, 17'000'000, 40, 128, false, DataType::fp16};
  TrialTensor queries = blank_tensor(elements_of(problem, problem.queries), problem.type);
  TrialTensor output = blank_tensor(queries.size(), problem.type);
  queries.fill({1});
  std::vector<std::int64_t> last_row(problem.head_size);
  std::iota(last_row.begin(), last_row.end(), queries.size() - problem.head_size);

  AttentionProblem last_query = problem;
  last_query.queries = 1;
  AttentionInputs inputs = random_inputs(last_query, 2);
  inputs.queries = as_doubles(queries.gather(last_row));
  const TrialTensor keys = tensor_of(inputs.keys, problem.type);
  const TrialTensor values = tensor_of(inputs.values, problem.type);
  for (const MainLoop loop : all_main_loops) {
    if (!why_unavailable(loop, problem.type).empty()) continue;
    output.fill_with_nan();
    AttentionPlan(problem, {.main_loop = loop})
        .forward({queries.data(), keys.data(), values.data(), output.data()}, nullptr);
    CHECK_FALSE(output.first_non_finite().has_value());
    check_within(std::string(name_of(loop)), as_doubles(output.gather(last_row)),
                 reference::attention(last_query, inputs), attention_bounds.fp16);
  }
}
