#include "exercises/harness/check.hpp"

#include <algorithm>

__global__ void max_pool_gradient(int n, int outputs, int size, int stride, int pad,
                                  const int* winners, const float* dy, float* dx);

void warpbook::exercise::check() {
  constexpr int block = 64;
  struct Window {
    int size, stride, pad;
  };
  for (const Window window : {Window{2, 2, 0}, {3, 2, 1}, {5, 1, 2}, {2, 3, 0}}) {
    const int n = 2 * ragged(100, 200) + 1;  // odd, so that pairs leave the last sample out
    trial("n = %d, size %d, stride %d, pad %d", n, window.size, window.stride, window.pad);
    const int outputs = (n + 2 * window.pad - window.size) / window.stride + 1;
    const std::vector<float> x = random_floats(n);
    const std::vector<float> dy = random_floats(outputs);
    std::vector<int> winners(outputs);
    std::vector<Expected> reference(n);
    for (int o = 0; o < outputs; ++o) {
      const int start = o * window.stride - window.pad;
      const auto largest = std::max_element(x.begin() + std::max(start, 0),
                                            x.begin() + std::min(start + window.size, n));
      winners[o] = static_cast<int>(largest - x.begin());
      reference[winners[o]].add(dy[o]);
    }

    const DeviceBuffer<int> device_winners(winners);
    const DeviceBuffer<float> device_dy(dy);
    const DeviceBuffer<float> dx(n);
    start_counting();
    max_pool_gradient<<<ceil_div(n, block), block>>>(n, outputs, window.size, window.stride,
                                                     window.pad, device_winners.data(),
                                                     device_dy.data(), dx.data());
    expect("dx", dx, reference);
    const Counted used = counted();
    const double windows = ceil_div(window.size, window.stride);
    budget("atomics", used.atomics.requests, 0);
    budget("bytes loaded", used.loads.bytes_asked, n * windows * (sizeof(int) + sizeof(float)));
  }
}
