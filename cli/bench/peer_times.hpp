// Times that another program measured: the CSV file that scripts/pytorch_times.py writes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/bench/candidate.hpp"
#include "common/io/csv.hpp"
#include "common/io/layer_table.hpp"

namespace warpbook::bench {

/// Throws BadInput if the row's column `device` names another.
void require_timed_on(const std::string& device, const CsvRow& row);

/// For each layer, the file's times for that pass and type, in those layouts. Layers are matched by
/// shape. A time whose row gives a reason in the column `left_out` has that as its fault. Throws
/// BadInput if the file is of another device or lacks a layer.
std::vector<std::vector<Result>> read_peer_times(const std::filesystem::path& path,
                                                 const std::string& device,
                                                 const std::vector<Layer>& layers, DataType type,
                                                 const std::vector<Layout>& layouts, Pass pass);

}  // namespace warpbook::bench
