// Moves pixels between dx and the results of its parts, which lie one after another in a workspace.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/conv/dgrad/parts.hpp"
#include "kernels/device.hpp"

namespace warpbook::dgrad {

/// Where each part's result starts, in elements, and last where they all end.
std::vector<std::int64_t> result_offsets(const std::vector<Part>& parts);

/// Lays a residual out like the results, so that each part can add its own before it rounds.
void deal_residual(const ConvProblem& problem, const std::vector<Part>& parts, const void* residual,
                   void* residuals, const Device& device, cudaStream_t stream);

/// Writes all of dx. A pixel that is in no result gets its bias, residual and activation here.
/// If `results` is null, only those pixels are written.
void interleave(const ConvProblem& problem, const std::vector<Part>& parts, const void* results,
                const ConvTensors& tensors, const Device& device, cudaStream_t stream);

double predict_interleave(const ConvProblem& problem, const std::vector<Part>& parts,
                          const Device& device);

}  // namespace warpbook::dgrad
