// Attention in fp32: as two products and a softmax, and as one kernel that stores no score.
// Q, K, V and the output are heads × tokens × head_size. In every kernel a thread has one query,
// and blockIdx.y is its head.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/program.hpp"
#include "common/reference/attention.hpp"
#include "common/timer.hpp"
#include "common/verify_values.hpp"

using namespace warpbook;

constexpr int head_size = 32;
constexpr int tile = 64;  // queries in a block, and keys in its shared memory

struct alignas(16) Row {
  float at[head_size];
};

__device__ float score_of(const Row& query, const Row& key) {
  float sum = 0;
  for (int i = 0; i < head_size; ++i) sum += query.at[i] * key.at[i];
  return sum * (1 / sqrtf(head_size));
}

__device__ void add_weighted(Row& total, float weight, const Row& value) {
  for (int i = 0; i < head_size; ++i) total.at[i] += weight * value.at[i];
}

__device__ void scale(Row& row, float factor) {
  for (float& element : row.at) element *= factor;
}

__device__ int my_query() {
  return blockIdx.x * tile + threadIdx.x;
}

// A token's row in this block's head, or zeros past its end.
__device__ Row row_of(const Row* rows, int tokens, int token) {
  return token < tokens ? rows[blockIdx.y * tokens + token] : Row{};
}

// The scores are heads × keys × queries, so that a warp's are neighbours.
__device__ float& my_score(float* scores, int tokens, int key) {
  return scores[(std::int64_t{blockIdx.y} * tokens + key) * tokens + my_query()];
}

__global__ void first_product(int tokens, const Row* q, const Row* k, float* scores) {
  __shared__ Row keys[tile];
  const Row query = row_of(q, tokens, my_query());
  for (int first = 0; first < tokens; first += tile) {
    keys[threadIdx.x] = row_of(k, tokens, first + threadIdx.x);
    __syncthreads();
    for (int key = 0; key < min(tile, tokens - first) && my_query() < tokens; ++key)
      my_score(scores, tokens, first + key) = score_of(query, keys[key]);
    __syncthreads();
  }
}

// Chapter 14's, in two reads.
__global__ void softmax_in_place(int tokens, float* scores) {
  if (my_query() >= tokens) return;
  float largest = -INFINITY;
  float sum = 0;
  for (int key = 0; key < tokens; ++key) {
    const float score = my_score(scores, tokens, key);
    const float raised = fmaxf(largest, score);
    sum = sum * expf(largest - raised) + expf(score - raised);
    largest = raised;
  }
  for (int key = 0; key < tokens; ++key) {
    float& score = my_score(scores, tokens, key);
    score = expf(score - largest) / sum;
  }
}

__global__ void second_product(int tokens, float* weights, const Row* v, Row* output) {
  __shared__ Row values[tile];
  Row total{};
  for (int first = 0; first < tokens; first += tile) {
    values[threadIdx.x] = row_of(v, tokens, first + threadIdx.x);
    __syncthreads();
    for (int key = 0; key < min(tile, tokens - first) && my_query() < tokens; ++key)
      add_weighted(total, my_score(weights, tokens, first + key), values[key]);
    __syncthreads();
  }
  if (my_query() < tokens) output[blockIdx.y * tokens + my_query()] = total;
}

__global__ void fused(int tokens, const Row* q, const Row* k, const Row* v, Row* output) {
  __shared__ Row keys[tile];
  __shared__ Row values[tile];
  const Row query = row_of(q, tokens, my_query());
  float largest = -INFINITY;
  float sum = 0;  // of exp(score - largest)
  Row total{};    // of exp(score - largest) · value

  for (int first = 0; first < tokens; first += tile) {
    keys[threadIdx.x] = row_of(k, tokens, first + threadIdx.x);
    values[threadIdx.x] = row_of(v, tokens, first + threadIdx.x);
    __syncthreads();
    for (int key = 0; key < min(tile, tokens - first); ++key) {
      const float score = score_of(query, keys[key]);
      if (score > largest) {
        const float shrink = expf(largest - score);
        sum *= shrink;
        scale(total, shrink);
        largest = score;
      }
      const float weight = expf(score - largest);
      sum += weight;
      add_weighted(total, weight, values[key]);
    }
    __syncthreads();
  }
  scale(total, 1 / sum);
  if (my_query() < tokens) output[blockIdx.y * tokens + my_query()] = total;
}

