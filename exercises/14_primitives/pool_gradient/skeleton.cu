// dx has n elements, and starts as NaN. dy and winners have `outputs`.
__global__ void max_pool_gradient(int n, int outputs, int size, int stride, int pad,
                                  const int* winners, const float* dy, float* dx) {
  // TODO
}
