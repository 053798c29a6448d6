#include "cli/bench/inference/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/bench/json.hpp"
#include "cli/bench/text_table.hpp"
#include "common/backend.hpp"

namespace warpbook::bench::inference {
namespace {

double images_per_second(const RowReport& row, const Report& report) {
  return on_gpu ? 1e6 * report.batch / row.ours.microseconds : not_measured;
}

}  // namespace

bool Report::all_right() const {
  return std::ranges::none_of(rows, [](const RowReport& row) { return row.ours.failed(); });
}

std::string as_text(const Report& report) {
  const std::string& peer = report.rows.front().peer.algorithm;
  const std::string heading = fmt::format(
      "inference, {}, {}x3x{}x{}; back end: {} ({})\npeer: {}\ntimes: microseconds a batch{}\n\n",
      name_of(report.type), report.batch, report.side, report.side, backend_name, report.device,
      peer.empty() ? "none" : peer, timing_caveat);

  std::vector<Cells> rows;
  std::string faults;
  for (const RowReport& row : report.rows) {
    rows.push_back({row.name, number(row.ours.microseconds),
                    number(images_per_second(row, report), 0), number(row.host_microseconds),
                    number(row.peer.microseconds), number(row.ratio(), 2), error_of(row.ours)});
    if (row.ours.failed()) faults += fmt::format("{}: {}\n", row.name, row.ours.fault);
  }
  const std::vector<Column> columns{{"model", true}, {"us"},    {"images/s"}, {"host us"},
                                    {"peer us"},     {"ratio"}, {"error"}};
  return heading + tabulate(columns, rows) + faults;
}

std::string as_json(const Report& report) {
  Json rows = Json::array();
  for (const RowReport& row : report.rows) {
    rows.push_back({{"name", row.name},
                    {"us", row.ours.microseconds},
                    {"images_per_second", images_per_second(row, report)},
                    {"host_us", row.host_microseconds},
                    {"peer", text_or_null(row.peer.name())},
                    {"peer_us", row.peer.microseconds},
                    {"ratio", row.ratio()},
                    {"error", row.ours.error},
                    {"fault", text_or_null(row.ours.fault)}});
  }
  const Json json = {{"table", "inference"},          {"backend", backend_name},
                     {"device", report.device},       {"simulated", !on_gpu},
                     {"dtype", name_of(report.type)}, {"batch", report.batch},
                     {"side", report.side},           {"rows", rows}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpbook::bench::inference
