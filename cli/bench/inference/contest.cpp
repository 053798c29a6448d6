#include "cli/bench/inference/contest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "cli/bench/inference/measure.hpp"
#include "cli/bench/peer_times.hpp"
#include "common/backend.hpp"

namespace warpbook::bench::inference {
namespace {

constexpr int default_batch = on_gpu ? 64 : 1;
constexpr int side = on_gpu ? nn::imagenet_side : 32;  // which the networks shrink to one pixel

std::vector<RowReport> rows_to_time(const Selection& selection) {
  std::vector<Layer> names(nn::architectures.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i].name = nn::architectures[i].name;
  std::vector<RowReport> rows;
  for (const Layer& chosen : selection.of(names)) rows.push_back({chosen.name});
  if (rows.empty()) throw BadInput("--skip leaves no model to time");
  return rows;
}

}  // namespace

void admit_peer_times(const std::filesystem::path& path, Report& report) {
  const std::vector<CsvRow> times =
      read_csv(path, {"device", "peer", "name", "dtype", "batch", "side", "us"});
  for (const CsvRow& time : times) require_timed_on(report.device, time);
  for (RowReport& row : report.rows) {
    const auto match = std::ranges::find_if(times, [&](const CsvRow& time) {
      return time.text("name") == row.name && time.text("dtype") == name_of(report.type) &&
             time.integer("batch", 1) == report.batch && time.integer("side", 1) == report.side;
    });
    if (match == times.end()) {
      throw BadInput(fmt::format("{} has no {} time for {} at batch {}; time it, or --skip it",
                                 path.string(), name_of(report.type), row.name, report.batch));
    }
    row.peer = {.algorithm = match->text("peer"), .microseconds = match->positive_number("us")};
  }
}

Report hold_contest(const Request& request) {
  const int batch = request.batch.value_or(default_batch);
  if (batch < 1) throw BadInput("--batch must be at least 1");
  Report report{current_device_properties().name, request.type, batch, side,
                rows_to_time(request.selection)};
  if (request.peer_times) {
    if (!on_gpu) throw BadInput("--peer-times compares GPU times, and this is the CPU back end");
    admit_peer_times(*request.peer_times, report);
  }
  for (std::size_t i = 0; i < report.rows.size(); ++i) {
    RowReport& row = report.rows[i];
    fmt::print(stderr, "[{}/{}] {}\n", i + 1, report.rows.size(), row.name);
    const auto& architecture =
        *std::ranges::find(nn::architectures, row.name, &nn::Architecture::name);
    measure(architecture, {batch, 3, side, side}, request.type, row);
  }
  return report;
}

}  // namespace warpbook::bench::inference
