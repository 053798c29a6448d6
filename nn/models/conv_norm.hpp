// The pair of layers that all these networks are made of.
#pragma once

#include <string>

#include "nn/layers.hpp"

namespace warpbook::nn {

struct Filters {
  int count;
  int size;
  int stride = 1;
  int groups = 1;
};

/// A square convolution, padded so that only its stride shrinks the image, and a batch norm. The
/// norm would cancel a bias, so there is none.
inline Value conv_norm(const Scope& scope, const std::string& conv_name,
                       const std::string& norm_name, const Filters& filters, const Value& x) {
  const auto [count, size, stride, groups] = filters;
  const Conv2d conv({.filters = count,
                     .size = {size, size},
                     .stride = {stride, stride},
                     .padding = {size / 2, size / 2},
                     .groups = groups,
                     .has_bias = false});
  return scope.apply(norm_name, BatchNorm(), scope.apply(conv_name, conv, x));
}

}  // namespace warpbook::nn
