// band is [terms][cols], and taps has `size` floats.
__global__ void build_band(int size, int stride, int dilation, int terms, int cols,
                           const float* taps, float* band) {
  // TODO: find this thread's term and column, and the tap that joins them, if one does.
}
