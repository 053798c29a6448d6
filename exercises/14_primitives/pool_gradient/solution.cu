// dx has n elements, and starts as NaN. dy and winners have `outputs`.
__global__ void max_pool_gradient(int n, int outputs, int size, int stride, int pad,
                                  const int* winners, const float* dy, float* dx) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;

  // From the last window that starts at or before i, back to the first that still reaches it.
  const int last = min((i + pad) / stride, outputs - 1);
  float sum = 0;
  for (int o = last; o >= 0 && o * stride - pad + size > i; --o) {
    if (winners[o] == i) sum += dy[o];
  }
  dx[i] = sum;
}
