#include "cli/bench/primitives/rows.hpp"

#include <algorithm>
#include <array>

namespace warpbook::bench::primitives {

Table::Table(DataType type, Scale scale) : type_(type), scale_(scale) {
  for (const auto add_family : {add_pooling, add_normalisation, add_softmax, add_activations,
                                add_reductions, add_arithmetic, add_rearranging}) {
    add_family(*this);
  }
}

Extents Table::sized(Extents extents) const {
  if (scale_ == Scale::full) {
    extents[0] /= element_bytes(type_) / 2;
    return extents;
  }
  constexpr std::array<std::int64_t, 4> tiny{4, 8, 7, 6};  // the first two are more than a sample
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    extents[axis] = std::min(extents[axis], tiny[axis]);
  }
  return extents;
}

void Table::add(const std::string& name, const Extents& extents, const std::string& details,
                const SetUp& set_up) {
  const std::string shape = describe(extents) + (details.empty() ? "" : " ") + details;
  rows_.push_back({name, std::nullopt, shape, set_up});
}

void Table::add_in_each_layout(const std::string& name, const Extents& extents,
                               const std::string& details, const SetUp& set_up) {
  if (extents.size() != 4) return add(name, extents, details, set_up);
  for (const Layout layout : all_layouts) {
    add(name, extents, details, set_up);
    rows_.back().layout = layout;
  }
}

ImageShape as_images(Extents extents) {
  extents.resize(4, 1);
  return {extents[0], extents[1], extents[2], extents[3]};
}

Extents as_stored(const Extents& extents, Layout layout) {
  return extents.size() == 4 ? as_images(extents).as_stored(layout) : extents;
}

}  // namespace warpbook::bench::primitives
