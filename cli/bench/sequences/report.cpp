#include "cli/bench/sequences/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/bench/json.hpp"
#include "cli/bench/text_table.hpp"
#include "common/backend.hpp"

namespace warpbook::bench::sequences {
namespace {

double teraflops(const RowReport& row, const Result& result) {
  return on_gpu ? 2 * row.multiply_adds / result.microseconds / 1e6 : not_measured;
}

std::vector<Column> columns_of(const Report& report) {
  std::vector<Column> columns{{"row", true}, {"shape", true}, {"kernel", true}, {"us"},
                              {"TFLOP/s"},   {"workspace"},   {"error"}};
  for (const std::string& way : report.ways_shown)
    columns.insert(columns.end(), {{way + " us"}, {"ratio"}});
  if (report.ways_shown.empty())
    columns.insert(columns.end(), {{"peer us"}, {"ratio"}, {"peer", true}});
  return columns;
}

Cells cells_of(const RowReport& row, const Report& report) {
  Cells cells{row.name,
              row.shape,
              row.ours.name(),
              number(row.ours.microseconds),
              number(teraflops(row, row.ours)),
              workspace_of(row.ours),
              error_of(row.ours)};
  const auto add = [&](const Result& peer) {
    cells.insert(cells.end(), {number(peer.microseconds), number(row.ratio_to(peer), 2)});
  };
  for (const std::string& way : report.ways_shown) add(row.best_peer(way));
  if (report.ways_shown.empty()) {
    add(row.best_peer());
    cells.push_back(row.best_peer().name());
  }
  return cells;
}

/// Our faults, and the peers that would have won had they been right.
std::string remarks_on(const RowReport& row) {
  std::string text = row.ours.failed() ? fmt::format("{}: {}\n", row.name, row.ours.fault) : "";
  for (const Result& peer : row.peers) {
    if (peer.failed() && peer.microseconds < row.best_peer().cost()) {
      text += fmt::format("{}: {} took {:.1f} us, and is left out: {}\n", row.name, peer.name(),
                          peer.microseconds, peer.fault);
    }
  }
  return text;
}

Json json_of(const RowReport& row) {
  Json peers = Json::array();
  for (const Result& peer : row.peers) {
    peers.push_back({{"name", peer.name()},
                     {"us", peer.microseconds},
                     {"tflops", teraflops(row, peer)},
                     {"ratio", row.ratio_to(peer)},
                     {"error", peer.error},
                     {"fault", text_or_null(peer.fault)}});
  }
  const Result best = row.best_peer();
  return {{"name", row.name},
          {"shape", row.shape},
          {"kernel", text_or_null(row.ours.name())},
          {"us", row.ours.microseconds},
          {"tflops", teraflops(row, row.ours)},
          {"workspace_bytes", row.ours.workspace_bytes},
          {"error", row.ours.error},
          {"fault", text_or_null(row.ours.fault)},
          {"peer", text_or_null(best.name())},
          {"peer_us", best.microseconds},
          {"ratio", row.ratio_to(best)},
          {"peers", peers}};
}

}  // namespace

Result RowReport::best_peer(const std::string& way) const {
  Result best;
  for (const Result& peer : peers) {
    if ((way.empty() || peer.kernel == way) && peer.cost() < best.cost()) best = peer;
  }
  return best;
}

bool Report::all_right() const {
  return std::ranges::none_of(rows, [](const RowReport& row) { return row.ours.failed(); });
}

std::string as_text(const Report& report) {
  std::vector<Cells> rows;
  std::string remarks;
  for (const RowReport& row : report.rows) {
    rows.push_back(cells_of(row, report));
    remarks += remarks_on(row);
  }
  return fmt::format("{}, {}; back end: {} ({})\npeer: {}\ntimes: microseconds a call{}\n\n{}{}",
                     report.table, name_of(report.type), backend_name, report.device,
                     report.peer_description, timing_caveat, tabulate(columns_of(report), rows),
                     remarks);
}

std::string as_json(const Report& report) {
  Json json = {{"table", report.table},         {"backend", backend_name},
               {"device", report.device},       {"simulated", !on_gpu},
               {"dtype", name_of(report.type)}, {"peer", report.peer_description}};
  for (const RowReport& row : report.rows) json["rows"].push_back(json_of(row));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpbook::bench::sequences
