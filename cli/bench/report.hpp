// What a benchmark found, and the two forms that it is printed in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/bench/candidate.hpp"
#include "cli/bench/roofline.hpp"
#include "cli/bench/selection.hpp"
#include "common/io/layer_table.hpp"
#include "kernels/main_loop.hpp"
#include "kernels/tuning/tuning_cache.hpp"

namespace warpbook::bench {

/// The time of a result that passed. A wrong answer has none, however quickly it came.
inline double time_of(const Result& result) {
  return result.failed() ? not_measured : result.microseconds;
}

struct OurResult {
  Result best;
  Result heuristic;  // the cost model's choice; the same as `best` unless plans were searched
  Result same_kind;  // cuDNN's fastest of this algorithm; nameless and not measured if it has none
};

struct Refusal {
  std::string algorithm, reason;
  Result same_kind;
};

struct LayerReport {
  Layer layer;
  std::vector<OurResult> ours;    // one for each algorithm that was asked for; never empty
  std::vector<Refusal> refusals;  // the other algorithms that were asked for
  Result automatic;               // with every algorithm: the cost model's choice among them
  Result peer;                    // not measured if there is none
  std::size_t peer_candidates = 0;
  double floor_microseconds = not_measured;
  std::vector<Result> kernels;   // all of ours, if they were asked for
  std::vector<Result> failures;  // of ours
  std::vector<Winner> winners;   // of the searches, if there were any
  Result left_out;  // the peer's fastest that missed the error bound, if it was ahead of `peer`

  /// Takes in one of the peer's that another program timed. It has a fault if it missed the bound.
  void admit(const Result& timed);

  const OurResult& fastest() const {
    return *std::min_element(ours.begin(), ours.end(), [](const OurResult& a, const OurResult& b) {
      return a.best.cost() < b.best.cost();
    });
  }
};

/// Each is Σ count · time over the layers, and not measured if one layer's time is not.
struct Totals {
  double ours = 0, heuristic = 0, automatic = 0, peer = 0, floor = 0;
  double peer_at_any_error = 0;  // had those that were left out counted
};

/// One of our algorithms against cuDNN's of the same kind, over a table.
struct Comparison {
  std::string algorithm;
  int layers = 0;               // that ours did
  int compared = 0;             // that both did; the next two are over these
  double ratio = not_measured;  // the geometric mean of cuDNN's time over ours
  int larger_errors = 0;
};

struct Report {
  std::string table;
  std::string device;
  DataType type = DataType::fp32;
  Pass pass = Pass::forward;
  Selection selection;
  std::optional<int> batch;  // these three are set only if they were asked for
  std::optional<Layout> layout;
  std::optional<MainLoop> main_loop;
  bool searched = false;
  std::vector<std::string> algorithms;  // those asked for by name; none for auto
  std::string cudnn_version;            // empty if it was not timed
  std::string peer_description;
  std::optional<Roofline> roofline;
  std::vector<LayerReport> layers;

  Totals totals() const;
  /// Of the layers' ratios, whatever their counts; not measured if one of them is not.
  double geometric_mean_ratio() const;
  std::vector<Comparison> comparisons() const;
};

std::string as_text(const Report& report);
/// What was not measured is null.
std::string as_json(const Report& report);

}  // namespace warpbook::bench
