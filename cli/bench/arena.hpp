// Where candidates are timed and verified. Ours and the peer's get the same tensors and treatment.
#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <vector>

#include "cli/bench/candidate.hpp"
#include "common/buffer.hpp"
#include "common/stream.hpp"
#include "common/timer.hpp"
#include "common/trial/conv_trial.hpp"

namespace warpbook::bench {

double median(std::vector<double> values);

/// The bytes of the input, the weights and the output.
double tensor_bytes(const ConvShape& shape, DataType type);

/// How many sets of tensors a GPU cycles through, so that no call finds its operands in L2.
int sets_to_cycle(double bytes_per_set);

/// A candidate that throws or is wrong gets a fault, and is passed over from then on. Only an error
/// that leaves the device unusable is thrown, with the candidate's name.
class Arena {
 public:
  /// Turns to another layer. Throws BadInput if its tensors do not fit on the device.
  void load(const ConvShape& shape, DataType type, const std::vector<Layout>& layouts,
            Pass pass = Pass::forward);

  /// Times it in a graph, unless a plain call shows that it takes longer than `hopeless`. A very
  /// slow one is called just once, and verified by that call.
  void estimate(Candidate& candidate, double hopeless = std::numeric_limits<double>::infinity());
  /// Unless it has been already.
  void verify(Candidate& candidate);
  /// Verifies them in their graphs and times them in turn, so that all meet the same clock speeds.
  /// No round starts once `budget` microseconds have been timed. A straggler keeps its estimate.
  void race(std::vector<Candidate*> finalists, double budget = 1e6);

  /// Whether a call of this time is both very slow and far behind the layer's fastest so far.
  bool is_straggling(double microseconds) const;

 private:
  using Graph = Owned<cudaGraphExec_t>;

  void reserve_workspace(std::size_t bytes);
  void call(const Candidate& candidate, const ConvTrial& set);
  double time_call(const Candidate& candidate);
  double time_first_call(const Candidate& candidate);
  Graph capture(const Candidate& candidate);
  double time_replay(const Graph& graph);
  void poison(const Candidate& candidate);
  void check_output(Candidate& candidate);
  ConvTrial& first_set(const Candidate& candidate) { return sets_.at(candidate.result.layout)[0]; }

  Owned<cudaStream_t> stream_ = make_stream();
  Timer timer_{stream_.get()};
  DeviceBuffer<std::byte> workspace_;  // shared by all, and grown when need be
  std::map<Layout, std::vector<ConvTrial>> sets_;
  int set_count_ = 0;
  double fastest_ = std::numeric_limits<double>::infinity();  // of those verified on this layer
};

/// Looks for the fastest of many candidates, and spends little on those that cannot be it.
class Search {
 public:
  explicit Search(Arena& arena) : arena_(arena) {}

  /// Estimates its time, and verifies it if it leads: a wrong one must not set the pace.
  void consider(Candidate& candidate);
  /// For one that has been timed already.
  void note(Candidate& candidate);
  double best() const { return best_; }

 private:
  Arena& arena_;
  double best_ = std::numeric_limits<double>::infinity();
};

}  // namespace warpbook::bench
