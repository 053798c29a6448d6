// Element-wise primitives and pooling on more elements than an int can count. Only the last image
// of each result is checked.
#include <numeric>

#include "common/backend.hpp"
#include "common/reference/pointwise.hpp"
#include "common/reference/pooling.hpp"
#include "kernels/primitives/activations.hpp"
#include "kernels/primitives/pooling.hpp"
#include "kernels/primitives/rearrange.hpp"
#include "tests/primitives/support.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/skip.hpp"

using namespace warpbook;
using namespace warpbook::test;

namespace {

constexpr DataType type = DataType::fp16;
constexpr ImageShape image{1, 16, 31, 33};
constexpr ImageShape shape{135001, image.channels, image.height, image.width};

TrialTensor huge_images(Layout layout) {
  constexpr std::size_t needed_gib = 15;  // for three of these, or two and the winners
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (!on_gpu || total_bytes < needed_gib << 30) skip_program("a GPU with 15 GiB");
  return blank_images(shape, type, layout);
}

Values last_image(const TrialTensor& tensor, std::int64_t count = image.size()) {
  std::vector<std::int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), tensor.size() - count);
  const std::vector<float> values = tensor.gather(indices);
  return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE("huge PReLU, change of layout and split", "[full][huge][elementwise]") {
  for (const Layout layout : all_layouts) {
    INFO(name_of(layout));
    const Layout other = layout == Layout::nchw ? Layout::nhwc : Layout::nchw;
    TrialTensor x = huge_images(layout);
    x.fill({1});
    Values expected = last_image(x);
    const TrialTensor y = huge_images(other);
    change_layout(shape, type, layout, x.data(), other, y.data());
    check_close(last_image(y), expected);

    const Values slopes = random_values(shape.channels, DataType::fp32, 2);
    const TrialTensor factors = tensor_of(slopes, DataType::fp32);
    prelu_forward({shape, type, layout}, x.data(), floats_of(factors), x.data());
    for (std::int64_t i = 0; i < image.size(); ++i) {
      const double slope = slopes[i / (image.height * image.width)];
      expected[i] = reference::nonlinearity(Nonlinearity::leaky_relu, expected[i], slope);
    }
    check_close(last_image(x), expected, rounding_of(type));

    const ImageShape half{shape.batch, shape.channels / 2, shape.height, shape.width};
    const TrialTensor front = blank_images(half, type, layout);
    const TrialTensor back = blank_images(half, type, layout);
    const ConcatProblem halves{
        {half.as_stored(layout), half.as_stored(layout)}, layout == Layout::nchw ? 1 : 3, type};
    split(halves, x.data(), {front.data(), back.data()});
    check_close(reference::concatenate(
                    {last_image(front, image.size() / 2), last_image(back, image.size() / 2)}, 1),
                last_image(x));
  }
}

TEST_CASE("huge pooling, with a small window and another", "[full][huge][pooling]") {
  for (const Layout layout : all_layouts) {
    TrialTensor x = huge_images(layout);
    const TrialTensor y = huge_images(layout);
    const DeviceBuffer<std::uint8_t> winners(shape.size());
    for (const int width : {3, 1}) {
      INFO(name_of(layout) << ", 3x" << width);
      PoolProblem problem{.input = shape,
                          .window = {3, width},
                          .stride = {1, 1},
                          .padding = {1, width / 2},
                          .type = type,
                          .layout = layout};
      x.fill({1});
      const Values input = last_image(x);
      pool_forward(problem, x.data(), y.data(), winners.data());
      pool_backward(problem, y.data(), winners.data(), x.data());

      problem.input = image;
      const auto windows = reference::pool_windows(problem, input);
      const Values output = reference::pool_forward(windows, input);
      check_close(last_image(y), output);
      check_close(last_image(x), reference::pool_backward(windows, output, image.size()),
                  rounding_of(type));
    }
    const TrialTensor gradients = tensor_of(Values(shape.batch * shape.channels, 1), type);
    const DeviceBuffer<std::int64_t> corners(std::vector<std::int64_t>(gradients.size(), 0));
    global_max_pool_backward(shape, type, layout, gradients.data(), corners.data(), x.data());
    Values expected(image.size());
    for (std::int64_t i = 0; i < image.size(); i += image.height * image.width) expected[i] = 1;
    check_close(last_image(x), expected);
  }
}
