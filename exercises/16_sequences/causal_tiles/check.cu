#include <algorithm>

#include "common/reference/attention.hpp"
#include "common/verify_values.hpp"
#include "exercises/harness/check.hpp"

__global__ void attend(int tokens, const float* q, const float* k, const float* v, float* output);

void warpbook::exercise::check() {
  constexpr int head_size = 4;
  constexpr int tile = 32;
  for (const int tokens : {ragged(70, 90), tile, 1}) {
    trial("%d tokens", tokens);
    const int count = tokens * head_size;
    const std::vector<float> q = random_floats(count), k = random_floats(count);
    const std::vector<float> v = random_floats(count);
    const AttentionProblem problem{
        .queries = tokens, .keys = tokens, .head_size = head_size, .is_causal = true};

    const DeviceBuffer<float> device_q(q), device_k(k), device_v(v), output(count);
    const int blocks = ceil_div(tokens, tile);
    start_counting();
    attend<<<blocks, tile>>>(tokens, device_q.data(), device_k.data(), device_v.data(),
                             output.data());
    expect("output", output,
           reference::attention(problem, {as_doubles(q), as_doubles(k), as_doubles(v)}),
           {tokens, head_size});

    double rows = tokens;  // of Q, and then of K and V
    for (int block = 1; block <= blocks; ++block) rows += 2 * std::min(tokens, block * tile);
    budget("bytes loaded", counted().loads.bytes_asked, rows * head_size * sizeof(float));
  }
}
