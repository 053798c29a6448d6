// The functions that the element-wise primitives apply, as PyTorch defines them.
#pragma once

#include <array>
#include <string_view>

namespace warpbook {

/// Those of a layer of its own. `Activation` names the few that a convolution can apply itself.
enum class Nonlinearity {
  relu,        // max(x, 0)
  relu6,       // min(max(x, 0), 6)
  leaky_relu,  // x if x > 0, else slope · x
  sigmoid,     // 1 / (1 + e⁻ˣ)
  tanh,        // (eˣ − e⁻ˣ) / (eˣ + e⁻ˣ)
  gelu,        // x · Φ(x), with the error function and not the tanh that approximates it
  silu,        // x · sigmoid(x)
};
inline constexpr std::array all_nonlinearities{
    Nonlinearity::relu, Nonlinearity::relu6, Nonlinearity::leaky_relu, Nonlinearity::sigmoid,
    Nonlinearity::tanh, Nonlinearity::gelu,  Nonlinearity::silu};

constexpr std::string_view name_of(Nonlinearity function) {
  return std::array{
      "relu", "relu6", "leaky_relu", "sigmoid", "tanh", "gelu", "silu"}[static_cast<int>(function)];
}

/// Whether the derivative is worked out from the function's output y, and not from its input x.
constexpr bool differentiates_from_output(Nonlinearity function) {
  return function == Nonlinearity::sigmoid || function == Nonlinearity::tanh;
}

/// `maximum` and `minimum` give NaN if either operand is NaN.
enum class Arithmetic { add, subtract, multiply, divide, maximum, minimum };
inline constexpr std::array all_arithmetic{Arithmetic::add,      Arithmetic::subtract,
                                           Arithmetic::multiply, Arithmetic::divide,
                                           Arithmetic::maximum,  Arithmetic::minimum};

constexpr std::string_view name_of(Arithmetic operation) {
  return std::array{
      "add", "subtract", "multiply", "divide", "maximum", "minimum"}[static_cast<int>(operation)];
}

}  // namespace warpbook
