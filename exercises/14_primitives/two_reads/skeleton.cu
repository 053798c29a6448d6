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

  // TODO: one loop in place of these two.
  float largest = -INFINITY;
  for (int col = threadIdx.x; col < cols; col += lanes) largest = fmaxf(largest, x[col]);
  largest = warp_max(largest);

  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += lanes) sum += expf(x[col] - largest);
  sum = warp_sum(sum);

  for (int col = threadIdx.x; col < cols; col += lanes) y[col] = expf(x[col] - largest) / sum;
}
