#include "exercises/harness/check.hpp"

#include <algorithm>
#include <cmath>

__global__ void softmax_rows(int cols, const float* x, float* y);

namespace {

// One row each: ordinary, too large for expf, too small for it, and with its first half masked.
constexpr float centres[] = {0, 3000, -3000, 0};
constexpr int rows = std::size(centres);

std::vector<float> scores(int cols) {
  std::vector<float> x = warpbook::exercise::random_floats(rows * cols);
  for (int i = 0; i < rows * cols; ++i) x[i] = 2 * x[i] + centres[i / cols];
  std::fill_n(&x[(rows - 1) * cols], cols / 2, -INFINITY);
  return x;
}

}  // namespace

void warpbook::exercise::check() {
  constexpr int lanes = 32;
  for (const int cols : {ragged(500, 900), random_int(2, 31), 1}) {
    trial("rows of %d", cols);
    const std::vector<float> x = scores(cols);
    const auto weight = [&](int i) { return std::exp(double{x[i]} - centres[i / cols]); };
    std::vector<double> sums(rows);
    std::vector<Expected> reference(x.size());
    for (int i = 0; i < rows * cols; ++i) sums[i / cols] += weight(i);
    for (int i = 0; i < rows * cols; ++i) reference[i].add(weight(i) / sums[i / cols]);

    const DeviceBuffer<float> device_x(x);
    const DeviceBuffer<float> y(x.size());
    start_counting();
    softmax_rows<<<rows, lanes>>>(cols, device_x.data(), y.data());
    expect("y", y, reference, {rows, cols});
    budget("bytes loaded", counted().loads.bytes_asked, 2.0 * rows * cols * sizeof(float));
  }
}
