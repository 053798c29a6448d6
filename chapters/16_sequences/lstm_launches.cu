// One LSTM layer, three ways: launched step by step, replayed as a graph, and as a single kernel.
// The arithmetic is the same each time, so what differs is the cost of launching.
#include <cmath>
#include <cstdio>
#include <vector>

#include "common/buffer.hpp"
#include "common/program.hpp"
#include "common/reference/recurrent.hpp"
#include "common/stream.hpp"
#include "common/timer.hpp"
#include "common/verify_values.hpp"

using namespace warpbook;

constexpr int gates = gates_of(Cell::lstm);  // input, forget, candidate, output
constexpr int largest_block = 1024;
constexpr int most_hidden = largest_block / gates;

// A block works on one sequence, with a thread for each gate of each unit. The weights are
// hidden × blockDim.x, the transpose of PyTorch's, so that a warp reads neighbours.
__device__ float my_product(int hidden, const float* weights, const float* vector) {
  float sum = 0;
  for (int i = 0; i < hidden; ++i) sum += vector[i] * weights[i * blockDim.x + threadIdx.x];
  return sum;
}

__device__ float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

// Changes the memory of this thread's unit, and returns its new h.
__device__ float advance(int hidden, const float* sums, float& memory) {
  const auto sum = [&](int gate) { return sums[gate * hidden + threadIdx.x]; };
  memory = sigmoid(sum(1)) * memory + sigmoid(sum(0)) * tanhf(sum(2));
  return sigmoid(sum(3)) * tanhf(memory);
}

// x waits for nothing, so one launch does all steps: here a block has one token.
__global__ void __launch_bounds__(largest_block)
    multiply_inputs(int hidden, const float* weights, const float* x, float* from_input) {
  from_input[blockIdx.x * blockDim.x + threadIdx.x] =
      my_product(hidden, weights, x + blockIdx.x * hidden);
}

__global__ void __launch_bounds__(largest_block)
    step_product(int hidden, const float* weights, const float* from_input, const float* h,
                 float* sums) {
  const int mine = blockIdx.x * blockDim.x + threadIdx.x;
  sums[mine] = from_input[mine] + my_product(hidden, weights, h + blockIdx.x * hidden);
}

// Only here does a block have just a thread for each unit.
__global__ void step_gates(int hidden, const float* sums, float* memory, float* h) {
  const int mine = blockIdx.x * hidden + threadIdx.x;
  h[mine] = advance(hidden, sums + blockIdx.x * gates * hidden, memory[mine]);
}

// The loop over time has moved inside. A barrier stands where each launch ended.
__global__ void __launch_bounds__(largest_block)
    persistent(int steps, int hidden, const float* weights, const float* from_input, float* y) {
  __shared__ float h[most_hidden];
  __shared__ float sums[gates * most_hidden];
  const int thread = threadIdx.x;
  float memory = 0;
  if (thread < hidden) h[thread] = 0;

  for (int step = 0; step < steps; ++step) {
    const int token = step * gridDim.x + blockIdx.x;
    __syncthreads();
    sums[thread] = from_input[token * blockDim.x + thread] + my_product(hidden, weights, h);
    __syncthreads();
    if (thread < hidden) y[token * hidden + thread] = h[thread] = advance(hidden, sums, memory);
  }
}

// Weights that keep the sums near 1, both as the kernels read them and as the reference does.
struct Weights {
  Weights(int hidden, Seed seed) {
    const int rows = gates * hidden;
    std::vector<float> values = random_vector(rows * hidden, seed);
    for (float& value : values) value /= std::sqrt(static_cast<float>(hidden));
    transposed = DeviceBuffer<float>(values);
    for (int i = 0; i < rows * hidden; ++i)
      on_host.push_back(values[i % hidden * rows + i / hidden]);
  }

  DeviceBuffer<float> transposed;
  std::vector<double> on_host;
};

bool compare(int steps, int batch, int hidden, Seed seed) {
  const int rows = gates * hidden;
  const int states = batch * hidden;  // at one step
  const int outputs = steps * states;
  const std::vector<float> x = random_vector(outputs, seed);
  const Weights of_input(hidden, seed + 1), of_hidden(hidden, seed + 2);
  const reference::Recurrent lstm({Cell::lstm, steps, batch, hidden, hidden},
                                  {as_doubles(x), {{of_input.on_host, of_hidden.on_host}}});

  const DeviceBuffer<float> device_x(x), zeros{std::vector<float>(states)};
  const DeviceBuffer<float> from_input(gates * x.size()), sums(gates * zeros.size()),
      memory(states);
  DeviceBuffer<float> y(outputs);
  const float* const weights = of_hidden.transposed.data();
  const Owned<cudaStream_t> owned = make_stream();
  cudaStream_t stream = owned.get();
  multiply_inputs<<<steps * batch, rows, 0, stream>>>(hidden, of_input.transposed.data(),
                                                      device_x.data(), from_input.data());
  CUDA_CHECK(cudaGetLastError());

  const auto step_by_step = [&] {
    CUDA_CHECK(cudaMemsetAsync(memory.data(), 0, memory.bytes(), stream));
    const float* h = zeros.data();
    for (int first = 0; first < outputs; first += states) {
      step_product<<<batch, rows, 0, stream>>>(hidden, weights, &from_input.data()[gates * first],
                                               h, sums.data());
      step_gates<<<batch, hidden, 0, stream>>>(hidden, sums.data(), memory.data(),
                                               y.data() + first);
      h = y.data() + first;
    }
    CUDA_CHECK(cudaGetLastError());
  };
  const Owned<cudaGraphExec_t> graph = capture_graph(stream, step_by_step);
  const auto as_graph = [&] { CUDA_CHECK(cudaGraphLaunch(graph.get(), stream)); };
  const auto in_one_kernel = [&] {
    persistent<<<batch, rows, 0, stream>>>(steps, hidden, weights, from_input.data(), y.data());
    CUDA_CHECK(cudaGetLastError());
  };

  const std::vector<Expected> expected = as_expected(lstm.results().output);
  const auto run = [&](const char* name, int launches, int kernels, const auto& enqueue) {
    y.fill_with_nan();
    const double microseconds = median_microseconds(enqueue, stream);
    std::printf("%-10s %4d launched, %4d run, %.2f us a step%s\n", name, launches, kernels,
                microseconds / steps, timing_caveat);
    return report(name, verify(y.download(), expected, standard_bounds.fp32), seed);
  };
  bool passed = run("stepwise", 2 * steps, 2 * steps, step_by_step);
  passed &= run("graph", 1, 2 * steps, as_graph);
  passed &= run("persistent", 1, 1, in_one_kernel);
  return passed;
}

int main(int argc, char** argv) {
  int steps = 64;
  int batch = 4;
  int hidden = 16;
  const std::vector<Flag> flags = {{"steps", &steps, "in each sequence"},
                                   {"n", &batch, "sequences in the batch"},
                                   {"hidden", &hidden, "units, and as many inputs"}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    if (hidden > most_hidden) {
      throw BadInput("--hidden can be at most " + std::to_string(most_hidden) +
                     ", since a block has a thread for each gate");
    }
    require_product("the gates", {steps, batch, gates, hidden}, largest_extent);
    std::printf("%d steps of %d sequences with %d units: %.0f multiply-adds a step\n", steps, batch,
                hidden, 1.0 * batch * gates * hidden * hidden);
    return compare(steps, batch, hidden, seed);
  });
}
