// band is [terms][cols], and taps has `size` floats.
__global__ void build_band(int size, int stride, int dilation, int terms, int cols,
                           const float* taps, float* band) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= terms * cols) return;
  const int term = index / cols;
  const int col = index % cols;
  const int offset = term - col * stride;  // from the first pixel that this output reads
  const bool is_tap = offset >= 0 && offset % dilation == 0 && offset / dilation < size;
  band[index] = is_tap ? taps[offset / dilation] : 0;
}
