// What `bench attention` or `bench lstm` found, and the two ways to show it.
#pragma once

#include <string>
#include <vector>

#include "cli/bench/candidate.hpp"

namespace warpbook::bench::sequences {

struct RowReport {
  std::string name;
  std::string shape;
  double multiply_adds = 0;
  Result ours = {};
  std::vector<Result> peers = {};  // those that were refused or wrong too

  /// The fastest that was right, or an empty result. `way` narrows it to peers of that `kernel`.
  Result best_peer(const std::string& way = "") const;
  double ratio_to(const Result& peer) const { return peer.microseconds / ours.microseconds; }
};

struct Report {
  std::string table;
  std::string device;
  DataType type;
  std::string peer_description = "none";
  std::vector<std::string> ways_shown = {};  // side by side; if none, each row's fastest peer is
  std::vector<RowReport> rows = {};

  bool all_right() const;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace warpbook::bench::sequences
