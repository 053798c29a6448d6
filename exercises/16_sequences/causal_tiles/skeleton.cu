#include <cmath>

constexpr int head_size = 4;
constexpr int tile = 32;

// q, k, v and output are [tokens][head_size]. A thread has one query.
__global__ void attend(int tokens, const float* q, const float* k, const float* v, float* output) {
  __shared__ float keys[tile][head_size];
  __shared__ float values[tile][head_size];
  const int thread = threadIdx.x;
  const int mine = blockIdx.x * tile + thread;
  float query[head_size] = {};
  for (int i = 0; i < head_size && mine < tokens; ++i) query[i] = q[mine * head_size + i];

  float largest = -INFINITY;
  float sum = 0;
  float total[head_size] = {};
  // TODO: no query may see a later key, and no block may load one that it does not need.
  for (int first = 0; first < tokens; first += tile) {
    for (int i = 0; i < head_size && first + thread < tokens; ++i) {
      keys[thread][i] = k[(first + thread) * head_size + i];
      values[thread][i] = v[(first + thread) * head_size + i];
    }
    __syncthreads();
    const int seen = min(tile, tokens - first);
    for (int key = 0; key < seen; ++key) {
      float score = 0;
      for (int i = 0; i < head_size; ++i) score += query[i] * keys[key][i] / sqrtf(head_size);
      const float raised = fmaxf(largest, score);
      const float shrink = expf(largest - raised);
      const float weight = expf(score - raised);
      sum = sum * shrink + weight;
      for (int i = 0; i < head_size; ++i) total[i] = total[i] * shrink + weight * values[key][i];
      largest = raised;
    }
    __syncthreads();
  }
  for (int i = 0; i < head_size && mine < tokens; ++i)
    output[mine * head_size + i] = total[i] / sum;
}
