#include "cli/bench/inference/measure.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "common/timer.hpp"
#include "common/verify_values.hpp"
#include "nn/models/stand_ins.hpp"

namespace warpbook::bench::inference {
namespace {

/// The errors of fifty layers add up, so these are many times one layer's.
constexpr ErrorBounds network_bounds{1e-4, 1e-2, 5e-3, 4e-2};
constexpr int warming_passes = on_gpu ? 20 : 0;  // as in scripts/pytorch_inference.py

/// A few images at a time: unfused, ResNet-50 keeps 150 MB of activations for each.
std::vector<double> logits_of(nn::Network& network, const nn::Tensor& images) {
  constexpr std::int64_t most_images = 8;
  const std::int64_t batch = images.shape()[0];
  std::vector<double> logits;
  for (std::int64_t first = 0; first < batch; first += most_images) {
    const nn::Shape shape = images.shape().with(0, std::min(most_images, batch - first));
    const auto begin = images.values().begin() + first * (images.size() / batch);
    const nn::Tensor some(shape, std::vector(begin, begin + shape.size()));
    const std::vector<float>& theirs = network.predict({some}).values();
    logits.insert(logits.end(), theirs.begin(), theirs.end());
  }
  return logits;
}

/// How long the host takes over a call, while the device is idle and so cannot hold it up.
template <class Call>
double host_microseconds(const Call& call) {
  std::vector<double> times(7);
  for (double& time : times) {
    CUDA_CHECK(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    call();
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

void measure(const nn::Architecture& architecture, const nn::Shape& input, DataType type,
             RowReport& row) {
  nn::Options options;
  if (!on_gpu) options.convolution.main_loop = MainLoop::simt;  // the quickest to simulate
  nn::Network plain(architecture.make(nn::imagenet_classes), input, options);
  nn::give_stand_in_weights(plain);
  nn::Network fused = plain.for_inference(type);
  const nn::Tensor images = nn::stand_in_images(input, type);
  images.data();  // moves them to the device now, and not in each pass

  // The first pass is no replay. Its images are blank, so that it leaves no right answer behind.
  const nn::Tensor blank(input, type);
  fused.predict({blank});
  const auto pass = [&] { fused.predict({images}); };
  for (int warming = 0; warming < warming_passes; ++warming) pass();
  const double microseconds = median_microseconds(pass);
  const std::vector<float> logits = fused.predictions().values();
  if (on_gpu) row.host_microseconds = host_microseconds(pass);

  const Verdict verdict =
      verify(logits, as_expected(logits_of(plain, images)), bound_for(network_bounds, type));
  row.ours = {.microseconds = verdict.passed ? microseconds : not_measured,
              .error = verdict.error,
              .fault = verdict.passed ? "" : describe(verdict)};
}

}  // namespace warpbook::bench::inference
