#include <cmath>

// largest and sum are [queries][parts], partial is [queries][parts][head_size], and output is
// [queries][head_size]. There is a block for each query, and a thread for each of head_size.
__global__ void merge_parts(int parts, const float* largest, const float* sum, const float* partial,
                            float* output) {
  const int first = blockIdx.x * parts;
  float overall = -INFINITY;
  for (int part = first; part < first + parts; ++part) overall = fmaxf(overall, largest[part]);

  float shares = 0;
  float total = 0;
  for (int part = first; part < first + parts; ++part) {
    const float share = sum[part] * expf(largest[part] - overall);
    shares += share;
    total += share * partial[part * blockDim.x + threadIdx.x];
  }
  output[blockIdx.x * blockDim.x + threadIdx.x] = total / shares;
}
