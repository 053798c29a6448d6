// Whole networks, fused and replayed, against PyTorch.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/bench/inference/report.hpp"
#include "cli/bench/selection.hpp"

namespace warpbook::bench::inference {

struct Request {
  DataType type;
  std::optional<int> batch;
  Selection selection;
  std::optional<std::string> peer_times;
};

/// Times and verifies the networks that are asked for, and writes its progress to standard error.
Report hold_contest(const Request& request);

/// Gives each row its time from the file that scripts/pytorch_inference.py writes. Throws BadInput
/// if that is of another device, or lacks a row's model at the report's type, batch and side.
void admit_peer_times(const std::filesystem::path& path, Report& report);

}  // namespace warpbook::bench::inference
