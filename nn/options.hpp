// How a network runs.
#pragma once

#include "common/data_type.hpp"
#include "common/random.hpp"
#include "kernels/conv/conv.hpp"

namespace warpbook::nn {

struct Options {
  DataType type = DataType::fp32;  // fp16 and bf16 are for inference
  int device = 0;
  Seed seed = 0;  // of the first weights and of dropout
  /// Captures a pass as a CUDA graph the second time that it runs, and replays it from then on.
  bool replay = true;
  ConvOptions convolution{};
};

}  // namespace warpbook::nn
