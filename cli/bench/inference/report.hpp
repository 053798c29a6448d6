// What `bench inference` found, and the two ways to show it.
#pragma once

#include <string>
#include <vector>

#include "cli/bench/candidate.hpp"

namespace warpbook::bench::inference {

struct RowReport {
  std::string name;
  Result ours = {};
  Result peer = {};
  double host_microseconds = not_measured;  // that a call takes to return

  double ratio() const { return peer.microseconds / ours.microseconds; }
};

struct Report {
  std::string device;
  DataType type;
  int batch;
  int side;  // of the images
  std::vector<RowReport> rows = {};

  bool all_right() const;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace warpbook::bench::inference
