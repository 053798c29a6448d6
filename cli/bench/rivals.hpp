// The peer's side of a contest: its candidates for a layer, and which of them go on to the final.
#pragma once

#include <optional>
#include <vector>

#include "cli/bench/contest.hpp"
#include "cli/bench/field.hpp"

namespace warpbook::bench {

class Rivals {
 public:
  /// Estimates the time of every candidate, and verifies the fastest.
  Rivals(const Layer& layer, const Rules& rules, const std::optional<Peer>& peer, Arena& arena);
  Rivals(const Rivals&) = delete;  // it points into itself
  Rivals& operator=(const Rivals&) = delete;

  const std::vector<Candidate>& all() const { return all_; }
  /// The best few that meet the error bound, and the fastest that misses it, if that is ahead.
  Field racers();

  // After the race. Neither is measured if there is none.

  Result best() const;
  /// The fastest that misses the bound, if it beats best(). Its fault says how it missed.
  Result left_out() const;

 private:
  std::vector<Candidate> all_;
  Field finalists_;
  Candidate* fastest_miss_ = nullptr;
  Candidate pardoned_;  // a copy of that one, held to no real bound, so that it may be timed alike
};

}  // namespace warpbook::bench
