constexpr int lanes = 32;

// Every lane gets the sum of all 32 values.
__device__ float warp_sum(float value) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xFFFFFFFF, value, distance);
  }
  return value;
}

// x has a row of `cols` values for each block. The variance is the mean of (x - mean)².
__global__ void row_moments(int cols, const float* x, float* means, float* variances) {
  const float* row = x + blockIdx.x * cols;

  float sum = 0;
  float squares = 0;
  for (int col = threadIdx.x; col < cols; col += lanes) {
    sum += row[col];
    squares += row[col] * row[col];
  }
  const float mean = warp_sum(sum) / cols;
  const float variance = warp_sum(squares) / cols - mean * mean;

  if (threadIdx.x == 0) {
    means[blockIdx.x] = mean;
    variances[blockIdx.x] = variance;
  }
}
