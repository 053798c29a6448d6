// A convolution to be computed, and the memory that it is computed on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "common/activation.hpp"
#include "common/conv_shape.hpp"
#include "common/data_type.hpp"
#include "common/extents.hpp"

namespace warpbook {

/// A layer y = x ⋆ w has three tensors, and each pass computes one from the other two.
enum class Pass {
  forward,  // y
  dgrad,    // dx, the gradient of the data. This is also the transposed convolution.
  wgrad,    // dw, the gradient of the weights
};
inline constexpr std::array all_passes{Pass::forward, Pass::dgrad, Pass::wgrad};

constexpr std::string_view name_of(Pass pass) {
  return std::array{"forward", "dgrad", "wgrad"}[static_cast<int>(pass)];
}

inline ImageShape x_shape(const ConvShape& shape) {
  return {shape.batch, shape.channels, shape.height, shape.width};
}
inline ImageShape w_shape(const ConvShape& shape) {
  return {shape.filters, shape.channels_per_group(), shape.filter_height, shape.filter_width};
}
inline ImageShape y_shape(const ConvShape& shape) {
  return {shape.batch, shape.filters, shape.out_height(), shape.out_width()};
}

struct ConvProblem {
  ConvShape shape;  // always that of the forward pass
  DataType type = DataType::fp32;
  Layout layout = Layout::nchw;
  Pass pass = Pass::forward;

  bool operator==(const ConvProblem&) const = default;

  // The shapes of the tensors that play the three parts in ConvTensors.
  ImageShape input() const { return pass == Pass::dgrad ? y_shape(shape) : x_shape(shape); }
  ImageShape weights() const { return pass == Pass::wgrad ? y_shape(shape) : w_shape(shape); }
  ImageShape result() const {
    if (pass == Pass::forward) return y_shape(shape);
    return pass == Pass::dgrad ? x_shape(shape) : w_shape(shape);
  }

  /// The most products that one element of the result sums.
  std::int64_t terms_per_result() const {
    if (pass == Pass::forward) return shape.depth();
    if (pass == Pass::dgrad) return std::int64_t{shape.filters_per_group()} * shape.taps();
    return shape.out_pixels();
  }

  /// `const auto& [shape, type, layout] = problem` names the three that every pass shares.
  template <std::size_t Index>
  auto& get() {
    return std::get<Index>(std::tie(shape, type, layout));
  }
  template <std::size_t Index>
  const auto& get() const {
    return std::get<Index>(std::tie(shape, type, layout));
  }
};

/// Dense device arrays of the problem's type, in its layout. Any element-aligned address will do.
///
///   output = activation(input ⋆ weights + bias + residual)
///
/// The gradients are convolutions too, in which other tensors play these parts:
///
///   pass      input   weights   output   bias, residual and activation
///   forward     x        w        y      as above
///   dgrad       dy       w        dx     as above, with a bias for each channel
///   wgrad       x        dy       dw     none
struct ConvTensors {
  const void* input = nullptr;
  const void* weights = nullptr;
  const void* bias = nullptr;  // one for each filter, or null
  void* output = nullptr;
  const void* residual = nullptr;  // shaped like the output and apart from it, or null
  Activation activation = Activation::none;

  static ConvTensors for_dgrad(const void* grad_output, const void* weights, void* grad_input) {
    return {.input = grad_output, .weights = weights, .output = grad_input};
  }
  static ConvTensors for_wgrad(const void* input, const void* grad_output, void* grad_weights) {
    return {.input = input, .weights = grad_output, .output = grad_weights};
  }
};

}  // namespace warpbook

template <>
struct std::tuple_size<warpbook::ConvProblem> : std::integral_constant<std::size_t, 3> {};
template <std::size_t Index>
struct std::tuple_element<Index, warpbook::ConvProblem>
    : std::tuple_element<Index,
                         std::tuple<warpbook::ConvShape, warpbook::DataType, warpbook::Layout>> {};
