// A picture of a graph: a row for each layer, in the order of the forward pass.
#pragma once

#include <string>

#include "nn/graph.hpp"

namespace warpbook::nn {

/// An SVG document of all that `last` depends on. Parameters are listed beside their layers.
std::string draw(const Graph& graph, int last);

}  // namespace warpbook::nn
