// Times and verifies rows, and a copy to compare them with, all by the method of docs/bench.md.
#pragma once

#include "cli/bench/primitives/report.hpp"
#include "cli/bench/primitives/rows.hpp"

namespace warpbook::bench::primitives {

/// A wrong result gets a fault, and no time.
RowReport measure(const Row& row, DataType type);

/// Bytes read and written in a microsecond, by a device-to-device copy of 100 MB.
double measure_copy();

}  // namespace warpbook::bench::primitives
