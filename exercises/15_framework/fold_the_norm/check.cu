#include <cmath>

#include "exercises/harness/check.hpp"

__global__ void fold_norm(int depth, const float* mean, const float* variance, float epsilon,
                          const float* scale, const float* shift, float* weights, float* bias);

void warpbook::exercise::check() {
  constexpr float epsilon = 1e-3F;
  for (const int threads : {32, 128}) {
    const int filters = random_int(5, 9);
    const int depth = ragged(70, 120);
    trial("%d filters of %d weights, in blocks of %d", filters, depth, threads);
    const std::vector<float> weights = random_floats(filters * depth);
    const std::vector<float> bias = random_floats(filters), mean = random_floats(filters);
    const std::vector<float> scale = random_floats(filters), shift = random_floats(filters);
    std::vector<float> variance = random_floats(filters);
    for (float& value : variance) value *= value;
    variance[random_int(0, filters - 1)] = 0;  // a channel that never varied

    std::vector<Expected> folded_weights(weights.size());
    std::vector<Expected> folded_bias(filters);
    for (int filter = 0; filter < filters; ++filter) {
      const double factor = scale[filter] / std::sqrt(double{variance[filter]} + epsilon);
      for (int i = filter * depth; i < (filter + 1) * depth; ++i) {
        folded_weights[i].add(weights[i] * factor);
      }
      folded_bias[filter].add(bias[filter] * factor);
      folded_bias[filter].add(-mean[filter] * factor);
      folded_bias[filter].add(shift[filter]);
    }

    const DeviceBuffer<float> device_mean(mean), device_variance(variance);
    const DeviceBuffer<float> device_scale(scale), device_shift(shift);
    const DeviceBuffer<float> device_weights(weights), device_bias(bias);
    fold_norm<<<filters, threads>>>(depth, device_mean.data(), device_variance.data(), epsilon,
                                    device_scale.data(), device_shift.data(), device_weights.data(),
                                    device_bias.data());
    expect("weights", device_weights, folded_weights, {filters, depth});
    expect("bias", device_bias, folded_bias);
  }
}
