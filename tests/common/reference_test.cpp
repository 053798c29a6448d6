// Everything else is checked against the references, so they are checked against other people's.
#include <cmath>
#include <iterator>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "common/random.hpp"
#include "common/reference/conv.hpp"
#include "common/reference/conv_gradients.hpp"
#include "common/reference/gemm.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

using namespace warpbook;

namespace {

std::vector<double> read_numbers(std::istream& file) {
  std::string line;
  std::getline(file, line);
  std::istringstream numbers(line);
  return {std::istream_iterator<double>(numbers), {}};
}

std::vector<double> values_of(const std::vector<Expected>& reference) {
  std::vector<double> values(reference.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = reference[i].value;
  return values;
}

/// A file that PyTorch's results are stored in, from below its heading.
std::istringstream open_stored(const std::string& name) {
  const std::string text = test::read_file(test::checkout_root() / "tests/common/data" / name);
  return std::istringstream(text.substr(text.find('\n')));
}

ConvShape read_shape(std::istream& file) {
  ConvShape shape;
  file >> shape.batch >> shape.channels >> shape.height >> shape.width >> shape.filters >>
      shape.filter_height >> shape.filter_width >> shape.stride.h >> shape.stride.w >>
      shape.padding.h >> shape.padding.w >> shape.dilation.h >> shape.dilation.w >> shape.groups;
  file.ignore();
  return shape;
}

}  // namespace

TEST_CASE("the reference convolution equals PyTorch's conv2d") {
  std::istringstream file = open_stored("pytorch_conv2d.txt");
  int cases = 0;
  for (std::string name; file >> name; ++cases) {
    INFO(name);
    const ConvShape shape = read_shape(file);
    const std::vector<double> input = read_numbers(file);
    const std::vector<double> weights = read_numbers(file);
    const std::vector<double> bias = read_numbers(file);
    REQUIRE(std::ssize(input) == shape.input_size());
    REQUIRE(std::ssize(weights) == shape.weight_size());
    CHECK(values_of(reference::conv(shape, input, weights, bias)) == read_numbers(file));
  }
  CHECK(cases == 9);
}

TEST_CASE("the reference gradients equal those of PyTorch's autograd") {
  std::istringstream file = open_stored("pytorch_conv2d_gradients.txt");
  int cases = 0;
  for (std::string name; file >> name; ++cases) {
    INFO(name);
    const ConvShape shape = read_shape(file);
    const std::vector<double> x = read_numbers(file);
    const std::vector<double> w = read_numbers(file);
    const std::vector<double> dy = read_numbers(file);
    REQUIRE(std::ssize(x) == shape.input_size());
    REQUIRE(std::ssize(w) == shape.weight_size());
    REQUIRE(std::ssize(dy) == shape.output_size());
    CHECK(values_of(reference::dgrad(shape, dy, w)) == read_numbers(file));
    CHECK(values_of(reference::wgrad(shape, x, dy)) == read_numbers(file));
  }
  CHECK(cases == 13);
}

TEST_CASE("the reference gradients agree with finite differences") {
  const ConvShape shape = GENERATE(ConvShape{2, 2, 4, 3, 3, 2, 2},  //
                                   ConvShape{1, 2, 6, 5, 2, 1, 2, {2, 3}},
                                   ConvShape{2, 4, 5, 4, 2, 3, 2, {2, 1}, {2, 1}, {1, 3}, 2});
  INFO(describe(shape));
  std::vector<double> x = random_vector<double>(shape.input_size(), 1);
  std::vector<double> w = random_vector<double>(shape.weight_size(), 2);

  // The loss is Σ sin y, so dy is cos y.
  const auto loss = [&] {
    double sum = 0;
    for (const Expected& y : reference::conv(shape, x, w)) sum += std::sin(y.value);
    return sum;
  };
  std::vector<double> dy = values_of(reference::conv(shape, x, w));
  for (double& value : dy) value = std::cos(value);

  const auto check_slopes = [&](std::vector<double>& tensor, const std::vector<Expected>& slopes) {
    constexpr double step = 1e-5;
    REQUIRE(slopes.size() == tensor.size());
    for (std::size_t i = 0; i < tensor.size(); ++i) {
      const double middle = std::exchange(tensor[i], tensor[i] + step);
      const double above = loss();
      tensor[i] = middle - step;
      const double below = loss();
      tensor[i] = middle;
      CHECK(std::abs((above - below) / (2 * step) - slopes[i].value) < 1e-7);
    }
  };
  check_slopes(x, reference::dgrad(shape, dy, w));
  check_slopes(w, reference::wgrad(shape, x, dy));
}

TEST_CASE("the reference product multiplies each A by the transpose of its B") {
  const std::vector a{1, 2, /**/ 3, 4, /* second matrix */ 1, 0, /**/ 0, -1};
  const std::vector b{5, 6, /**/ 7, 8, /**/ 9, 10, /* second matrix */ 1, 2, /**/ 3, 4, /**/ 5, 6};
  const std::vector<Expected> c = reference::gemm(a, b, 2, 3, 2, 2);
  CHECK(values_of(c) == std::vector<double>{17, 23, 29, 39, 53, 67, 1, 3, 5, -2, -4, -6});
  CHECK(c[0].squared_terms == 5 * 5 + 12 * 12);
}
