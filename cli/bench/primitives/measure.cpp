#include "cli/bench/primitives/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "cli/bench/arena.hpp"
#include "common/verify_values.hpp"

namespace warpbook::bench::primitives {
namespace {

using Call = std::function<void(cudaStream_t)>;

/// A graph of calls that do the same, each on its own set of tensors.
class Cycle {
 public:
  explicit Cycle(const std::vector<Call>& calls) : calls_(static_cast<double>(calls.size())) {
    if (on_gpu) calls.back()(stream_.get());  // a kernel may not be loaded during a capture
    graph_ = capture_graph(stream_.get(), [&] {
      for (const Call& call : calls) call(stream_.get());
    });
  }

  /// The median time of one call.
  double microseconds() const {
    Timer timer(stream_.get());
    std::vector<double> times(on_gpu ? 9 : 1);
    for (double& time : times) {
      if (on_gpu) replay();  // keeps the GPU busy while the timed one is enqueued
      timer.start();
      replay();
      time = timer.stop() / calls_;
    }
    return median(times);
  }

 private:
  void replay() const { CUDA_CHECK(cudaGraphLaunch(graph_.get(), stream_.get())); }

  double calls_;
  Owned<cudaStream_t> stream_ = make_stream();
  Owned<cudaGraphExec_t> graph_{nullptr, cudaGraphExecDestroy};
};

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

  // The first set is called only by the graph, so what is verified is what was timed.
  RowReport report{row.name, row.layout_name(), row.shape, sets[0].bytes()};
  const double microseconds = Cycle(calls).microseconds();
  verify_all(trials[0].expect(), type, report.ours);
  if (!report.ours.failed()) report.ours.microseconds = microseconds;
  return report;
}

}  // namespace warpbook::bench::primitives
