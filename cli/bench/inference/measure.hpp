// One network's time, and the check of what the timed passes gave.
#pragma once

#include "cli/bench/inference/report.hpp"
#include "nn/models/catalog.hpp"

namespace warpbook::bench::inference {

/// Fills in our side of `row`.
void measure(const nn::Architecture& architecture, const nn::Shape& input, DataType type,
             RowReport& row);

}  // namespace warpbook::bench::inference
