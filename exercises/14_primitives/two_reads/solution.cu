#include <cfloat>
#include <cmath>

constexpr int lanes = 32;

// Every lane gets the sum, or the largest, of all 32 values.
__device__ float warp_sum(float value) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xFFFFFFFF, value, distance);
  }
  return value;
}

__device__ float warp_max(float value) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(0xFFFFFFFF, value, distance));
  }
  return value;
}

// x and y have a row of `cols` values for each block.
__global__ void softmax_rows(int cols, const float* x, float* y) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float my_largest = -FLT_MAX;  // finite, since -Inf minus -Inf is NaN
  float my_sum = 0;             // of exp(x - my_largest)
  for (int col = threadIdx.x; col < cols; col += lanes) {
    const float value = x[col];
    const float raised = fmaxf(my_largest, value);
    my_sum = my_sum * expf(my_largest - raised) + expf(value - raised);
    my_largest = raised;
  }
  const float largest = warp_max(my_largest);
  const float sum = warp_sum(my_sum * expf(my_largest - largest));

  for (int col = threadIdx.x; col < cols; col += lanes) y[col] = expf(x[col] - largest) / sum;
}
