// weights is [filters][depth], and every other array has a float for each filter. There is a block
// for each filter, and it may have more threads than `depth`, or fewer.
__global__ void fold_norm(int depth, const float* mean, const float* variance, float epsilon,
                          const float* scale, const float* shift, float* weights, float* bias) {
  // TODO
}
