// Choosing some of a table's layers by their names: --only and --skip.
#pragma once

#include <string>
#include <vector>

#include "common/io/layer_table.hpp"

namespace warpbook::bench {

/// A pattern is a layer's name, or has a shell's wildcards, as in "layer1.*".
struct Selection {
  std::vector<std::string> only;  // none means every layer
  std::vector<std::string> skip;

  bool is_everything() const { return only.empty() && skip.empty(); }
  /// Throws BadInput if a pattern fits no layer, since a misspelt one would give the wrong total.
  std::vector<Layer> of(std::vector<Layer> table) const;
};

/// For example "only layer1.*, without layer1.0.conv1".
std::string describe(const Selection& selection);

}  // namespace warpbook::bench
