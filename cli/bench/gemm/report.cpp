#include "cli/bench/gemm/report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "chapters/05_gemm/gemm.hpp"
#include "cli/bench/json.hpp"
#include "cli/bench/text_table.hpp"
#include "common/chart/bar_chart.hpp"

namespace warpbook::bench {
namespace {

std::string percent(double share) {
  return number(100 * share, 1, "%");
}

std::string caption(const GemmReport& report, const GemmContest& contest, const GemmStep& step) {
  if (!step.skipped.empty()) return "needs another GPU";
  if (step.result.failed()) return "wrong result";
  const std::string share = percent(contest.share_of_peer(step.result));
  return number(report.teraflops(step.result)) + (share.empty() ? "" : ", " + share + " of cuBLAS");
}

}  // namespace

double GemmReport::teraflops(const Result& result) const {
  return simulated ? not_measured : chapter05::teraflops(size, size, size, result.microseconds);
}

bool GemmReport::all_right() const {
  for (const GemmContest& contest : contests) {
    for (const GemmStep& step : contest.steps) {
      if (step.result.failed()) return false;
    }
  }
  return true;
}

std::string as_text(const GemmReport& report) {
  std::vector<Cells> rows;
  std::string notes;
  for (const GemmContest& contest : report.contests) {
    const auto add_row = [&](const Result& result, const std::string& error) {
      rows.push_back({result.name(), std::string(name_of(contest.type)),
                      number(result.microseconds), number(report.teraflops(result), 2),
                      percent(contest.share_of_peer(result)), error});
    };
    for (const auto& [result, skipped] : contest.steps) {
      add_row(result, skipped.empty() ? error_of(result) : "skipped");
      const std::string& note = skipped.empty() ? result.fault : skipped;
      if (!note.empty()) notes += fmt::format("{}: {}\n", result.name(), note);
    }
    if (!std::isnan(contest.peer.microseconds)) add_row(contest.peer, error_of(contest.peer));
  }
  return fmt::format("gemm, {0} x {0} x {0}; back end: {1} ({2})\npeer: {3}\n", report.size,
                     backend_name, report.device, report.peer_description) +
         fmt::format("times: microseconds a call{}\n\n", timing_caveat) +
         tabulate({{"step", true}, {"type", true}, {"us"}, {"TFLOP/s"}, {"of cuBLAS"}, {"error"}},
                  rows) +
         notes;
}

std::string as_json(const GemmReport& report) {
  Json rows = Json::array();
  for (const GemmContest& contest : report.contests) {
    for (const auto& [result, skipped] : contest.steps) {
      rows.push_back({{"name", result.name()},
                      {"dtype", name_of(contest.type)},
                      {"us", result.microseconds},
                      {"tflops", report.teraflops(result)},
                      {"error", result.error},
                      {"peer", text_or_null(contest.peer.name())},
                      {"peer_us", contest.peer.microseconds},
                      {"peer_tflops", report.teraflops(contest.peer)},
                      {"peer_error", contest.peer.error},
                      {"ratio", contest.share_of_peer(result)},
                      {"skipped", text_or_null(skipped)},
                      {"fault", text_or_null(result.fault)}});
    }
  }
  const Json json = {{"table", "gemm"},
                     {"size", report.size},
                     {"backend", backend_name},
                     {"device", report.device},
                     {"simulated", report.simulated},
                     {"peer", report.peer_description},
                     {"rows", rows}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_svg(const GemmReport& report) {
  chart::BarChart bars{
      .title = "A matrix product, step by step",
      .subtitle = fmt::format("{0} × {0} × {0}, measured on {1}", report.size, report.device),
      .unit = "TFLOP/s"};
  for (const GemmContest& contest : report.contests) {
    const chart::Colour colour = chart::palette(contest.type == DataType::fp32 ? 0 : 1);
    const std::string type = fmt::format(" ({})", name_of(contest.type));
    for (const GemmStep& step : contest.steps) {
      bars.bars.push_back({step.result.name() + type, report.teraflops(step.result),
                           caption(report, contest, step), colour});
    }
    if (const double peer = report.teraflops(contest.peer); !std::isnan(peer)) {
      bars.bars.push_back({"cuBLAS" + type, peer, number(peer), chart::grey});
    }
  }
  return draw(bars).document();
}

}  // namespace warpbook::bench
