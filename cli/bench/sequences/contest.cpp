#include "cli/bench/sequences/contest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "cli/bench/peer.hpp"
#include "cli/bench/peer_times.hpp"
#include "cli/bench/sequences/rows.hpp"
#include "cli/bench/sequences/verdicts.hpp"
#include "common/backend.hpp"

namespace warpbook::bench::sequences {
namespace {

std::vector<Row> chosen(std::vector<Row> rows, const Selection& selection) {
  std::vector<Layer> names;
  for (const Row& row : rows) names.emplace_back().name = row.name;
  names = selection.of(names);
  std::erase_if(
      rows, [&](const Row& row) { return std::ranges::count(names, row.name, &Layer::name) == 0; });
  if (rows.empty()) throw BadInput("--skip leaves no row to time");
  return rows;
}

/// Whether cuDNN takes part in this process. Also records in the report who the peers are.
bool enlist_peers(const Request& request, Report& report) {
  const std::string recorded = request.peer_times ? "the times in " + *request.peer_times : "none";
  report.peer_description = recorded;
  if (request.table == "attention") return false;
  try {
    if (request.no_cudnn) throw PeerUnavailable("--no-peer");
    const std::string version = open_cudnn(/*with_runtime_compilation=*/false).version;
    report.peer_description = "the fastest of cuDNN " + version + "'s algorithms";
    if (request.peer_times) report.peer_description += ", and " + recorded;
    return true;
  } catch (const PeerUnavailable& reason) {
    report.peer_description += fmt::format(" ({})", reason.what());
    return false;
  }
}

void print_outcome(const std::string& who, const Result& result) {
  if (result.failed()) {
    fmt::print(stderr, "  {}: {}\n", who, result.fault);
  } else {
    fmt::print(stderr, "  {}: {:.1f} us{}\n", who, result.microseconds, timing_caveat);
  }
}

}  // namespace

void admit_peer_times(const std::filesystem::path& path, Report& report) {
  bool any_fits = false;
  for (const CsvRow& time : read_csv(path, {"device", "peer", "shape", "dtype", "way", "us"})) {
    require_timed_on(report.device, time);
    for (RowReport& row : report.rows) {
      if (time.text("shape") != row.shape || time.text("dtype") != name_of(report.type)) continue;
      row.peers.push_back({.algorithm = time.text("peer"),
                           .kernel = time.text("way"),
                           .microseconds = time.positive_number("us")});
      any_fits = true;
    }
  }
  const std::string lack = fmt::format("{} has no {} time", path.string(), name_of(report.type));
  if (!any_fits) throw BadInput(fmt::format("{} for these rows of {}", lack, report.table));
  for (const RowReport& row : report.rows) {
    if (row.peers.empty()) fmt::print(stderr, "warning: {} for {}\n", lack, row.name);
  }
}

Report hold_contest(const Request& request) {
  const bool is_attention = request.table == "attention";
  Report report{request.table, current_device_properties().name, request.type};
  if (is_attention) report.ways_shown = {"flash", "cudnn"};
  const Settings settings{request.type, on_gpu ? Scale::full : Scale::tiny, request.main_loop,
                          enlist_peers(request, report)};
  const std::vector<Row> rows =
      chosen(is_attention ? attention_rows(settings) : recurrent_rows(settings), request.selection);
  for (const Row& row : rows) report.rows.push_back({row.name, row.shape, row.multiply_adds});
  if (request.peer_times) {
    if (!on_gpu) throw BadInput("--peer-times compares GPU times, and this is the CPU back end");
    admit_peer_times(*request.peer_times, report);
  }

  for (std::size_t i = 0; i < rows.size(); ++i) {
    RowReport& row = report.rows[i];
    fmt::print(stderr, "[{}/{}] {}: {}\n", i + 1, rows.size(), row.name, row.shape);
    attempt(row.ours, [&] { rows[i].measure(row); });
    if (row.ours.failed()) row.ours.microseconds = not_measured;
    print_outcome("ours", row.ours);
    for (const Result& peer : row.peers) print_outcome(peer.name(), peer);
  }
  return report;
}

}  // namespace warpbook::bench::sequences
