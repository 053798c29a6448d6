#include <algorithm>
#include <cmath>

#include "exercises/harness/check.hpp"

__global__ void merge_parts(int parts, const float* largest, const float* sum, const float* partial,
                            float* output);

namespace {

// A query each: ordinary, too large for expf, too small for it, and with its first parts masked.
constexpr float centres[] = {0, 3000, -3000, 0};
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
    const int first_masked = (queries - 1) * parts;
    std::fill_n(&largest[first_masked], parts / 2, -INFINITY);
    std::fill_n(&sum[first_masked], parts / 2, 0);
    std::fill_n(&partial[first_masked * head_size], parts / 2 * head_size, 0);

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
