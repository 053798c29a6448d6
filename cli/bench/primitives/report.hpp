// What `bench primitives` found, and the two ways to show it.
#pragma once

#include <string>
#include <vector>

#include "cli/bench/candidate.hpp"
#include "cli/bench/primitives/operands.hpp"

namespace warpbook::bench::primitives {

struct RowReport {
  std::string name, layout, shape;
  Bytes bytes;
  Result ours = {};
  Result peer = {};

  double ratio() const { return peer.microseconds / ours.microseconds; }
};

struct Report {
  std::string device;
  bool simulated;
  DataType type;
  double copy_bytes_per_microsecond = not_measured;  // and so no shares, where it is simulated
  std::vector<RowReport> rows = {};

  /// The time that a copy takes to move that many bytes, over the row's.
  double share_of_copy(const RowReport& row, std::int64_t bytes) const {
    return static_cast<double>(bytes) / copy_bytes_per_microsecond / row.ours.microseconds;
  }
  bool all_right() const;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace warpbook::bench::primitives
