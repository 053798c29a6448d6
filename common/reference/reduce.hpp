// Reductions in float64. Each gives one result for each group.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "common/reference/groups.hpp"

namespace warpbook::reference {

inline std::vector<double> sums(const std::vector<double>& x, const std::vector<Group>& groups) {
  std::vector<double> results(groups.size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const std::size_t i : groups[g]) results[g] += x[i];
  }
  return results;
}

inline std::vector<double> means(const std::vector<double>& x, const std::vector<Group>& groups) {
  std::vector<double> results = sums(x, groups);
  for (std::size_t g = 0; g < groups.size(); ++g) results[g] /= groups[g].size();
  return results;
}

struct Extremes {
  std::vector<double> values;
  std::vector<double> places;  // within the group
};

/// The first NaN if there is one, and otherwise the first of the largest, or of the smallest.
inline Extremes extremes(const std::vector<double>& x, const std::vector<Group>& groups,
                         bool largest) {
  Extremes found;
  for (const Group& group : groups) {
    std::size_t best = 0;
    for (std::size_t place = 1; place < group.size() && !std::isnan(x[group[best]]); ++place) {
      const double value = x[group[place]];
      const double so_far = x[group[best]];
      if (std::isnan(value) || (largest ? value > so_far : value < so_far)) best = place;
    }
    found.values.push_back(x[group.at(best)]);
    found.places.push_back(best);
  }
  return found;
}

/// A group is the elements that share a slope.
inline std::vector<double> prelu_slope_gradient(const std::vector<double>& x,
                                                const std::vector<double>& dy,
                                                const std::vector<Group>& groups) {
  std::vector<double> terms(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) terms[i] = x[i] > 0 ? 0 : x[i] * dy[i];
  return sums(terms, groups);
}

}  // namespace warpbook::reference