Row* as_rows(const DeviceBuffer<float>& buffer) {
  return reinterpret_cast<Row*>(buffer.data());
}

// The host would take minutes over a long sequence, so then it checks evenly spaced queries.
Verdict verify_queries(const std::vector<float>& output, const AttentionProblem& problem,
                       const reference::QueriesKeysValues<double>& inputs) {
  constexpr std::int64_t most_checked = 1024;
  const std::int64_t rows = std::ssize(output) / head_size;
  const std::int64_t checked = std::min(rows, most_checked);
  std::vector<float> actual;
  std::vector<Expected> expected;
  for (std::int64_t i = 1; i <= checked; ++i) {
    const std::int64_t row = i * rows / checked - 1;
    const auto first = output.begin() + row * head_size;
    actual.insert(actual.end(), first, first + head_size);
    for (const Expected& element : reference::attention_row(problem, inputs, row))
      expected.push_back(element);
  }
  constexpr double short_sum = 4096;  // of terms. A longer one's rounding grows with its root
  const double growth = std::sqrt(std::max(problem.keys / short_sum, 1.0));
  return verify(actual, expected, growth * standard_bounds.fp32);
}

bool compare(int heads, int tokens, Seed seed) {
  const std::size_t count = std::size_t{head_size} * heads * tokens;
  const DeviceBuffer<float> scores(count / head_size * tokens);
  const DeviceBuffer<float> q(random_vector(count, seed)), k(random_vector(count, seed + 1)),
      v(random_vector(count, seed + 2));
  DeviceBuffer<float> output(count);
  const reference::QueriesKeysValues<double> inputs{
      as_doubles(q.download()), as_doubles(k.download()), as_doubles(v.download())};
  const AttentionProblem problem{1, heads, tokens, tokens, head_size};

  const dim3 grid(ceil_div(tokens, tile), heads);
  const auto in_three_kernels = [&] {
    first_product<<<grid, tile>>>(tokens, as_rows(q), as_rows(k), scores.data());
    softmax_in_place<<<grid, tile>>>(tokens, scores.data());
    second_product<<<grid, tile>>>(tokens, scores.data(), as_rows(v), as_rows(output));
    CUDA_CHECK(cudaGetLastError());
  };
  const auto in_one_kernel = [&] {
    fused<<<grid, tile>>>(tokens, as_rows(q), as_rows(k), as_rows(v), as_rows(output));
    CUDA_CHECK(cudaGetLastError());
  };

  // Both ways read Q and write the output once, and read K and V once for each tile of queries.
  const std::size_t traffic = (2 + 2 * grid.x) * q.bytes();
  const std::size_t memory = 4 * q.bytes();
  const std::size_t score_traffic = 5 * scores.bytes();  // write; read, read, write; read
  const auto run = [&](const char* name, std::size_t moved, std::size_t held, const auto& enqueue) {
    output.fill_with_nan();
    const double microseconds = median_microseconds(enqueue);
    std::printf("%s moves %zu bytes, holds %zu, and takes %.0f us%s\n", name, moved, held,
                microseconds, timing_caveat);
    return report(name, verify_queries(output.download(), problem, inputs), seed);
  };
  bool passed = run("plain", traffic + score_traffic, memory + scores.bytes(), in_three_kernels);
  passed &= run("fused", traffic, memory, in_one_kernel);
  std::printf("fusion removes %zu bytes of traffic, and %zu of memory\n", score_traffic,
              scores.bytes());
  return passed;
}

int main(int argc, char** argv) {
  int heads = 2;
  int tokens = 128;
  const std::vector<Flag> flags = {{"heads", &heads, "of all the batch together"},
                                   {"tokens", &tokens, "each with a query, a key and a value"}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    constexpr int tallest_grid = 65535;
    if (heads > tallest_grid) throw BadInput("--heads can be at most 65535, a grid's height");
    require_product("the scores", {heads, tokens, tokens}, 4 * largest_extent);
    std::printf("%d heads of %d, over %d tokens\n", heads, head_size, tokens);
    return compare(heads, tokens, seed);
  });
}
