// A kernel in a header, which the CPU back end must rewrite too.
#pragma once

template <int Count>
__global__ void reverse(float* values) {
  __shared__ float staged[Count];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[Count - 1 - threadIdx.x];
}
