// Timing calls that do the same, each on its own set of tensors.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <vector>

namespace warpbook::bench {

using Call = std::function<void(cudaStream_t)>;

/// The median time of one call, in microseconds, in a graph of them all. Only the graph makes the
/// first call, so what that leaves to be verified is what was timed.
double time_in_graph(const std::vector<Call>& calls, cudaStream_t stream);

/// The same without a graph, for a library that cannot be captured or is faster when it is not.
double time_eagerly(const std::vector<Call>& calls, cudaStream_t stream);

}  // namespace warpbook::bench
