// Times and verifies rows, by the method of docs/bench.md.
#pragma once

#include "cli/bench/primitives/report.hpp"
#include "cli/bench/primitives/rows.hpp"

namespace warpbook::bench::primitives {

/// A wrong result gets a fault, and no time.
RowReport measure(const Row& row, DataType type);

}  // namespace warpbook::bench::primitives
