#include "exercises/harness/check.hpp"

void bias_gradient(int pixels, int channels, int splits, const float* dy, float* shares, float* db);

void warpbook::exercise::check() {
  for (const int pixels : {ragged(100, 150), 3}) {
    const int channels = ragged(65, 90);
    const int splits = random_int(5, 9);
    trial("%d pixels of %d channels, in %d splits", pixels, channels, splits);
    const std::vector<float> dy = random_floats(pixels * channels);
    std::vector<Expected> sums(channels);
    std::vector<Expected> share_sums(splits * channels);
    for (int i = 0; i < pixels * channels; ++i) {
      sums[i % channels].add(dy[i]);
      share_sums[i % (splits * channels)].add(dy[i]);
    }

    const DeviceBuffer<float> device_dy(dy);
    const DeviceBuffer<float> shares(share_sums.size());
    const DeviceBuffer<float> db(channels);
    start_counting();
    bias_gradient(pixels, channels, splits, device_dy.data(), shares.data(), db.data());
    expect("db", db, sums);
    budget("atomic requests", counted().atomics.requests, 0);
    expect("shares", shares, share_sums, {splits, channels});
  }
}
