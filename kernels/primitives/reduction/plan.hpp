// A reduction over any set of axes, in at most two steps. The first reads the tensor, and reduces
// only the longest of those axes. The second merges the few summaries that this leaves:
//
//   [N][C][HW]  ──summarise──▶  [parts][N][C]  ──merge──▶  [C]
//
// There is more than one part if the lines are too few to fill the GPU, so that blocks share them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/primitives/reduction/tiling.hpp"

namespace warpbook::reduction {

struct Axis {
  std::int64_t extent;
  bool is_reduced;
};

/// Some of a tensor's axes, innermost first.
struct StridedAxes {
  static constexpr int most = 8;
  int rank = 0;
  std::int64_t count = 1;  // the product of the extents
  std::int64_t extents[most] = {}, strides[most] = {};

  void add(std::int64_t extent, std::int64_t stride);
};

/// There is a result for each index of the kept axes, from a summary for each of the merged ones.
struct Merging {
  StridedAxes kept, merged;

  /// Of summaries that form a matrix, with a column for each result.
  static Merging of_columns(std::int64_t rows, std::int64_t columns);
  TeamShape teams() const;
};

struct Plan {
  /// The axes are outermost first. The tensor may be empty.
  Plan(const std::vector<Axis>& axes, DataType type, int inputs);

  DataType type;
  Device device = Device::current();
  Tiling tiling;
  int parts = 0;  // none, if the tensor is empty
  Merging merging;

  /// Each line gives a result, so the first step can do it all.
  bool is_one_step() const { return merging.merged.count == 1; }
  /// What the first step leaves for the second.
  std::size_t summaries_bytes() const { return parts * tiling.lines * summary_bytes; }
  std::size_t workspace_bytes() const { return is_one_step() ? 0 : summaries_bytes(); }
};

/// For an operation that rewrites each line once it knows the line's summary, such as softmax.
struct RewritePlan {
  RewritePlan(const AxisView& view, DataType type, int inputs);

  Plan summarising;  // only for lines that cannot stay on chip, and so are read twice
  std::optional<Tiling> on_chip;

  std::size_t workspace_bytes() const;
};

/// The axes of a batch of images, for a reduction with a result for each channel.
std::vector<Axis> all_but_channels(const ImageShape& shape, Layout layout);

/// The view in which each line is one channel of one image.
AxisView planes_of(const ImageShape& shape, Layout layout);

/// Throws BadInput unless the workspace can hold so many bytes of summaries.
void check_workspace(const void* workspace, std::size_t bytes);

}  // namespace warpbook::reduction
