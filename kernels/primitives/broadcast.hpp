// Arithmetic between tensors of different shapes, and conversion between types.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "common/data_type.hpp"
#include "common/extents.hpp"
#include "common/pointwise.hpp"

namespace warpbook {

/// NumPy's rule: shapes are lined up at their last axes, and an axis that is missing or has size 1
/// is repeated to match the other's. Throws BadInput if they do not fit.
Extents broadcast_extents(const Extents& a, const Extents& b);

struct BroadcastProblem {
  Arithmetic operation = Arithmetic::add;
  Extents a, b;
  DataType type = DataType::fp32;
};

/// `result` has the broadcast_extents, and may be the very array of an operand that has them too.
void broadcast(const BroadcastProblem& problem, const void* a, const void* b, void* result,
               cudaStream_t stream = nullptr);

/// Rounds to the nearest, ties to even. It may work in place between types of one size.
void convert(std::int64_t count, DataType from_type, const void* from, DataType to_type, void* to,
             cudaStream_t stream = nullptr);

}  // namespace warpbook
