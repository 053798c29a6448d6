#include <cmath>

// largest and sum are [queries][parts], partial is [queries][parts][head_size], and output is
// [queries][head_size]. There is a block for each query, and a thread for each of head_size.
__global__ void merge_parts(int parts, const float* largest, const float* sum, const float* partial,
                            float* output) {
  // TODO
}
