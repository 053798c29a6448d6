#include "cli/bench/rivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

namespace warpbook::bench {
namespace {

constexpr std::size_t most_finalists = 4;
// The FFT algorithms ask for tens of gigabytes where they are hopeless. Winograd needs under two.
constexpr std::size_t workspace_limit = std::size_t{8} << 30;

/// It computed something, but not well enough. One that throws, or leaves a NaN, did not even that.
bool misses_bound(const Candidate& candidate) {
  return candidate.result.failed() && std::isfinite(candidate.result.error) &&
         std::isfinite(candidate.result.microseconds);
}

std::string how_it_missed(const Candidate& miss) {
  const std::string symptom = miss.result.error > miss.error_bound
                                  ? fmt::format("its error is {:.1e}, and the bound {:.1e}",
                                                miss.result.error, miss.error_bound)
                                  : "some of its outputs are too far from the reference";
  return miss.rounds_partial_sums ? "it rounds partial sums: " + symptom : symptom;
}

}  // namespace

Rivals::Rivals(const Layer& layer, const Rules& rules, const std::optional<Peer>& peer,
               Arena& arena) {
  if (!peer) return;
  Search search(arena);
  for (const Layout layout : rules.layouts) {
    for (Candidate& candidate : peer->candidates(rules.problem(layer, layout))) {
      if (candidate.result.workspace_bytes > workspace_limit) continue;
      search.consider(candidate);
      all_.push_back(std::move(candidate));
    }
  }
  std::stable_sort(all_.begin(), all_.end(),
                   [](const Candidate& a, const Candidate& b) { return is_faster(&a, &b); });

  for (Candidate& candidate : all_) {
    if (finalists_.size() < most_finalists) {
      arena.verify(candidate);
      if (!candidate.result.failed()) finalists_.push_back(&candidate);
    }
    if (!misses_bound(candidate)) continue;
    if (!fastest_miss_ || candidate.result.microseconds < fastest_miss_->result.microseconds) {
      fastest_miss_ = &candidate;
    }
  }
  if (fastest_miss_ && fastest_miss_->result.microseconds < best().cost()) {
    pardoned_ = *fastest_miss_;
    pardoned_.result.fault.clear();
    pardoned_.error_bound = 1;
  }
}

Field Rivals::racers() {
  Field field = finalists_;
  if (pardoned_.launch) field.push_back(&pardoned_);
  return field;
}

Result Rivals::best() const {
  const Result winner = fastest(finalists_);
  return winner.failed() ? Result{} : winner;
}

Result Rivals::left_out() const {
  Result ahead;
  double time_to_beat = best().cost();
  // A finalist may be among them: one that adds with atomics can pass once, and miss in the race.
  for (const Candidate& candidate : all_) {
    const bool was_raced = &candidate == fastest_miss_ && pardoned_.launch;
    const double time = (was_raced ? pardoned_ : candidate).result.microseconds;
    if (misses_bound(candidate) && time < time_to_beat) {
      ahead = candidate.result;
      ahead.microseconds = time_to_beat = time;
      ahead.fault = how_it_missed(candidate);
    }
  }
  return ahead;
}

}  // namespace warpbook::bench
