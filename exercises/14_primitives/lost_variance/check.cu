#include "exercises/harness/check.hpp"

__global__ void row_moments(int cols, const float* x, float* means, float* variances);

void warpbook::exercise::check() {
  constexpr int rows = 6;
  constexpr int lanes = 32;
  constexpr double variance_bound = 3e-4;  // Welford's running mean is rounded at every step
  for (const int centre : {0, random_int(900, 1100), -random_int(900, 1100)}) {
    for (const int cols : {ragged(200, 400), random_int(16, 31)}) {
      trial("rows of %d values around %d", cols, centre);
      std::vector<float> x = random_floats(rows * cols);
      for (float& value : x) value += static_cast<float>(centre);

      std::vector<Expected> expected_means(rows);
      std::vector<Expected> expected_variances(rows);
      for (int i = 0; i < rows * cols; ++i) expected_means[i / cols].add(double{x[i]} / cols);
      for (int i = 0; i < rows * cols; ++i) {
        const double deviation = x[i] - expected_means[i / cols].value;
        expected_variances[i / cols].add(deviation * deviation / cols);
      }

      const DeviceBuffer<float> device_x(x);
      const DeviceBuffer<float> means(rows);
      const DeviceBuffer<float> variances(rows);
      row_moments<<<rows, lanes>>>(cols, device_x.data(), means.data(), variances.data());
      expect("means", means, expected_means);
      expect("variances", variances, expected_variances, {}, variance_bound);
    }
  }
}
