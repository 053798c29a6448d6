#include "exercises/harness/check.hpp"

__global__ void build_band(int size, int stride, int dilation, int terms, int cols,
                           const float* taps, float* band);

void warpbook::exercise::check() {
  constexpr int block = 96;
  constexpr int mma_terms = 16;
  for (const int dilation : {1, 3}) {
    for (const int stride : {1, 2}) {
      const int size = random_int(3, 9);
      const int cols = random_int(7, 8);
      const int terms = round_up((cols - 1) * stride + (size - 1) * dilation + 1, mma_terms);
      trial("%d taps, stride %d, dilation %d, a band of %d x %d", size, stride, dilation, terms,
            cols);
      const std::vector<float> taps = random_floats(size);
      std::vector<float> expected(terms * cols);
      for (int col = 0; col < cols; ++col) {
        for (int tap = 0; tap < size; ++tap) {
          expected[(col * stride + tap * dilation) * cols + col] = taps[tap];
        }
      }

      const DeviceBuffer<float> device_taps(taps);
      const DeviceBuffer<float> band(expected.size());
      build_band<<<ceil_div(terms * cols, block), block>>>(size, stride, dilation, terms, cols,
                                                           device_taps.data(), band.data());
      expect_equal("band", band, expected, {terms, cols});
    }
  }
}
