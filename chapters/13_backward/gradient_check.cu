// Two ways to check gradient kernels against nothing but the forward kernel: finite differences,
// and the adjoint identity. The layer is the smallest that has a stride: one filter along a signal.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/program.hpp"

using namespace warpbook;

constexpr int block = 32;

struct Layer {
  int length = 30;
  int taps = 5;
  int stride = 2;
  bool forgets_to_flip = false;  // a bug, for the checks to find

  __host__ __device__ int outputs() const { return (length - taps) / stride + 1; }
};

__global__ void forward(Layer layer, const float* x, const float* w, float* y) {
  const int out = blockIdx.x * blockDim.x + threadIdx.x;
  if (out >= layer.outputs()) return;
  float sum = 0;
  for (int tap = 0; tap < layer.taps; ++tap) sum += x[out * layer.stride + tap] * w[tap];
  y[out] = sum;
}

__global__ void dgrad(Layer layer, const float* dy, const float* w, float* dx) {
  const int in = blockIdx.x * blockDim.x + threadIdx.x;
  if (in >= layer.length) return;
  float sum = 0;
  for (int tap = in % layer.stride; tap < layer.taps && tap <= in; tap += layer.stride) {
    const int out = (in - tap) / layer.stride;
    if (out < layer.outputs())
      sum += dy[out] * w[layer.forgets_to_flip ? layer.taps - 1 - tap : tap];
  }
  dx[in] = sum;
}

__global__ void wgrad(Layer layer, const float* x, const float* dy, float* dw) {
  const int tap = blockIdx.x * blockDim.x + threadIdx.x;
  if (tap >= layer.taps) return;
  float sum = 0;
  for (int out = 0; out < layer.outputs(); ++out) sum += x[out * layer.stride + tap] * dy[out];
  dw[tap] = sum;
}

using Values = std::vector<float>;

// Each of the three kernels makes one array of `size` from two others.
template <class Kernel>
Values run(Kernel* kernel, const Layer& layer, const Values& first, const Values& second,
           int size) {
  const DeviceBuffer<float> device_first(first);
  const DeviceBuffer<float> device_second(second);
  const DeviceBuffer<float> result(size);
  kernel<<<ceil_div(size, block), block>>>(layer, device_first.data(), device_second.data(),
                                           result.data());
  CUDA_CHECK(cudaGetLastError());
  return result.download();
}

double dot(const Values& a, const Values& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += double{a[i]} * b[i];
  return sum;
}

// Nudges each of the values both ways, and compares the slope of `loss(values)` with `gradient`.
// Returns ‖slopes − gradient‖ / ‖gradient‖.
template <class Loss>
double error_of_slopes(const Loss& loss, const Values& values, const Values& gradient, float step) {
  double squared_error = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    Values above = values, below = values;
    above[i] += step;
    below[i] -= step;
    const double slope = (loss(above) - loss(below)) / (2 * step);
    squared_error += std::pow(slope - gradient[i], 2);
  }
  return std::sqrt(squared_error / dot(gradient, gradient));
}

bool print_verdict(const char* name, double error, double bound) {
  const bool passed = error <= bound;
  std::printf("%s: %s  error %.1e, bound %.1e\n", name, passed ? "PASS" : "FAIL", error, bound);
  return passed;
}

// The loss is Σ sin y, which is smooth and not linear. Its gradient dy is cos y.
bool passes_finite_differences(const Layer& layer, const Values& x, const Values& w) {
  const auto loss = [&](const Values& some_x, const Values& some_w) {
    double sum = 0;
    for (const double y : run(forward, layer, some_x, some_w, layer.outputs())) sum += std::sin(y);
    return sum;
  };
  Values dy = run(forward, layer, x, w, layer.outputs());
  for (float& value : dy) value = std::cos(value);
  const Values dx = run(dgrad, layer, dy, w, layer.length);
  const Values dw = run(wgrad, layer, x, dy, layer.taps);

  std::printf("step    error in dx   error in dw\n");
  double least_error = INFINITY;
  for (const float step : {1e0F, 1e-1F, 1e-2F, 1e-3F, 1e-4F, 1e-5F, 1e-6F}) {
    const double in_dx = error_of_slopes([&](const Values& v) { return loss(v, w); }, x, dx, step);
    const double in_dw = error_of_slopes([&](const Values& v) { return loss(x, v); }, w, dw, step);
    std::printf("%.0e   %.0e         %.0e\n", step, in_dx, in_dw);
    least_error = std::min(least_error, in_dx + in_dw);
  }
  constexpr double bound = 2e-3;  // floats allow little better, whatever the step
  return print_verdict("finite differences", least_error, bound);
}

// All three are the sum of every x · w · dy that the layer joins, bracketed in three ways.
bool passes_adjoint_identity(const Layer& layer, const Values& x, const Values& w,
                             const Values& dy) {
  const Values y = run(forward, layer, x, w, layer.outputs());
  const double by_y = dot(y, dy);
  const double by_x = dot(x, run(dgrad, layer, dy, w, layer.length));
  const double by_w = dot(w, run(wgrad, layer, x, dy, layer.taps));
  std::printf("<y, dy> = %.4f   <x, dx> = %.4f   <w, dw> = %.4f\n", by_y, by_x, by_w);
  // The sum may cancel to nearly nothing, so errors are measured against what it would be on
  // average.
  const double scale = std::sqrt(dot(w, w) * layer.outputs());
  return print_verdict("adjoint identity", (std::abs(by_x - by_y) + std::abs(by_w - by_y)) / scale,
                       standard_bounds.fp32);
}

int main(int argc, char** argv) {
  Layer layer;
  std::string bug;
  const std::vector<Flag> flags = {
      {"length", &layer.length, "of the signal"},
      {"taps", &layer.taps, "of the filter"},
      {"stride", &layer.stride, "between the outputs' windows"},
      {"bug", &bug, "'flip' has dgrad take the taps the wrong way round"}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    if (!bug.empty() && bug != "flip") throw BadInput("--bug takes 'flip', not '" + bug + "'");
    layer.forgets_to_flip = bug == "flip";
    validate({.width = layer.length, .filter_width = layer.taps, .stride = {1, layer.stride}});
    constexpr int longest = 1000;
    if (layer.length > longest) {
      throw Unsupported(
          "finite differences run the layer twice for each element, so the length is limited to " +
          std::to_string(longest));
    }
    std::printf("%d inputs, %d taps, stride %d -> %d outputs\n", layer.length, layer.taps,
                layer.stride, layer.outputs());

    const Values x = random_vector(layer.length, seed);
    const Values w = random_vector(layer.taps, seed + 1);
    const bool has_right_slopes = passes_finite_differences(layer, x, w);
    return passes_adjoint_identity(layer, x, w, random_vector(layer.outputs(), seed + 2)) &&
           has_right_slopes;
  });
}
