constexpr int block = 64;

// Split number s takes pixels s, s + splits, s + 2·splits and so on.
__global__ void sum_shares(int pixels, int channels, const float* dy, float* shares) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  if (channel >= channels) return;
  const int split = blockIdx.y, splits = gridDim.y;
  float sum = 0;
  for (int pixel = split; pixel < pixels; pixel += splits) sum += dy[pixel * channels + channel];
  shares[split * channels + channel] = sum;
}

__global__ void add_in_order(int channels, int splits, const float* shares, float* db) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  if (channel >= channels) return;
  float total = 0;
  for (int split = 0; split < splits; ++split) total += shares[split * channels + channel];
  db[channel] = total;
}

// dy is [pixels][channels], shares is [splits][channels], and db has a float for each channel. All
// are on the device, and the last two start as NaN. There may be more splits than pixels.
void bias_gradient(int pixels, int channels, int splits, const float* dy, float* shares,
                   float* db) {
  const int across = (channels + block - 1) / block;
  sum_shares<<<dim3(across, splits), block>>>(pixels, channels, dy, shares);
  add_in_order<<<across, block>>>(channels, splits, shares, db);
}
