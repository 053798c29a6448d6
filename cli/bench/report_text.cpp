#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cli/bench/report.hpp"
#include "cli/bench/text_table.hpp"
#include "common/backend.hpp"

namespace warpbook::bench {
namespace {

std::string heading(const Report& report) {
  const std::string part =
      report.selection.is_everything() ? "" : " (" + describe(report.selection) + ")";
  std::string text = fmt::format("{}{}, {}, {}; back end: {} ({})\npeer: {}\n", report.table, part,
                                 name_of(report.type), name_of(report.pass), backend_name,
                                 report.device, report.peer_description);
  if (const auto& roofline = report.roofline) {
    const std::string peak = number(roofline->flops_per_second / 1e12, 0, " TFLOP/s: ");
    text += fmt::format("floor: bytes at {:.2f} TB/s, as a copy measured; arithmetic {}{}\n",
                        roofline->bytes_per_second / 1e12, peak.empty() ? "" : "at " + peak,
                        roofline->flops_source);
  }
  return text + fmt::format("times: microseconds a call{}\n", timing_caveat);
}

/// With every algorithm, `auto` says more than the heuristic of whichever one was fastest.
bool shows_heuristic(const Report& report) {
  return report.searched && report.algorithms.size() <= 1;
}

/// A row for each layer and algorithm, with cuDNN's of the same kind.
std::string algorithm_table(const Report& report) {
  std::vector<Cells> rows;
  for (const LayerReport& layer : report.layers) {
    const auto add = [&](const std::string& algorithm, const Result& ours, const Result& kin,
                         const std::string& remark) {
      rows.push_back({layer.layer.name, algorithm, number(time_of(ours)), workspace_of(ours),
                      error_of(ours), number(time_of(kin)), workspace_of(kin), error_of(kin),
                      number(time_of(kin) / time_of(ours), 2, "x"), remark});
    };
    for (const OurResult& ours : layer.ours) {
      add(ours.best.algorithm, ours.best, ours.same_kind,
          fmt::format("{}, {}", ours.best.kernel, name_of(ours.best.layout)));
    }
    for (const Refusal& refusal : layer.refusals) {
      add(refusal.algorithm, {}, refusal.same_kind, "refused: " + refusal.reason);
    }
  }
  return tabulate({{"layer", true},
                   {"algorithm", true},
                   {"ours"},
                   {"workspace"},
                   {"error"},
                   {"cuDNN's"},
                   {"workspace"},
                   {"error"},
                   {"ratio"},
                   {"our kernel", true}},
                  rows);
}

/// Empty if cuDNN matched none of the algorithms.
std::string comparison_table(const Report& report) {
  std::vector<Cells> rows;
  for (const Comparison& comparison : report.comparisons()) {
    if (comparison.compared == 0) continue;
    rows.push_back({comparison.algorithm, number(comparison.ratio, 3, "x"),
                    fmt::format("{} of {}", comparison.compared, report.layers.size()),
                    fmt::format("on {}", comparison.larger_errors)});
  }
  if (rows.empty()) return "";
  return "cuDNN's time over ours, for algorithms of the same kind:\n" +
         tabulate({{"algorithm", true}, {"geometric mean"}, {"layers"}, {"our error is larger"}},
                  rows) +
         "\n";
}

/// A row for each layer, with our fastest and the peer's.
std::string layer_table(const Report& report) {
  std::vector<Cells> rows;
  for (const LayerReport& layer : report.layers) {
    const OurResult& ours = layer.fastest();
    const double time = time_of(ours.best);
    const double peer = layer.peer.microseconds;
    rows.push_back({layer.layer.name, std::to_string(layer.layer.count), number(time),
                    shows_heuristic(report) ? number(time_of(ours.heuristic)) : "",
                    number(time_of(layer.automatic)), number(peer), number(peer / time, 2, "x"),
                    peer < time ? "loses" : "", number(time / layer.floor_microseconds, 1, "x"),
                    error_of(ours.best), ours.best.name_and_layout(), layer.automatic.algorithm,
                    std::isnan(peer) ? "" : layer.peer.name_and_layout()});
  }
  return tabulate({{"layer", true},
                   {"count"},
                   {"ours"},
                   {"heuristic"},
                   {"auto"},
                   {"peer"},
                   {"ratio"},
                   {"", true},
                   {"over floor"},
                   {"error"},
                   {"our kernel", true},
                   {"auto's", true},
                   {"peer's", true}},
                  rows);
}

std::string kernel_table(const LayerReport& layer) {
  std::vector<Cells> rows;
  rows.reserve(layer.kernels.size());
  for (const Result& kernel : layer.kernels) {
    rows.push_back({kernel.name(), std::string(name_of(kernel.layout)), number(kernel.microseconds),
                    error_of(kernel)});
  }
  return fmt::format("{}: {}\n{}", layer.layer.name, describe(layer.layer.shape),
                     tabulate({{"kernel", true}, {"layout", true}, {"time"}, {"error"}}, rows));
}

std::string summary(const Report& report) {
  const Totals totals = report.totals();
  if (std::isnan(totals.ours)) return "There is no total, since a layer has no right result.\n";
  std::string text = fmt::format("total: {:.1f} us{}", totals.ours, timing_caveat);
  if (shows_heuristic(report) && !std::isnan(totals.heuristic)) {
    text += fmt::format("; by the heuristic alone, {:.1f} us", totals.heuristic);
  }
  if (!std::isnan(totals.floor))
    text += fmt::format("; {:.2f}x the floor", totals.ours / totals.floor);
  text += "\n";
  if (!std::isnan(totals.automatic)) {
    text += fmt::format("auto:  {:.1f} us by the cost model alone, {:.3f}x the total\n",
                        totals.automatic, totals.automatic / totals.ours);
  }

  std::size_t compared = 0;
  std::size_t lost = 0;
  for (const LayerReport& layer : report.layers) {
    compared += std::isnan(layer.peer.microseconds) ? 0 : 1;
    lost += layer.peer.microseconds < time_of(layer.fastest().best) ? 1 : 0;
  }
  if (compared == 0) return text;
  if (compared < report.layers.size()) {
    return text + fmt::format("There is no ratio: the peer did only {} of the {} layers.\n",
                              compared, report.layers.size());
  }
  text += fmt::format("peer:  {:.1f} us\nratio: {:.3f}x the peer's speed", totals.peer,
                      totals.peer / totals.ours);
  if (!std::isnan(totals.automatic)) {
    text += fmt::format(" ({:.3f}x by auto)", totals.peer / totals.automatic);
  } else if (shows_heuristic(report) && !std::isnan(totals.heuristic)) {
    text += fmt::format(" ({:.3f}x by the heuristic alone)", totals.peer / totals.heuristic);
  }
  return text + fmt::format("; slower on {} of {} layers\ngeometric mean of the ratios: {:.3f}x\n",
                            lost, compared, report.geometric_mean_ratio());
}

/// Empty if the peer's fastest met the error bound on every layer.
std::string left_out_table(const Report& report) {
  std::vector<Cells> rows;
  for (const LayerReport& layer : report.layers) {
    const Result& miss = layer.left_out;
    if (!miss.failed()) continue;
    rows.push_back({layer.layer.name, number(miss.microseconds), number(layer.peer.microseconds),
                    miss.name_and_layout(), miss.fault});
  }
  if (rows.empty()) return "";
  std::string text =
      "\nFaster than the peer, but left out for missing the error bound:\n" +
      tabulate({{"layer", true}, {"time"}, {"peer"}, {"left out", true}, {"why", true}}, rows);
  const Totals totals = report.totals();
  const double ratio = totals.peer_at_any_error / totals.ours;
  if (std::isnan(ratio)) return text;
  return text +
         fmt::format("Had these counted, the peer would be {:.1f} us and the ratio {:.3f}x.\n",
                     totals.peer_at_any_error, ratio);
}

}  // namespace

std::string as_text(const Report& report) {
  std::string text = heading(report) + "\n";
  for (const LayerReport& layer : report.layers) {
    if (!layer.kernels.empty()) text += kernel_table(layer) + "\n";
  }
  if (!report.algorithms.empty()) text += algorithm_table(report) + "\n";
  text += layer_table(report) + "\n" + comparison_table(report) + summary(report);
  text += left_out_table(report);
  for (const LayerReport& layer : report.layers) {
    for (const Result& failure : layer.failures) {
      text +=
          fmt::format("{}: {}: {}\n", layer.layer.name, failure.name_and_layout(), failure.fault);
    }
  }
  return text;
}

}  // namespace warpbook::bench
