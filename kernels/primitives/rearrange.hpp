// Copies that put elements in another order, bit for bit. Source and target must not overlap.
#pragma once

#include <cuda_runtime.h>

#include <vector>

#include "common/data_type.hpp"
#include "common/extents.hpp"

namespace warpbook {

/// NCHW to NHWC, or back. Between equal layouts it is a plain copy.
void change_layout(const ImageShape& shape, DataType type, Layout from_layout, const void* from,
                   Layout to_layout, void* to, cudaStream_t stream = nullptr);

struct ConcatProblem {
  std::vector<Extents> parts;  // as stored; they differ only along the axis
  int axis = 0;                // -1 is the last
  DataType type = DataType::fp32;
};

/// The shape of the whole. Throws BadInput if the parts do not fit together.
Extents concatenated_extents(const ConcatProblem& problem);

void concatenate(const ConcatProblem& problem, const std::vector<const void*>& parts, void* whole,
                 cudaStream_t stream = nullptr);

/// The inverse of concatenate, and so its backward pass too.
void split(const ConcatProblem& problem, const void* whole, const std::vector<void*>& parts,
           cudaStream_t stream = nullptr);

}  // namespace warpbook
