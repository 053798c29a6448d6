// conv --grad-bias: the sum of dy over the batch and the pixels, for each filter.
#pragma once

#include "common/conv_problem.hpp"
#include "common/io/array.hpp"
#include "common/verify.hpp"

namespace warpbook::cli {

struct BiasGradient {
  Array values;
  Verdict verdict;
};

/// `on_device` is `grad_output` in the problem's type and layout.
BiasGradient verified_bias_gradient(const ConvProblem& problem, const Array& grad_output,
                                    const void* on_device);

}  // namespace warpbook::cli
