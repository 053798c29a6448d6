// dy has `outputs` floats, w has `taps`, and dx has `length`.
__global__ void dgrad(int length, int outputs, int taps, int stride, int padding, int dilation,
                      const float* dy, const float* w, float* dx) {
  const int in = blockIdx.x * blockDim.x + threadIdx.x;
  if (in >= length) return;
  float sum = 0;
  for (int tap = 0; tap < taps; ++tap) {
    const int start = in + padding - tap * dilation;  // out · stride, if there is such an output
    if (start < 0 || start % stride != 0) continue;
    if (start / stride < outputs) sum += dy[start / stride] * w[tap];
  }
  dx[in] = sum;
}
