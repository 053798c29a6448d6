constexpr int block = 64;
constexpr int size = 5;    // taps of a filter
constexpr int strip = 16;  // outputs of a thread

__global__ void filter_strips(int steps, int channels, const float* input, const float* weights,
                              float* output) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  if (channel >= channels) return;
  const int first = blockIdx.y * strip;
  const int end = min(first + strip, steps);

  // TODO: the same sums, without loading anything twice.
  for (int step = first; step < end; ++step) {
    float sum = 0;
    for (int tap = 0; tap < size; ++tap) {
      const int from = step - (size - 1) + tap;
      if (from >= 0) sum += input[from * channels + channel] * weights[tap * channels + channel];
    }
    output[step * channels + channel] = sum;
  }
}

// input and output are [steps][channels], and weights [size][channels]. The last tap is for the
// output's own step, and the input is zero before step 0. All three arrays are on the device.
void run_layer(int steps, int channels, const float* input, const float* weights, float* output) {
  const dim3 grid((channels + block - 1) / block, (steps + strip - 1) / strip);
  filter_strips<<<grid, block>>>(steps, channels, input, weights, output);
}
