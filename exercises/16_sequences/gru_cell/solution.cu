#include <cmath>

__device__ float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

// from_input and from_hidden are [batch][3][hidden], and h is [batch][hidden].
__global__ void gru_gates(int batch, int hidden, const float* from_input, const float* from_hidden,
                          float* h) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= batch * hidden) return;
  const int first = i / hidden * 3 * hidden + i % hidden;
  const float* const a = from_input + first;
  const float* const b = from_hidden + first;

  const float reset = sigmoid(a[0] + b[0]);
  const float update = sigmoid(a[hidden] + b[hidden]);
  const float candidate = tanhf(a[2 * hidden] + reset * b[2 * hidden]);
  h[i] = (1 - update) * candidate + update * h[i];
}
