#include "exercises/harness/check.hpp"

void run_layer(int steps, int channels, const float* input, const float* weights, float* output);

void warpbook::exercise::check() {
  constexpr int size = 5;
  for (const int channels : {3, ragged(65, 70)}) {
    const int steps = ragged(40, 60, 16);
    trial("%d steps of %d channels", steps, channels);
    const std::vector<float> input = random_floats(steps * channels);
    const std::vector<float> weights = random_floats(size * channels);

    std::vector<Expected> sums(input.size());
    for (int i = 0; i < steps * channels; ++i) {
      for (int tap = 0; tap < size; ++tap) {
        const int from = i - (size - 1 - tap) * channels;
        if (from >= 0) sums[i].add(double{input[from]} * weights[tap * channels + i % channels]);
      }
    }

    const DeviceBuffer<float> device_input(input);
    const DeviceBuffer<float> device_weights(weights);
    const DeviceBuffer<float> output(sums.size());
    start_counting();
    run_layer(steps, channels, device_input.data(), device_weights.data(), output.data());
    expect("output", output, sums, {steps, channels});
    budget("bytes loaded", counted().loads.bytes_asked, 2 * device_input.bytes());
  }
}
