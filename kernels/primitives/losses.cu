#include "kernels/primitives/losses.hpp"

#include <cmath>

#include "kernels/primitives/for_each.cuh"

namespace warpbook {
namespace {

constexpr int lanes = 32;  // a warp takes a row

__device__ float warp_sum(float value) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

__device__ float warp_max(float value) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    value = fmaxf(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}

/// A lane's view of its row.
struct Row {
  std::int64_t index, lane, columns;
  const float* scores;
  float* gradient;
  float weight;  // in the mean over the rows
};

struct SquaredError {
  __device__ static float of(const Row& row, const float* targets) {
    float sum = 0;
    for (std::int64_t j = row.lane; j < row.columns; j += lanes) {
      const float error = row.scores[j] - targets[row.index * row.columns + j];
      sum += error * error;
      row.gradient[j] = 2 * error * row.weight / row.columns;
    }
    return warp_sum(sum) / row.columns;
  }
};

/// NaN if the label names no column.
__device__ float score_of(const Row& row, float label) {
  const bool is_class = label >= 0 && label < row.columns && label == floorf(label);
  return is_class ? row.scores[static_cast<std::int64_t>(label)] : NAN;
}

struct CrossEntropy {
  __device__ static float of(const Row& row, const float* labels) {
    const float label = labels[row.index];
    float largest = -INFINITY;
    for (std::int64_t j = row.lane; j < row.columns; j += lanes)
      largest = fmaxf(largest, row.scores[j]);
    largest = warp_max(largest);
    float sum = 0;
    for (std::int64_t j = row.lane; j < row.columns; j += lanes)
      sum += expf(row.scores[j] - largest);
    sum = warp_sum(sum);
    for (std::int64_t j = row.lane; j < row.columns; j += lanes) {
      const float probability = expf(row.scores[j] - largest) / sum;
      row.gradient[j] = (probability - (j == label ? 1 : 0)) * row.weight;
    }
    return logf(sum) + (largest - score_of(row, label));
  }
};

struct Hinge {
  __device__ static float of(const Row& row, const float* labels) {
    const float label = labels[row.index];
    const float right_score = score_of(row, label);
    const float slope = row.weight / row.columns;
    float sum = 0;
    float rivals = 0;
    for (std::int64_t j = row.lane; j < row.columns; j += lanes) {
      if (j == label) continue;
      const float shortfall = 1 - right_score + row.scores[j];
      const bool is_rival = !(shortfall <= 0);  // so that a NaN shows
      sum += is_rival ? shortfall : 0;
      rivals += is_rival ? 1 : 0;
      row.gradient[j] = is_rival ? slope : 0;
    }
    rivals = warp_sum(rivals);
    for (std::int64_t j = row.lane; j < row.columns; j += lanes) {
      if (j == label) row.gradient[j] = -rivals * slope;
    }
    return warp_sum(sum) / row.columns;
  }
};

template <class Loss>
struct EachLane {
  LossTensors tensors;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t first = i / lanes * tensors.columns;
    const Row row{.index = i / lanes,
                  .lane = i % lanes,
                  .columns = tensors.columns,
                  .scores = tensors.predictions + first,
                  .gradient = tensors.gradient + first,
                  .weight = 1.0F / tensors.rows};
    const float loss = Loss::of(row, tensors.targets);
    if (row.lane == 0) tensors.losses[row.index] = loss;
  }
};

template <class Loss>
void evaluate(const LossTensors& tensors, cudaStream_t stream) {
  for_each_index(tensors.rows * lanes, EachLane<Loss>{tensors}, stream);
}

}  // namespace

void squared_error(const LossTensors& tensors, cudaStream_t stream) {
  evaluate<SquaredError>(tensors, stream);
}

void cross_entropy(const LossTensors& tensors, cudaStream_t stream) {
  evaluate<CrossEntropy>(tensors, stream);
}

void hinge(const LossTensors& tensors, cudaStream_t stream) {
  evaluate<Hinge>(tensors, stream);
}

}  // namespace warpbook
