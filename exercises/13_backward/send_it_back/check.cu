#include "exercises/harness/check.hpp"

__global__ void dgrad(int length, int outputs, int taps, int stride, int padding, int dilation,
                      const float* dy, const float* w, float* dx);

void warpbook::exercise::check() {
  constexpr int block = 64;
  for (const int dilation : {1, 2}) {
    for (const int stride : {1, 2, 3}) {
      const int length = ragged(70, 120);
      const int taps = random_int(3, 5);
      const int padding = (stride + dilation) % 4;  // 0 to 3, and never tied to either alone
      const int outputs = (length + 2 * padding - dilation * (taps - 1) - 1) / stride + 1;
      trial("length %d, %d taps, stride %d, padding %d, dilation %d", length, taps, stride, padding,
            dilation);
      const std::vector<float> dy = random_floats(outputs);
      const std::vector<float> w = random_floats(taps);
      std::vector<Expected> sums(length);
      for (int out = 0; out < outputs; ++out) {
        for (int tap = 0; tap < taps; ++tap) {
          const int in = out * stride - padding + tap * dilation;
          if (in >= 0 && in < length) sums[in].add(double{dy[out]} * w[tap]);
        }
      }

      const DeviceBuffer<float> device_dy(dy);
      const DeviceBuffer<float> device_w(w);
      const DeviceBuffer<float> dx(length);
      dgrad<<<ceil_div(length, block), block>>>(length, outputs, taps, stride, padding, dilation,
                                                device_dy.data(), device_w.data(), dx.data());
      expect("dx", dx, sums);
    }
  }
}
