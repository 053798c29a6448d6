#include <cmath>

#include "exercises/harness/check.hpp"

__global__ void gru_gates(int batch, int hidden, const float* from_input, const float* from_hidden,
                          float* h);

void warpbook::exercise::check() {
  constexpr int gates = 3;
  constexpr float too_large_for_expf = 300;
  for (const int threads : {32, 128}) {
    const int batch = 2 * random_int(1, 3) + 1;  // odd, so that some threads are spare
    const int hidden = ragged(20, 50);
    trial("%d sequences of %d units, in blocks of %d", batch, hidden, threads);
    const std::vector<float> h = random_floats(batch * hidden);
    const std::vector<float> b = random_floats(gates * h.size());
    std::vector<float> a = random_floats(b.size());
    for (int gate = 0; gate < gates; ++gate) {
      a[gate * hidden] = too_large_for_expf;
      a[gate * hidden + 1] = -too_large_for_expf;
    }

    std::vector<Expected> next(h.size());
    for (int i = 0; i < batch * hidden; ++i) {
      const auto at = [&](int gate) { return (i / hidden * gates + gate) * hidden + i % hidden; };
      const auto opening = [&](int gate) {
        return (1 + std::tanh((double{a[at(gate)]} + b[at(gate)]) / 2)) / 2;
      };
      next[i].add((1 - opening(1)) * std::tanh(a[at(2)] + opening(0) * b[at(2)]));
      next[i].add(opening(1) * h[i]);
    }

    const DeviceBuffer<float> device_a(a), device_b(b), device_h(h);
    gru_gates<<<ceil_div(batch * hidden, threads), threads>>>(batch, hidden, device_a.data(),
                                                              device_b.data(), device_h.data());
    expect("h", device_h, next, {batch, hidden});
  }
}
