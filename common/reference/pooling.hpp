// Pooling in float64. Tensors are in PyTorch's order, whatever the problem's layout.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "common/pool_problem.hpp"

namespace warpbook::reference {

/// What one output is made of: for an average every input under its window, and for a maximum the
/// winner alone. Both passes follow from that.
struct PoolWindow {
  struct Tap {
    std::int64_t input;  // its index in x
    int number;          // in the window, row by row
  };
  std::vector<Tap> taps;
  int divisor = 0;
};

inline PoolWindow pool_window(const PoolProblem& problem, const std::vector<double>& x,
                              std::int64_t plane, std::int64_t out_row, std::int64_t out_col) {
  const auto [batch, channels, height, width] = problem.input;
  PoolWindow window;
  for (int number = 0; number < problem.taps(); ++number) {
    const std::int64_t row = out_row * problem.stride.h - problem.padding.h +
                             number / problem.window.w * problem.dilation.h;
    const std::int64_t col = out_col * problem.stride.w - problem.padding.w +
                             number % problem.window.w * problem.dilation.w;
    if (row >= height + problem.padding.h || col >= width + problem.padding.w) continue;
    const bool is_padding = row < 0 || row >= height || col < 0 || col >= width;
    if (!is_padding || problem.count_include_pad) ++window.divisor;
    if (!is_padding) window.taps.push_back({(plane * height + row) * width + col, number});
  }
  if (problem.pooling == Pooling::average || window.taps.empty()) return window;

  PoolWindow::Tap winner = window.taps.front();
  for (const PoolWindow::Tap& tap : window.taps) {
    if (x[tap.input] > x[winner.input] || std::isnan(x[tap.input])) winner = tap;
  }
  return {{winner}, 1};
}

/// One for each output, in their order.
inline std::vector<PoolWindow> pool_windows(const PoolProblem& problem,
                                            const std::vector<double>& x) {
  const ImageShape output = problem.output();
  std::vector<PoolWindow> windows;
  for (std::int64_t plane = 0; plane < output.batch * output.channels; ++plane) {
    for (std::int64_t row = 0; row < output.height; ++row) {
      for (std::int64_t col = 0; col < output.width; ++col) {
        windows.push_back(pool_window(problem, x, plane, row, col));
      }
    }
  }
  return windows;
}

/// Dilation may step over the whole image. The maximum of nothing is −Inf.
inline std::vector<double> pool_forward(const std::vector<PoolWindow>& windows,
                                        const std::vector<double>& x) {
  std::vector<double> y;
  for (const PoolWindow& window : windows) {
    double sum = 0;
    for (const PoolWindow::Tap& tap : window.taps) sum += x[tap.input];
    y.push_back(window.taps.empty() ? -INFINITY : sum / window.divisor);
  }
  return y;
}

/// This scatters, where the kernels gather.
inline std::vector<double> pool_backward(const std::vector<PoolWindow>& windows,
                                         const std::vector<double>& dy, std::int64_t inputs) {
  std::vector<double> dx(inputs);
  for (std::size_t i = 0; i < windows.size(); ++i) {
    for (const PoolWindow::Tap& tap : windows[i].taps) dx[tap.input] += dy[i] / windows[i].divisor;
  }
  return dx;
}

}  // namespace warpbook::reference
