// What the tests of the framework share.
#pragma once

#include <string>
#include <vector>

#include "nn/nn.hpp"
#include "tests/primitives/support.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {

/// For results of about unit size, after a few layers in fp32. Winograd and FFT meet it too.
inline constexpr Tolerance fp32_layers{1e-4, 1e-4};

/// The main loop that is quickest to simulate.
inline nn::Options on_simt() {
  return {.convolution = {.main_loop = MainLoop::simt}};
}

inline nn::Tensor random_tensor(const nn::Shape& shape, Seed seed) {
  return {shape, random_vector(shape.size(), seed)};
}

inline Values values_of(const nn::Tensor& tensor) {
  return {tensor.values().begin(), tensor.values().end()};
}

inline nn::Tensor stored_tensor(const nn::Shape& shape, const Values& values) {
  return {shape, std::vector<float>(values.begin(), values.end())};
}

/// What data/make_framework.py printed.
inline std::vector<StoredCase> pytorch_results(const std::string& file) {
  return stored_cases(std::filesystem::absolute(checkout_root() / "tests/nn/data" / file));
}

}  // namespace warpbook::test
