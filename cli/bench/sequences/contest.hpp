// Attention and recurrent networks, against cuDNN and PyTorch.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/bench/selection.hpp"
#include "cli/bench/sequences/report.hpp"
#include "kernels/main_loop.hpp"

namespace warpbook::bench::sequences {

struct Request {
  std::string table;  // "attention" or "lstm"
  DataType type;
  std::optional<MainLoop> main_loop;
  Selection selection;
  std::optional<std::string> peer_times;
  bool no_cudnn;
};

/// Times and verifies the rows that are asked for, and writes its progress to standard error.
Report hold_contest(const Request& request);

/// Adds to each row the times of its shape and type in the file that scripts/pytorch_sequences.py
/// writes. Throws BadInput if that is of another device, or has a time for none of the rows.
void admit_peer_times(const std::filesystem::path& path, Report& report);

}  // namespace warpbook::bench::sequences
