#include <cmath>

// from_input and from_hidden are [batch][3][hidden], and h is [batch][hidden].
__global__ void gru_gates(int batch, int hidden, const float* from_input, const float* from_hidden,
                          float* h) {
  // TODO
}
