// The element-wise primitives in float64, with PyTorch's choices at the kinks and for NaN.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "common/pointwise.hpp"
#include "common/reference/activation.hpp"

namespace warpbook::reference {

/// `slope` is leaky ReLU's, or PReLU's.
inline double nonlinearity(Nonlinearity function, double x, double slope) {
  if (function == Nonlinearity::relu) return activate(Activation::relu, x);
  if (function == Nonlinearity::relu6) return activate(Activation::relu6, x);
  if (function == Nonlinearity::leaky_relu) return x > 0 ? x : slope * x;
  if (function == Nonlinearity::sigmoid) return 1 / (1 + std::exp(-x));
  if (function == Nonlinearity::tanh) return std::tanh(x);
  return activate(function == Nonlinearity::gelu ? Activation::gelu : Activation::silu, x);
}

/// `saved` is y if differentiates_from_output(function), and otherwise x.
inline double nonlinearity_gradient(Nonlinearity function, double saved, double dy, double slope) {
  if (function == Nonlinearity::sigmoid) return dy * saved * (1 - saved);
  if (function == Nonlinearity::tanh) return dy * (1 - saved * saved);
  const double x = saved;
  if (function == Nonlinearity::relu) return x <= 0 ? 0 : dy;
  if (function == Nonlinearity::relu6) return x <= 0 || x >= 6 ? 0 : dy;
  if (function == Nonlinearity::leaky_relu) return x > 0 ? dy : slope * dy;
  if (function == Nonlinearity::gelu) {
    const double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
    return dy * (std::erfc(-x / std::numbers::sqrt2) / 2 + x * density);
  }
  const double gate = 1 / (1 + std::exp(-x));
  return dy * (gate + x * gate * (1 - gate));
}

inline double arithmetic(Arithmetic operation, double a, double b) {
  if (operation == Arithmetic::add) return a + b;
  if (operation == Arithmetic::subtract) return a - b;
  if (operation == Arithmetic::multiply) return a * b;
  if (operation == Arithmetic::divide) return a / b;
  if (std::isnan(a) || std::isnan(b)) return NAN;
  return operation == Arithmetic::maximum ? std::max(a, b) : std::min(a, b);
}

/// NumPy's broadcast_to. Working outwards, it repeats each block of an axis that `from` lacks.
inline std::vector<double> broadcast_to(std::vector<double> values, std::vector<std::int64_t> from,
                                        const std::vector<std::int64_t>& to) {
  if (std::ranges::count(to, 0) > 0) return {};
  from.insert(from.begin(), to.size() - from.size(), 1);
  std::int64_t block = 1;
  for (std::size_t axis = to.size(); axis-- > 0; block *= to[axis]) {
    if (from[axis] == to[axis]) continue;
    std::vector<double> repeated;
    for (auto first = values.begin(); first != values.end(); first += block) {
      for (std::int64_t i = 0; i < to[axis]; ++i)
        repeated.insert(repeated.end(), first, first + block);
    }
    values = repeated;
  }
  return values;
}

/// `outer` is the product of the extents before the axis. The parts take turns to give a share.
inline std::vector<double> concatenate(const std::vector<std::vector<double>>& parts,
                                       std::int64_t outer) {
  std::vector<double> whole;
  for (std::int64_t turn = 0; turn < outer; ++turn) {
    for (const std::vector<double>& part : parts) {
      const std::int64_t share = std::ssize(part) / outer;
      whole.insert(whole.end(), part.begin() + turn * share, part.begin() + (turn + 1) * share);
    }
  }
  return whole;
}

}  // namespace warpbook::reference
