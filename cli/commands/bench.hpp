// warpbook bench: time a table of layers against cuDNN, or the GEMM steps against cuBLAS.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/conv_problem.hpp"
#include "common/errors.hpp"
#include "kernels/main_loop.hpp"

namespace warpbook::cli {

struct BenchOptions {
  std::string table;                    // a CSV file, or the name of one in data/layers/, or "gemm"
  std::vector<std::string> only, skip;  // patterns of layers' names
  Pass pass = Pass::forward;
  std::optional<DataType> type;  // fp32 without it
  std::optional<Layout> layout;  // without it, each side takes its better one
  std::string algorithm = "auto";
  std::optional<MainLoop> main_loop;
  std::optional<std::string> workspace_limit;  // as it was typed
  std::optional<int> batch;
  bool find = false;
  bool list_kernels = false;
  bool no_peer = false;
  bool quick_peer = false;
  std::optional<std::string> peer_times;
  bool json = false;
  std::optional<int> size;  // these two are for gemm alone
  std::optional<std::string> svg;
};

ExitStatus bench(const BenchOptions& options);

}  // namespace warpbook::cli
