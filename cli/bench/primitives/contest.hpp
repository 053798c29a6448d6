// The primitives against a copy, and against PyTorch.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/bench/primitives/report.hpp"
#include "cli/bench/primitives/rows.hpp"
#include "cli/bench/selection.hpp"

namespace warpbook::bench::primitives {

struct Request {
  DataType type;
  std::optional<Layout> layout;  // leaves out the rows in the other one
  Selection selection;
  std::optional<std::string> peer_times;
};

/// Times and verifies the rows that are asked for, and writes its progress to standard error.
Report hold_contest(const Request& request);

/// Each row's time, from the file that scripts/pytorch_primitives.py writes. Throws BadInput if it
/// is of another device, or lacks a row of that name, layout, shape and type.
std::vector<Result> read_peer_times(const std::filesystem::path& path, const std::string& device,
                                    const std::vector<Row>& rows, DataType type);

}  // namespace warpbook::bench::primitives
