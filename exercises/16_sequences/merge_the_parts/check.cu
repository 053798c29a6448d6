#include <algorithm>
#include <cmath>

#include "exercises/harness/check.hpp"

__global__ void merge_parts(int parts, const float* largest, const float* sum, const float* partial,
                            float* output);

namespace {

// A query each: ordinary, too large for expf, too small for it, with one part far above the others,
// and with parts masked at both ends.
constexpr float centres[] = {0, 100, -115, 0, 0};
constexpr int peaked_query = 3, masked_query = 4;
constexpr int queries = std::size(centres);

}  // namespace

void warpbook::exercise::check() {
  for (const int parts : {random_int(5, 12), 1}) {
    const int head_size = ragged(20, 70);
    trial("%d parts, and heads of %d", parts, head_size);
    std::vector<float> largest = random_floats(queries * parts),
                       sum = random_floats(largest.size());
    std::vector<float> partial = random_floats(largest.size() * head_size);
    for (int i = 0; i < queries * parts; ++i) {
      largest[i] += centres[i / parts];
      sum[i] = 1 + 10 * std::abs(sum[i]);
    }
    for (int part = 0; part < parts; ++part) {
      if (part != parts / 2) largest[peaked_query * parts + part] -= 200;
      if (part >= parts / 2 && part <= parts * 3 / 4) continue;
      const int masked = masked_query * parts + part;
      largest[masked] = -INFINITY;
      sum[masked] = 0;
      std::fill_n(&partial[masked * head_size], head_size, 0);
    }

    const auto share = [&](int i) {
      return sum[i] * std::exp(double{largest[i]} - centres[i / parts]);
    };
    std::vector<double> shares(queries);
    for (int i = 0; i < queries * parts; ++i) shares[i / parts] += share(i);
    std::vector<Expected> reference(queries * head_size);
    for (int i = 0; i < std::ssize(partial); ++i) {
      const int part = i / head_size, query = part / parts;
      reference[query * head_size + i % head_size].add(share(part) / shares[query] * partial[i]);
    }

    const DeviceBuffer<float> device_largest(largest), device_sum(sum), device_partial(partial);
    const DeviceBuffer<float> output(reference.size());
    merge_parts<<<queries, head_size>>>(parts, device_largest.data(), device_sum.data(),
                                        device_partial.data(), output.data());
    expect("output", output, reference, {queries, head_size});
  }
}
