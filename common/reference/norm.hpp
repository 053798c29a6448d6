// Normalisation in float64. Its kinds differ only in which elements share a mean and a variance,
// and which share a scale and a shift.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "common/reference/reduce.hpp"

namespace warpbook::reference {

struct Statistics {
  std::vector<double> means, variances;  // the variances are biased
};

struct NormGradients {
  std::vector<double> input, scale, shift;
};

struct Norm {
  using Values = std::vector<double>;

  std::vector<Group> groups;      // those that share statistics
  std::vector<Group> parameters;  // those that share parameters
  double epsilon = 1e-5;

  Statistics statistics(const Values& x) const {
    const Values centres = means(x, groups);
    Values squares(x.size());
    for (std::size_t g = 0; g < groups.size(); ++g) {
      for (const std::size_t i : groups[g]) squares[i] = (x[i] - centres[g]) * (x[i] - centres[g]);
    }
    return {centres, means(squares, groups)};
  }

  Values inverse_deviations(const Statistics& used) const {
    Values inverses;
    for (const double variance : used.variances)
      inverses.push_back(1 / std::sqrt(variance + epsilon));
    return inverses;
  }

  Values standardised(Values x, const Statistics& used) const {
    const Values inverses = inverse_deviations(used);
    for (std::size_t g = 0; g < groups.size(); ++g) {
      for (const std::size_t i : groups[g]) x[i] = (x[i] - used.means[g]) * inverses[g];
    }
    return x;
  }

  Values forward(const Values& x, const Statistics& used, const Values& scale,
                 const Values& shift) const {
    Values y = standardised(x, used);
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      for (const std::size_t i : parameters[p]) y[i] = y[i] * scale[p] + shift[p];
    }
    return y;
  }

  /// Unless they are `frozen`, the statistics are x's own, and so depend on it.
  NormGradients backward(const Values& x, const Statistics& used, bool frozen, const Values& scale,
                         const Values& dy) const {
    const Values unit = standardised(x, used);
    Values dy_unit(x.size()), scaled(x.size()), scaled_unit(x.size());
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      for (const std::size_t i : parameters[p]) {
        dy_unit[i] = dy[i] * unit[i];
        scaled[i] = dy[i] * scale[p];
        scaled_unit[i] = scaled[i] * unit[i];
      }
    }
    const Values through_mean = means(scaled, groups);
    const Values through_variance = means(scaled_unit, groups);
    const Values inverses = inverse_deviations(used);
    Values dx(x.size());
    for (std::size_t g = 0; g < groups.size(); ++g) {
      for (const std::size_t i : groups[g]) {
        const double through_statistics = through_mean[g] + unit[i] * through_variance[g];
        dx[i] = (scaled[i] - (frozen ? 0 : through_statistics)) * inverses[g];
      }
    }
    return {dx, sums(dy_unit, parameters), sums(dy, parameters)};
  }

  /// The running statistics after a batch. A channel with a group in each image takes their
  /// average.
  Statistics updated(Statistics running, const Statistics& batch, double momentum) const {
    const std::size_t channels = running.means.size();
    const double weight = momentum * channels / groups.size();
    for (double& mean : running.means) mean *= 1 - momentum;
    for (double& variance : running.variances) variance *= 1 - momentum;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const double count = groups[g].size();
      running.means[g % channels] += weight * batch.means[g];
      running.variances[g % channels] += weight * batch.variances[g] * count / (count - 1);
    }
    return running;
  }
};

}  // namespace warpbook::reference
