// Batch, instance and layer normalisation, fp32 in NCHW, with two ways to find a variance.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "chapters/14_primitives/reduce.cuh"
#include "common/arithmetic.hpp"
#include "common/buffer.hpp"
#include "common/extents.hpp"
#include "common/limits.hpp"
#include "common/program.hpp"
#include "common/reference/norm.hpp"
#include "common/timer.hpp"
#include "common/verify_values.hpp"

using namespace warpbook;

constexpr float epsilon = 1e-5F;

// The textbook's way: E[x²] − E[x]².
struct Powers {
  float count, sum, squares;

  __device__ static Powers of(float x) { return {1, x, x * x}; }
  __device__ float average() const { return sum / count; }
  __device__ float variance() const { return squares / count - average() * average(); }
};
__device__ Powers merge(Powers a, Powers b) {
  return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
}

// Welford's way. `spread` is the sum of (x − mean)², so nothing large is ever squared.
struct Moments {
  float count, mean, spread;

  __device__ static Moments of(float x) { return {1, x, 0}; }
  __device__ float average() const { return mean; }
  __device__ float variance() const { return spread / count; }
};
__device__ Moments merge(Moments a, Moments b) {
  if (b.count == 0) return a;
  const float count = a.count + b.count;
  const float gap = b.mean - a.mean;
  const float share = b.count / count;
  return {count, a.mean + gap * share, a.spread + b.spread + a.count * share * gap * gap};
}

// A tensor seen as [runs][count][length] is `count` groups, each in `runs` pieces.
struct Groups {
  std::int64_t runs, count, length;

  __device__ std::int64_t group_of(std::int64_t index) const { return index / length % count; }
  __device__ std::int64_t index_of(std::int64_t group, std::int64_t member) const {
    return (member / length * count + group) * length + member % length;
  }
};

// A block for each group.
template <class Summary>
__global__ void statistics(Groups groups, const float* x, float* means, float* variances) {
  Summary mine{};
  for (std::int64_t i = threadIdx.x; i < groups.runs * groups.length; i += block) {
    mine = merge(mine, Summary::of(x[groups.index_of(blockIdx.x, i)]));
  }
  const Summary all = block_reduce(mine);
  if (threadIdx.x > 0) return;
  means[blockIdx.x] = all.average();
  variances[blockIdx.x] = all.variance();
}

// A thread for each element. `sharers` are the groups of elements with one scale and one shift.
__global__ void normalise(Groups groups, Groups sharers, const float* x, const float* means,
                          const float* variances, const float* scale, const float* shift,
                          float* y) {
  const std::int64_t i = std::int64_t{blockIdx.x} * block + threadIdx.x;
  if (i >= groups.runs * groups.count * groups.length) return;
  const std::int64_t group = groups.group_of(i);
  const float standard = (x[i] - means[group]) * rsqrtf(variances[group] + epsilon);
  y[i] = standard * scale[sharers.group_of(i)] + shift[sharers.group_of(i)];
}

struct Normalisation {
  Groups groups, sharers;
};

Normalisation normalisation_named(const std::string& name, const ImageShape& shape) {
  const std::int64_t pixels = shape.height * shape.width;
  const Groups channels{shape.batch, shape.channels, pixels};
  const Groups planes{1, shape.batch * shape.channels, pixels};
  const Groups images{1, shape.batch, shape.channels * pixels};
  const Groups places{shape.batch, shape.channels * pixels, 1};
  if (name == "batch") return {channels, channels};
  if (name == "instance") return {planes, channels};
  if (name == "layer") return {images, places};
  throw BadInput("--kind takes one of batch, instance, layer, not '" + name + "'");
}

// The reference shares no index code with the kernels: it is told which axes tell groups apart.
std::vector<Expected> expected_output(const std::string& name, const Extents& extents,
                                      const std::vector<double>& x,
                                      const std::vector<double>& scale,
                                      const std::vector<double>& shift) {
  const bool is_layer = name == "layer";
  const Extents groups{name == "batch" ? 1 : extents[0], is_layer ? 1 : extents[1], 1, 1};
  const Extents sharers{1, extents[1], is_layer ? extents[2] : 1, is_layer ? extents[3] : 1};
  const reference::Norm norm{reference::groups_of(extents, groups),
                             reference::groups_of(extents, sharers)};
  return as_expected(norm.forward(x, norm.statistics(x), scale, shift));
}

int main(int argc, char** argv) {
  ImageShape shape{.batch = 4, .channels = 8, .height = 28, .width = 28};
  std::string kind_name = "batch";
  int mean = 10'000;
  const std::vector<Flag> flags = {{"n", &shape.batch, "images in the batch"},
                                   {"c", &shape.channels, "channels"},
                                   {"h", &shape.height, "height"},
                                   {"w", &shape.width, "width"},
                                   {"kind", &kind_name, "batch, instance or layer"},
                                   {"mean", &mean, "of the inputs, whose deviation is 1", 0}};

  return run_program(argc, argv, flags, [&](Seed seed) {
    const Extents extents = shape.as_stored(Layout::nchw);
    const int grid = checked_grid(ceil_div(element_count(extents), block));
    const Normalisation layer = normalisation_named(kind_name, shape);
    const Groups groups = layer.groups;
    const int group_count = checked_grid(groups.count);
    std::printf("%s normalisation of %s: %d groups of %s values, around %d\n", kind_name.c_str(),
                describe(extents).c_str(), group_count,
                std::to_string(groups.runs * groups.length).c_str(), mean);

    std::vector<float> x = random_vector(shape.size(), seed);
    for (float& value : x) value += static_cast<float>(mean);
    const std::vector<float> scale = random_vector(layer.sharers.count, seed + 1);
    const std::vector<float> shift = random_vector(layer.sharers.count, seed + 2);
    const DeviceBuffer<float> device_x(x);
    const DeviceBuffer<float> device_scale(scale);
    const DeviceBuffer<float> device_shift(shift);
    const DeviceBuffer<float> means(group_count);
    const DeviceBuffer<float> variances(group_count);
    const DeviceBuffer<float> y(x.size());

    const auto find_statistics = [&](const char* name, auto* kernel) {
      const double microseconds = median_microseconds([&] {
        kernel<<<group_count, block>>>(groups, device_x.data(), means.data(), variances.data());
        CUDA_CHECK(cudaGetLastError());
      });
      const auto [least, most] = std::ranges::minmax(variances.download());
      std::printf("variances by %-16s from %.3f to %.3f\n", name, least, most);
      return microseconds;
    };
    find_statistics("E[x^2] - E[x]^2:", statistics<Powers>);  // only shown: it is meant to fail
    const double first_pass = find_statistics("Welford's merge:", statistics<Moments>);
    const double second_pass = median_microseconds([&] {
      normalise<<<grid, block>>>(groups, layer.sharers, device_x.data(), means.data(),
                                 variances.data(), device_scale.data(), device_shift.data(),
                                 y.data());
      CUDA_CHECK(cudaGetLastError());
    });
    std::printf("both kernels: 12 bytes an element, %.0f us%s\n", first_pass + second_pass,
                timing_caveat);
    std::printf("normalise alone: 8 bytes an element, %.0f us%s\n", second_pass, timing_caveat);

    const std::vector<Expected> expected =
        expected_output(kind_name, extents, as_doubles(x), as_doubles(scale), as_doubles(shift));
    // A mean that is stored as a float is no more exact than the values were.
    const double bound = standard_bounds.fp32 + 2.0 * FLT_EPSILON * mean;
    return report("normalisation", verify(y.download(), expected, bound), seed);
  });
}
