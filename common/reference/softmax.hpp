// Softmax and log-softmax of each group, in float64.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "common/reference/groups.hpp"

namespace warpbook::reference {

inline std::vector<double> softmax(const std::vector<double>& x, const std::vector<Group>& groups,
                                   bool is_log) {
  std::vector<double> y(x.size());
  for (const Group& group : groups) {
    double largest = -std::numeric_limits<double>::infinity();
    for (const std::size_t i : group) largest = std::max(largest, x[i]);
    double sum = 0;
    for (const std::size_t i : group) sum += std::exp(x[i] - largest);
    for (const std::size_t i : group) {
      y[i] = is_log ? x[i] - largest - std::log(sum) : std::exp(x[i] - largest) / sum;
    }
  }
  return y;
}

/// From the forward pass's output.
inline std::vector<double> softmax_gradient(const std::vector<double>& y,
                                            const std::vector<double>& dy,
                                            const std::vector<Group>& groups, bool is_log) {
  std::vector<double> dx(y.size());
  for (const Group& group : groups) {
    double sum = 0;
    for (const std::size_t i : group) sum += is_log ? dy[i] : y[i] * dy[i];
    for (const std::size_t i : group) {
      dx[i] = is_log ? dy[i] - std::exp(y[i]) * sum : y[i] * (dy[i] - sum);
    }
  }
  return dx;
}

}  // namespace warpbook::reference
