constexpr int block = 64;
constexpr float rate = 0.1F, beta1 = 0.9F, beta2 = 0.999F, epsilon = 1e-8F;

__global__ void adam(int n, int step, const float* gradient, float* mean, float* mean_square,
                     float* weights) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  mean[i] = beta1 * mean[i] + (1 - beta1) * gradient[i];
  mean_square[i] = beta2 * mean_square[i] + (1 - beta2) * gradient[i] * gradient[i];
  // Both averages started at zero, and so are too small at first. This corrects them.
  const float first = mean[i] / (1 - powf(beta1, step));
  const float second = mean_square[i] / (1 - powf(beta2, step));
  weights[i] -= rate * first / (sqrtf(second) + epsilon);
}

// All pointers are to device memory. `counter` is one int, yours to use, which starts at 0.
void adam_step(int n, int* counter, const float* gradient, float* mean, float* mean_square,
               float* weights, cudaStream_t stream) {
  static int step = 0;
  ++step;
  adam<<<(n + block - 1) / block, block, 0, stream>>>(n, step, gradient, mean, mean_square,
                                                      weights);
}
