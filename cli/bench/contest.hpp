// One layer's contest: each side picks its finalists, and then they are timed in turn. With several
// algorithms, each first has a heat against the peer's of its kind, and the best go on to the
// final.
#pragma once

#include <optional>
#include <vector>

#include "cli/bench/arena.hpp"
#include "cli/bench/peer.hpp"
#include "cli/bench/report.hpp"
#include "kernels/conv/conv.hpp"

namespace warpbook::bench {

struct Rules {
  DataType type = DataType::fp32;
  std::vector<Layout> layouts;           // each side takes its best of these
  std::vector<ConvOptions> entries;      // each that supports the layer gets a row
  std::optional<ConvOptions> automatic;  // to report what these would take, without a row
  bool find = false;                     // measure our plans, and do not just trust the cost model
  bool list_kernels = false;
  Pass pass = Pass::forward;

  ConvProblem problem(const Layer& layer, Layout layout) const {
    return {layer.shape, type, layout, pass};
  }
};

/// Throws Unsupported, with the reason, unless some entry can do the layer in some layout.
void require_supported(const Layer& layer, const Rules& rules);

/// The layer must be supported. Remarks on the peer's candidates go to standard error.
LayerReport hold_contest(const Layer& layer, const Rules& rules, const std::optional<Peer>& peer,
                         Arena& arena);

}  // namespace warpbook::bench
