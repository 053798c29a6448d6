// Convolutions with one channel in each group. No sum runs over channels, so there is no matrix
// product to be had, and small filters are limited by memory alone.
#pragma once

#include "kernels/conv/algorithms.hpp"

namespace warpbook::depthwise {

std::string why_unsupported(const ConvProblem& problem);
std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device);

// The forward pass has three kinds of kernel. Each returns none for a problem that does not suit
// it.

/// 3×3, 5×5 and 7×7: a thread keeps its filters in registers, and slides down the image.
std::vector<ConvKernel> window_kernels(const ConvProblem& problem, const Device& device);
/// Large filters in fp16 and bf16, on tensor cores.
std::vector<ConvKernel> toeplitz_kernels(const ConvProblem& problem, const Device& device);
/// Any filter: a thread slides along each of its rows.
ConvKernel any_filter_kernel(const ConvProblem& problem, const Device& device);

// The gradients.

/// At stride 1, with one filter for each channel: the kernels above, on flipped weights.
std::vector<ConvKernel> flipped_kernels(const ConvProblem& problem, const Device& device);
/// dgrad of 3×3 and 5×5 at stride 2.
std::vector<ConvKernel> dgrad_window_kernels(const ConvProblem& problem, const Device& device);
/// Any dgrad: a thread slides along the taps that reach its pixels.
ConvKernel dgrad_any_filter_kernel(const ConvProblem& problem, const Device& device);
/// Any wgrad: a thread keeps the sums for a window of taps in registers.
std::vector<ConvKernel> wgrad_kernels(const ConvProblem& problem, const Device& device);

/// What one block of a kernel costs. The kernels' figures are fitted to times on an H200.
struct BlockCost {
  double busy_cycles;     // for which it keeps its multiprocessor from other blocks
  double waiting_cycles;  // that it would spend waiting if it ran alone
  int resident;           // how many blocks share a multiprocessor, and so wait together
};

/// In microseconds.
double predict_blocks(const ConvProblem& problem, std::int64_t blocks, const BlockCost& cost,
                      const Device& device);

/// The heights, up to `tallest`, that cut so many rows into strips as even as can be.
std::vector<int> even_strip_heights(int rows, int tallest);

}  // namespace warpbook::depthwise
