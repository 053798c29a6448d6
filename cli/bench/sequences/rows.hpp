// What is timed. scripts/pytorch_sequences.py has the same shapes, and a test compares them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/bench/primitives/rows.hpp"
#include "cli/bench/sequences/report.hpp"
#include "kernels/main_loop.hpp"

namespace warpbook::bench::sequences {

using primitives::Scale;

struct Settings {
  DataType type;
  Scale scale;
  std::optional<MainLoop> main_loop = {};
  bool with_cudnn = false;
};

struct Row {
  std::string name;
  std::string shape;  // all that a peer's time depends on, but the type
  double multiply_adds;
  /// Fills in our result, and adds those of the peers that run in this process.
  std::function<void(RowReport&)> measure;
};

// These allocate nothing: a row makes its plan and tensors when it is measured.
std::vector<Row> attention_rows(const Settings& settings);
std::vector<Row> recurrent_rows(const Settings& settings);

}  // namespace warpbook::bench::sequences
