// Images stay on the device as bytes, and a kernel gathers each batch from them. Making a batch on
// the host and uploading it would take a good part of a step's time.
#pragma once

#include <cstdint>
#include <vector>

#include "cli/train/data_set.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"
#include "nn/tensor.hpp"

namespace warpbook::cli::training {

class Batches {
 public:
  /// Of the first `count` examples, in the file's order.
  Batches(const Examples& examples, int count);

  /// The order depends on these two alone, not on earlier shuffles.
  void shuffle(Seed seed, int epoch);

  // Of the `size` examples from `first` on, in the current order.

  /// size × 1 × rows × columns, from 0 to 1. Valid until the next call.
  const nn::Tensor& images(int first, int size);
  std::vector<float> labels(int first, int size) const;

 private:
  std::int64_t height_, width_;
  std::vector<std::uint8_t> labels_;
  std::vector<int> order_;
  DeviceBuffer<std::uint8_t> pixels_;
  DeviceBuffer<int> device_order_;
  nn::Tensor batch_;
};

}  // namespace warpbook::cli::training
