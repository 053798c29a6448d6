#include "tests/primitives/support.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

#include "common/stream.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {

Values random_values(std::int64_t count, DataType type, Seed seed, double spread) {
  Values values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    values[i] = rounded_to(type, spread * random_normal(seed, i));
  }
  return values;
}

TrialTensor blank_tensor(std::int64_t count, DataType type, int misalignment) {
  return blank_images({.width = count}, type, Layout::nchw, misalignment);
}

TrialTensor blank_images(const ImageShape& shape, DataType type, Layout layout, int misalignment) {
  return {{shape.batch, shape.channels, shape.height * shape.width, layout}, type, misalignment};
}

TrialTensor tensor_of(const Values& values, DataType type, int misalignment) {
  return images_of(values, {.width = std::ssize(values)}, type, Layout::nchw, misalignment);
}

TrialTensor images_of(const Values& values, const ImageShape& shape, DataType type, Layout layout,
                      int misalignment) {
  TrialTensor tensor = blank_images(shape, type, layout, misalignment);
  tensor.upload({values.begin(), values.end()});
  return tensor;
}

Values values_of(const TrialTensor& tensor) {
  const std::vector<float> values = tensor.download();
  return {values.begin(), values.end()};
}

Tolerance rounding_of(DataType type) {
  constexpr double fp32_error = 1e-6;  // of a dozen operations
  const double half_a_place = bound_for({0, 0, 0x1p-11, 0x1p-8}, type);
  return {half_a_place + fp32_error, fp32_error};
}

void check_close(const Values& actual, const Values& expected, Tolerance tolerance) {
  REQUIRE(actual.size() == expected.size());
  const auto is_close = [&](double got, double wanted) {
    if (!std::isfinite(wanted)) return std::isnan(wanted) ? std::isnan(got) : got == wanted;
    return std::abs(got - wanted) <= tolerance.relative * std::abs(wanted) + tolerance.absolute;
  };
  const auto [got, wanted] = std::ranges::mismatch(actual, expected, is_close);
  std::ostringstream message;
  message.precision(10);
  if (got != actual.end()) {
    message << "element " << got - actual.begin() << " is " << *got << " and should be " << *wanted;
  }
  INFO(message.str());
  const bool all_are_close = got == actual.end();
  CHECK(all_are_close);
}

void check_close(const TrialTensor& actual, const Values& expected, Tolerance tolerance) {
  check_close(values_of(actual), expected, tolerance);
  CHECK_FALSE(actual.damaged_margin().has_value());
}

void run_twice(const std::vector<TrialTensor*>& outputs,
               const std::function<void(cudaStream_t)>& enqueue) {
  const auto stream = make_stream();
  const auto bits_after = [&](const std::function<void()>& run) {
    for (TrialTensor* output : outputs) output->fill_with_nan();
    run();
    CUDA_CHECK(cudaStreamSynchronize(stream.get()));
    std::vector<std::uint32_t> bits;
    for (const TrialTensor* output : outputs) {
      for (const float value : output->download()) bits.push_back(std::bit_cast<unsigned>(value));
    }
    return bits;
  };
  const auto direct = bits_after([&] { enqueue(stream.get()); });
  const auto graph = capture_graph(stream.get(), [&] { enqueue(stream.get()); });
  const auto replayed = bits_after([&] { CUDA_CHECK(cudaGraphLaunch(graph.get(), stream.get())); });
  const bool gives_the_same_bits = direct == replayed;
  CHECK(gives_the_same_bits);
}

Values numerical_gradient(const std::function<Values(const Values&)>& function, const Values& x,
                          const Values& dy, double step) {
  Values gradient(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    Values moved = x;
    moved[i] = x[i] + step;
    const Values above = function(moved);
    moved[i] = x[i] - step;
    const Values below = function(moved);
    for (std::size_t j = 0; j < dy.size(); ++j) {
      gradient[i] += (above.at(j) - below.at(j)) / (2 * step) * dy[j];
    }
  }
  return gradient;
}

Extents StoredCase::extents(const std::string& field) const {
  const Values& values = fields.at(field);
  return {values.begin(), values.end()};
}

ImageShape StoredCase::image_shape(const std::string& field) const {
  const Extents sizes = extents(field);
  return {sizes.at(0), sizes.at(1), sizes.at(2), sizes.at(3)};
}

std::vector<StoredCase> stored_cases(const std::string& file) {
  std::istringstream text(read_file(checkout_root() / "tests/primitives/data" / file));
  std::vector<StoredCase> cases;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("case ")) cases.push_back({line.substr(line.find(' ') + 1), {}});
    if (!line.starts_with(' ')) continue;
    std::istringstream words(line);
    std::string word;
    words >> word;
    Values& values = cases.back().fields[word];
    while (words >> word) values.push_back(std::stod(word));
  }
  REQUIRE_FALSE(cases.empty());
  return cases;
}

}  // namespace warpbook::test
