#include <cmath>

#include "cli/bench/json.hpp"
#include "cli/bench/report.hpp"
#include "common/backend.hpp"

namespace warpbook::bench {
namespace {

Json kernel_json(const Result& result) {
  return {{"name", result.kernel},
          {"algo", result.algorithm},
          {"layout", name_of(result.layout)},
          {"us", result.microseconds},
          {"error", result.error},
          {"workspace_bytes", result.workspace_bytes},
          {"fault", text_or_null(result.fault)}};
}

Json kernel_or_null(const Result& result) {
  return result.algorithm.empty() ? Json() : kernel_json(result);
}

Json kernels_json(const std::vector<Result>& results) {
  Json list = Json::array();
  for (const Result& result : results) list.push_back(kernel_json(result));
  return list;
}

Json row_json(const Report& report, const LayerReport& layer, const OurResult& ours) {
  const bool has_peer = !std::isnan(layer.peer.microseconds);
  const bool is_fastest = &ours == &layer.fastest();
  Json row = {{"name", layer.layer.name},
              {"shape", describe(layer.layer.shape)},
              {"count", layer.layer.count},
              {"algo", ours.best.algorithm},
              {"kernel", ours.best.kernel},
              {"layout", name_of(ours.best.layout)},
              {"us", time_of(ours.best)},
              {"error", ours.best.error},
              {"workspace_bytes", ours.best.workspace_bytes},
              {"peer", text_or_null(layer.peer.name())},
              {"peer_layout", has_peer ? Json(name_of(layer.peer.layout)) : Json()},
              {"peer_us", layer.peer.microseconds},
              {"peer_error", layer.peer.error},
              {"peer_candidates", layer.peer_candidates},
              {"peer_left_out", kernel_or_null(layer.left_out)},
              {"floor_us", layer.floor_microseconds},
              {"in_total", is_fastest}};
  if (report.searched) {
    row["heuristic_kernel"] = ours.heuristic.kernel;
    row["heuristic_us"] = time_of(ours.heuristic);
  }
  if (!report.algorithms.empty()) row["same_kind"] = kernel_or_null(ours.same_kind);
  if (is_fastest && report.algorithms.size() > 1) row["auto"] = kernel_or_null(layer.automatic);
  if (is_fastest && !layer.kernels.empty()) row["kernels"] = kernels_json(layer.kernels);
  if (is_fastest && !layer.failures.empty()) row["failures"] = kernels_json(layer.failures);
  return row;
}

Json comparisons_json(const Report& report) {
  Json list = Json::array();
  for (const Comparison& comparison : report.comparisons()) {
    list.push_back({{"algo", comparison.algorithm},
                    {"layers", comparison.layers},
                    {"compared", comparison.compared},
                    {"geometric_mean_ratio", comparison.ratio},
                    {"larger_errors", comparison.larger_errors}});
  }
  return list;
}

Json refusals_json(const Report& report) {
  Json list = Json::array();
  for (const LayerReport& layer : report.layers) {
    for (const Refusal& refusal : layer.refusals) {
      list.push_back({{"name", layer.layer.name},
                      {"algo", refusal.algorithm},
                      {"reason", refusal.reason},
                      {"same_kind", kernel_or_null(refusal.same_kind)}});
    }
  }
  return list;
}

}  // namespace

std::string as_json(const Report& report) {
  const Totals totals = report.totals();
  Json json = {{"table", report.table},
               {"backend", backend_name},
               {"device", report.device},
               {"simulated", !on_gpu},
               {"dtype", name_of(report.type)},
               {"pass", name_of(report.pass)},
               {"only", report.selection.only},
               {"skip", report.selection.skip},
               {"batch", report.batch ? Json(*report.batch) : Json()},
               {"layout", report.layout ? Json(name_of(*report.layout)) : Json()},
               {"main_loop", report.main_loop ? Json(name_of(*report.main_loop)) : Json()},
               {"cudnn_version", text_or_null(report.cudnn_version)},
               {"peer", report.peer_description},
               {"total_us", totals.ours},
               {"peer_total_us", totals.peer},
               {"peer_total_at_any_error_us", totals.peer_at_any_error},
               {"floor_total_us", totals.floor},
               {"ratio", totals.peer / totals.ours},
               {"geometric_mean_ratio", report.geometric_mean_ratio()}};
  if (report.searched) json["heuristic_total_us"] = totals.heuristic;
  if (report.algorithms.size() > 1) json["auto_total_us"] = totals.automatic;
  if (!report.algorithms.empty()) {
    json["algorithms"] = comparisons_json(report);
    json["refusals"] = refusals_json(report);
  }
  if (report.roofline) {
    json["roofline"] = {{"bytes_per_second", report.roofline->bytes_per_second},
                        {"flops_per_second", report.roofline->flops_per_second},
                        {"flops_source", report.roofline->flops_source}};
  }
  json["rows"] = Json::array();
  for (const LayerReport& layer : report.layers) {
    for (const OurResult& ours : layer.ours) json["rows"].push_back(row_json(report, layer, ours));
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpbook::bench
