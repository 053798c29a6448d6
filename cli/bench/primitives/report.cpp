#include "cli/bench/primitives/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/bench/json.hpp"
#include "cli/bench/text_table.hpp"
#include "common/backend.hpp"

namespace warpbook::bench::primitives {
namespace {

constexpr double good_share = 0.8;

std::string percent(double share) {
  return number(100 * share, 0, "%");
}

std::string megabytes(std::int64_t bytes, const Report& report) {
  return number(static_cast<double>(bytes) / 1e6, report.simulated ? 4 : 1);
}

Cells cells_of(const RowReport& row, const Report& report) {
  const bool reads_again = row.bytes.again > 0;
  return {row.name,
          row.layout,
          row.shape,
          megabytes(row.bytes.total(), report),
          number(row.ours.microseconds),
          percent(report.share_of_copy(row, row.bytes.total())),
          number(row.peer.microseconds),
          number(row.ratio(), 2),
          error_of(row.ours),
          reads_again ? megabytes(row.bytes.again, report) : "",
          reads_again ? percent(report.share_of_copy(row, row.bytes.once)) : ""};
}

/// How many rows reach `target` by some measure, and which does worst. Empty if none was measured.
template <class Measure>
std::string tally(const Report& report, const std::string& what, double target, Measure measure) {
  const RowReport* worst = nullptr;
  int reached = 0;
  for (const RowReport& row : report.rows) {
    if (std::isnan(measure(row))) continue;
    if (measure(row) >= target) ++reached;
    if (worst == nullptr || measure(row) < measure(*worst)) worst = &row;
  }
  if (worst == nullptr) return "";
  return fmt::format("{}: {} of {} rows; the lowest is {} ({}), at {}\n", what, reached,
                     report.rows.size(), worst->name, worst->layout, percent(measure(*worst)));
}

std::string summary(const Report& report) {
  const auto share = [&](const RowReport& row) {
    return report.share_of_copy(row, row.bytes.total());
  };
  std::string text =
      tally(report, "at least " + percent(good_share) + " of a copy's speed", good_share, share) +
      tally(report, "at least the peer's speed", 1, [](const auto& row) { return row.ratio(); });
  if (std::ranges::any_of(report.rows, [](const auto& row) { return row.bytes.again > 0; })) {
    text += "MB again: the part of MB that is a second read, of what cannot wait on chip\n";
    if (!report.simulated) text += "without: the share of a copy if that read is not counted\n";
  }
  for (const RowReport& row : report.rows) {
    if (row.ours.failed())
      text += fmt::format("{} ({}): {}\n", row.name, row.layout, row.ours.fault);
  }
  return text.empty() ? text : "\n" + text;
}

}  // namespace

bool Report::all_right() const {
  return std::ranges::none_of(rows, [](const RowReport& row) { return row.ours.failed(); });
}

std::string as_text(const Report& report) {
  std::string text = fmt::format("primitives, {}; back end: {} ({})\n", name_of(report.type),
                                 backend_name, report.device);
  const std::string peer = report.rows.empty() ? "" : report.rows.front().peer.algorithm;
  text += fmt::format("peer: {}\n", peer.empty() ? "none" : peer);
  if (!report.simulated) {
    text += fmt::format("a copy: {:.0f} GB/s, read and written\n",
                        report.copy_bytes_per_microsecond / 1e3);
  }
  text += fmt::format("times: microseconds a call{}\n\n", timing_caveat);

  std::vector<Cells> rows;
  rows.reserve(report.rows.size());
  for (const RowReport& row : report.rows) rows.push_back(cells_of(row, report));
  const std::vector<Column> columns{{"row", true}, {"layout", true}, {"shape", true}, {"MB"},
                                    {"us"},        {"of copy"},      {"peer us"},     {"ratio"},
                                    {"error"},     {"MB again"},     {"without"}};
  return text + tabulate(columns, rows) + summary(report);
}

std::string as_json(const Report& report) {
  Json rows = Json::array();
  for (const RowReport& row : report.rows) {
    rows.push_back({{"name", row.name},
                    {"layout", row.layout},
                    {"shape", row.shape},
                    {"bytes", row.bytes.total()},
                    {"bytes_read_again", row.bytes.again},
                    {"us", row.ours.microseconds},
                    {"share_of_copy", report.share_of_copy(row, row.bytes.total())},
                    {"peer", text_or_null(row.peer.name())},
                    {"peer_us", row.peer.microseconds},
                    {"ratio", row.ratio()},
                    {"error", row.ours.error},
                    {"fault", text_or_null(row.ours.fault)}});
  }
  const Json json = {{"table", "primitives"},
                     {"backend", backend_name},
                     {"device", report.device},
                     {"simulated", report.simulated},
                     {"dtype", name_of(report.type)},
                     {"copy_bytes_per_second", report.copy_bytes_per_microsecond * 1e6},
                     {"rows", rows}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpbook::bench::primitives
