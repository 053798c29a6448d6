#include <cmath>

#include "common/stream.hpp"
#include "exercises/harness/check.hpp"

void adam_step(int n, int* counter, const float* gradient, float* mean, float* mean_square,
               float* weights, cudaStream_t stream);

void warpbook::exercise::check() {
  constexpr double rate = 0.1, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;
  constexpr double bound = 5e-4;  // in float, 1 - beta2 keeps only four digits
  constexpr int calls = 2, replays = 4;
  const int n = ragged(150, 250);

  const std::vector<float> zeros(n);
  const DeviceBuffer<int> counter(std::vector<int>{0});
  const DeviceBuffer<float> device_mean(zeros), device_mean_square(zeros), device_weights(zeros);
  DeviceBuffer<float> device_gradient(n);
  const Owned<cudaStream_t> stream = make_stream();
  Owned<cudaGraphExec_t> graph{nullptr, cudaGraphExecDestroy};
  const auto call = [&] {
    adam_step(n, counter.data(), device_gradient.data(), device_mean.data(),
              device_mean_square.data(), device_weights.data(), stream.get());
  };

  std::vector<double> mean(n), mean_square(n);
  std::vector<Expected> weights(n);
  for (int step = 1; step <= calls + replays; ++step) {
    trial("step %d, which is a %s", step, step <= calls ? "call" : "replay");
    const std::vector<float> gradient = random_floats(n);
    device_gradient.upload(gradient);
    if (step <= calls) {
      call();
    } else {
      if (!graph) graph = capture_graph(stream.get(), call);
      CUDA_CHECK(cudaGraphLaunch(graph.get(), stream.get()));
    }

    for (int i = 0; i < n; ++i) {
      mean[i] = beta1 * mean[i] + (1 - beta1) * gradient[i];
      mean_square[i] = beta2 * mean_square[i] + (1 - beta2) * gradient[i] * gradient[i];
      const double first = mean[i] / (1 - std::pow(beta1, step));
      const double second = mean_square[i] / (1 - std::pow(beta2, step));
      weights[i].add(-rate * first / (std::sqrt(second) + epsilon));
    }
    expect("weights", device_weights, weights, {}, bound);
  }
}
