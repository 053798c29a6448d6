// The tensors of one call, the bytes that they add up to, and the samples that are verified.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "common/buffer.hpp"
#include "common/extents.hpp"
#include "common/trial/trial_tensor.hpp"

namespace warpbook::bench::primitives {

using Values = std::vector<double>;

/// A smaller tensor, which keeps a few places along some axes and all of the others. If the axes
/// are those along which an operation's results do not depend on each other, the reference can take
/// the sample for the whole problem.
struct Sample {
  std::vector<int> axes;    // none means the whole tensor
  std::int64_t places = 3;  // on each: the first, the last, and others evenly between

  Extents of(Extents extents) const;
  /// Of the sample's elements in the whole, in order.
  std::vector<std::int64_t> indices_in(const Extents& extents) const;
};

/// A handle, so that closures can share it. Its extents are in PyTorch's order whatever the layout,
/// which only a tensor with four axes has.
class Tensor {
 public:
  Tensor(const Extents& extents, DataType type, Layout layout);

  void* data() const { return values_->data(); }
  float* floats() const { return static_cast<float*>(data()); }
  std::int64_t bytes() const { return values_->size() * element_bytes(type_); }
  const Extents& extents() const { return extents_; }
  TrialTensor& values() const { return *values_; }

  Values at(const Sample& sample) const;

 private:
  Extents extents_;
  DataType type_;
  std::shared_ptr<TrialTensor> values_;
};

/// The least that a call can move.
struct Bytes {
  std::int64_t once = 0;   // each operand read, and each result written
  std::int64_t again = 0;  // what must be read a second time, since it cannot wait on chip

  std::int64_t total() const { return once + again; }
};

/// Makes the operands and results of one call, keeps them, and counts their bytes.
class Operands {
 public:
  Operands(DataType type, Layout layout, Seed seed) : type_(type), layout_(layout), seed_(seed) {}

  DataType type() const { return type_; }
  Layout layout() const { return layout_; }
  const Bytes& bytes() const { return bytes_; }

  /// Random, and not counted: for a forward pass that only prepares the backward one.
  Tensor uncounted(const Extents& extents);
  Tensor input(const Extents& extents) { return counted(uncounted(extents)); }
  /// Full of NaN.
  Tensor output(const Extents& extents) { return counted({extents, type_, layout_}); }

  // Parameters and statistics are fp32 in every type.
  /// Random and positive, so that they will do for variances.
  Tensor parameters(std::int64_t count);
  Tensor float_output(std::int64_t count) { return counted({{count}, DataType::fp32, layout_}); }

  /// For the places of maxima, which count. The workspace does not.
  void* indices(std::size_t bytes);
  void* workspace(std::size_t bytes);

  Tensor counted(const Tensor& tensor);
  void read_again(const Tensor& tensor) { bytes_.again += tensor.bytes(); }

 private:
  DataType type_;
  Layout layout_;
  Seed seed_;
  Bytes bytes_;
  std::vector<Tensor> tensors_;
  std::vector<DeviceBuffer<std::byte>> buffers_;
};

}  // namespace warpbook::bench::primitives
