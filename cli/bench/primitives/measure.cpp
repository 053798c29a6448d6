#include "cli/bench/primitives/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "cli/bench/arena.hpp"
#include "cli/bench/cycle.hpp"
#include "common/verify_values.hpp"

namespace warpbook::bench::primitives {
namespace {

/// The type's bound, unless merely storing the values comes near it: the probabilities of a
/// vocabulary are so small that fp16 holds them with fewer bits.
double bound_of(const Values& values, DataType type) {
  Values stored = values;
  for (double& value : stored) value = rounded_to(type, static_cast<float>(value));
  return std::max(bound_for(standard_bounds, type),
                  2 * verify(stored, as_expected(values), 0).error);
}

void verify_all(const Expectations& expectations, DataType type, Result& result) {
  result.error = 0;
  for (const auto& [name, tensor, sample, values] : expectations) {
    const Verdict verdict = verify(tensor.at(sample), as_expected(values), bound_of(values, type));
    result.error = std::max(verdict.error, result.error);
    if (const auto index = tensor.values().first_non_finite()) {
      result.fault = fmt::format("element {} of {} is not finite", *index, name);
    } else if (!verdict.passed) {
      result.fault = fmt::format("the sample of {}: {}", name, describe(verdict));
    }
    if (result.failed()) return;
  }
}

}  // namespace

RowReport measure(const Row& row, DataType type) {
  constexpr Seed seeds_in_a_set = 100;
  std::deque<Operands> sets;
  std::vector<Trial> trials;
  std::vector<Call> calls;
  do {
    sets.emplace_back(type, row.layout.value_or(Layout::nchw), seeds_in_a_set * sets.size());
    calls.push_back(trials.emplace_back(row.set_up(sets.back())).run);
  } while (on_gpu && std::ssize(sets) < sets_to_cycle(static_cast<double>(sets[0].bytes().once)));
  CUDA_CHECK(cudaDeviceSynchronize());  // a backward pass has run its forward pass

  RowReport report{row.name, row.layout_name(), row.shape, sets[0].bytes()};
  const double microseconds = time_in_graph(calls, make_stream().get());
  verify_all(trials[0].expect(), type, report.ours);
  if (!report.ours.failed()) report.ours.microseconds = microseconds;
  return report;
}

}  // namespace warpbook::bench::primitives
