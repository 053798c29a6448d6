#include "cli/bench/primitives/operands.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/verify_values.hpp"

namespace warpbook::bench::primitives {
namespace {

TensorOrder order_of(const Extents& extents, Layout layout) {
  if (extents.size() != 4) return {1, 1, element_count(extents), Layout::nchw};
  return {extents[0], extents[1], extents[2] * extents[3], layout};
}

}  // namespace

Extents Sample::of(Extents extents) const {
  for (const int axis : axes) extents[axis] = std::min(extents[axis], places);
  return extents;
}

std::vector<std::int64_t> Sample::indices_in(const Extents& extents) const {
  const Extents kept = of(extents);
  std::vector<std::int64_t> indices{0};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    std::vector<std::int64_t> along(kept[axis]);
    for (std::int64_t i = 1; i < kept[axis]; ++i) {
      along[i] = i * (extents[axis] - 1) / (kept[axis] - 1);
    }
    std::vector<std::int64_t> longer;
    longer.reserve(indices.size() * along.size());
    for (const std::int64_t outer : indices) {
      for (const std::int64_t place : along) longer.push_back(outer * extents[axis] + place);
    }
    indices = std::move(longer);
  }
  return indices;
}

Tensor::Tensor(const Extents& extents, DataType type, Layout layout)
    : extents_(extents),
      type_(type),
      values_(std::make_shared<TrialTensor>(order_of(extents, layout), type)) {}

Values Tensor::at(const Sample& sample) const {
  return as_doubles(values_->gather(sample.indices_in(extents_)));
}

Tensor Operands::uncounted(const Extents& extents) {
  const Tensor& tensor = tensors_.emplace_back(extents, type_, layout_);
  tensor.values().fill({.seed = seed_++});
  return tensor;
}

Tensor Operands::parameters(std::int64_t count) {
  std::vector<float> values = random_vector(count, seed_++);
  for (float& value : values) value = std::abs(value) + 0.5F;
  const Tensor tensor({count}, DataType::fp32, layout_);
  tensor.values().upload(values);
  return counted(tensor);
}

void* Operands::indices(std::size_t bytes) {
  bytes_.once += static_cast<std::int64_t>(bytes);
  return workspace(bytes);
}

void* Operands::workspace(std::size_t bytes) {
  return buffers_.emplace_back(bytes).data();
}

Tensor Operands::counted(const Tensor& tensor) {
  bytes_.once += tensor.bytes();
  return tensors_.emplace_back(tensor);
}

}  // namespace warpbook::bench::primitives
