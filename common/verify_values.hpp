// For references that give plain numbers, and not the sizes of their terms.
#pragma once

#include <vector>

#include "common/verify.hpp"

namespace warpbook {

inline std::vector<Expected> as_expected(const std::vector<double>& values) {
  std::vector<Expected> expected;
  expected.reserve(values.size());
  for (const double value : values) expected.push_back({value});
  return expected;
}

inline std::vector<double> as_doubles(const std::vector<float>& values) {
  return {values.begin(), values.end()};
}

}  // namespace warpbook
