constexpr int block = 64;
constexpr int size = 5;    // taps of a filter
constexpr int strip = 16;  // outputs of a thread

__global__ void filter_strips(int steps, int channels, const float* input, const float* weights,
                              float* output) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  if (channel >= channels) return;
  const int first = blockIdx.y * strip;
  const int end = min(first + strip, steps);

  float taps[size];
  for (int tap = 0; tap < size; ++tap) taps[tap] = weights[tap * channels + channel];

  // The steps before the strip only fill the window.
  float window[size] = {};
  for (int step = max(first - (size - 1), 0); step < end; ++step) {
    for (int i = 0; i + 1 < size; ++i) window[i] = window[i + 1];
    window[size - 1] = input[step * channels + channel];
    if (step < first) continue;
    float sum = 0;
    for (int tap = 0; tap < size; ++tap) sum += window[tap] * taps[tap];
    output[step * channels + channel] = sum;
  }
}

// input and output are [steps][channels], and weights [size][channels]. The last tap is for the
// output's own step, and the input is zero before step 0. All three arrays are on the device.
void run_layer(int steps, int channels, const float* input, const float* weights, float* output) {
  const dim3 grid((channels + block - 1) / block, (steps + strip - 1) / strip);
  filter_strips<<<grid, block>>>(steps, channels, input, weights, output);
}
