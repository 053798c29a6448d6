// The reduction that this chapter's programs share.
//
// A Summary is a struct of floats that stands for some values: their sum, say, or their largest.
// merge(a, b) gives the Summary of a's values and b's together.
#pragma once

#include <cuda_runtime.h>

#include <cstring>

inline constexpr int lanes = 32;
inline constexpr int block = 256;

// A shuffle hands over one register, so a Summary goes a float at a time.
template <class Summary>
__device__ Summary from_lane_above(Summary summary, int distance) {
  float words[sizeof(Summary) / sizeof(float)];
  memcpy(words, &summary, sizeof words);
  for (float& word : words) word = __shfl_down_sync(0xFFFFFFFF, word, distance);
  memcpy(&summary, words, sizeof words);
  return summary;
}

// Every thread of the block must call it, and each gets the Summary of them all.
template <class Summary>
__device__ Summary block_reduce(Summary mine) {
  __shared__ Summary of_warp[block / lanes];

  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    mine = merge(mine, from_lane_above(mine, distance));
  }
  if (threadIdx.x % lanes == 0) of_warp[threadIdx.x / lanes] = mine;
  __syncthreads();

  Summary all = of_warp[0];
  for (int warp = 1; warp < block / lanes; ++warp) all = merge(all, of_warp[warp]);
  __syncthreads();  // before a later call writes of_warp again
  return all;
}
