#include "cli/bench/report.hpp"

#include <cmath>

namespace warpbook::bench {
namespace {

double geometric_mean(const std::vector<double>& values) {
  if (values.empty()) return not_measured;
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

Comparison compare(const std::string& algorithm, const std::vector<LayerReport>& layers) {
  Comparison comparison{algorithm};
  std::vector<double> ratios;
  for (const LayerReport& layer : layers) {
    for (const OurResult& ours : layer.ours) {
      if (ours.best.algorithm != algorithm || ours.best.failed()) continue;
      ++comparison.layers;
      if (!ours.same_kind.is_verified()) continue;
      ++comparison.compared;
      ratios.push_back(ours.same_kind.microseconds / ours.best.microseconds);
      comparison.larger_errors += ours.best.error > ours.same_kind.error ? 1 : 0;
    }
  }
  comparison.ratio = geometric_mean(ratios);
  return comparison;
}

}  // namespace

void LayerReport::admit(const Result& timed) {
  if (timed.cost() < peer.cost()) peer = timed;
  if (timed.failed() && (!left_out.failed() || timed.microseconds < left_out.microseconds)) {
    left_out = timed;
  }
  if (left_out.microseconds >= peer.cost()) left_out = {};
}

Totals Report::totals() const {
  Totals sum;
  for (const LayerReport& row : layers) {
    sum.ours += row.layer.count * time_of(row.fastest().best);
    sum.heuristic += row.layer.count * time_of(row.fastest().heuristic);
    sum.automatic += row.layer.count * time_of(row.automatic);
    sum.peer += row.layer.count * time_of(row.peer);
    sum.peer_at_any_error +=
        row.layer.count * (row.left_out.failed() ? row.left_out : row.peer).microseconds;
    sum.floor += row.layer.count * row.floor_microseconds;
  }
  return sum;
}

double Report::geometric_mean_ratio() const {
  std::vector<double> ratios;
  ratios.reserve(layers.size());
  for (const LayerReport& row : layers) {
    ratios.push_back(time_of(row.peer) / time_of(row.fastest().best));
  }
  return geometric_mean(ratios);
}

std::vector<Comparison> Report::comparisons() const {
  std::vector<Comparison> all;
  all.reserve(algorithms.size());
  for (const std::string& algorithm : algorithms) all.push_back(compare(algorithm, layers));
  return all;
}

}  // namespace warpbook::bench
