#include "cli/bench/primitives/contest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "cli/bench/peer_times.hpp"
#include "cli/bench/primitives/measure.hpp"
#include "cli/bench/roofline.hpp"
#include "common/backend.hpp"
#include "common/io/csv.hpp"

namespace warpbook::bench::primitives {
namespace {

std::vector<Row> rows_to_time(const Request& request) {
  if (request.type == DataType::tf32) {
    throw BadInput("--dtype tf32 is for products, and the primitives have none; use fp32");
  }
  std::vector<Row> rows = Table(request.type, on_gpu ? Scale::full : Scale::tiny).rows();
  std::vector<Layer> names(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) names[i].name = rows[i].name;
  names = request.selection.of(names);
  std::erase_if(rows, [&](const Row& row) {
    return std::ranges::count(names, row.name, &Layer::name) == 0 ||
           (request.layout && row.layout && row.layout != request.layout);
  });
  if (rows.empty()) throw BadInput("--skip leaves no row to time");
  return rows;
}

}  // namespace

std::vector<Result> read_peer_times(const std::filesystem::path& path, const std::string& device,
                                    const std::vector<Row>& rows, DataType type) {
  const std::vector<CsvRow> times =
      read_csv(path, {"device", "peer", "name", "layout", "shape", "dtype", "way", "us"});
  for (const CsvRow& time : times) require_timed_on(device, time);

  std::vector<Result> results;
  for (const Row& row : rows) {
    const auto match = std::ranges::find_if(times, [&](const CsvRow& time) {
      return time.text("name") == row.name && time.text("layout") == row.layout_name() &&
             time.text("shape") == row.shape && time.text("dtype") == name_of(type);
    });
    if (match == times.end()) {
      throw BadInput(fmt::format("{} has no {} time for {} ({}, {}); time it again, or --skip it",
                                 path.string(), name_of(type), row.name, row.layout_name(),
                                 row.shape));
    }
    results.push_back({.algorithm = match->text("peer"),
                       .kernel = match->text("way"),
                       .microseconds = match->positive_number("us")});
  }
  return results;
}

Report hold_contest(const Request& request) {
  const std::vector<Row> rows = rows_to_time(request);
  Report report{current_device_properties().name, !on_gpu, request.type};
  std::vector<Result> peers(rows.size());
  if (request.peer_times) {
    if (!on_gpu) throw BadInput("--peer-times compares GPU times, and this is the CPU back end");
    peers = read_peer_times(*request.peer_times, report.device, rows, request.type);
  }

  for (std::size_t i = 0; i < rows.size(); ++i) {
    fmt::print(stderr, "[{}/{}] {} ({})\n", i + 1, rows.size(), rows[i].name,
               rows[i].layout_name());
    report.rows.emplace_back(measure(rows[i], request.type)).peer = peers[i];
  }
  // Last, when the clocks are up: a slow copy would flatter every row.
  if (on_gpu) report.copy_bytes_per_microsecond = measure_copy_bandwidth() / 1e6;
  return report;
}

}  // namespace warpbook::bench::primitives
