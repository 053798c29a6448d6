#include "kernels/primitives/reduction/plan.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "common/arithmetic.hpp"
#include "common/errors.hpp"

namespace warpbook::reduction {
namespace {

/// Enough to keep memory busy. More would only leave more summaries to merge.
constexpr int blocks_per_multiprocessor = 6;
constexpr int threads_per_multiprocessor = 2 * most_threads;  // what the registers allow

/// Drops axes of extent 1 and joins neighbours of one kind. At least one reduced axis is left.
std::vector<Axis> simplified(const std::vector<Axis>& axes) {
  std::vector<Axis> joined;
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (!joined.empty() && joined.back().is_reduced == axis.is_reduced) {
      joined.back().extent *= axis.extent;
    } else {
      joined.push_back(axis);
    }
  }
  if (std::ranges::none_of(joined, &Axis::is_reduced)) joined.push_back({1, true});
  return joined;
}

Extents extents_of(const std::vector<Axis>& axes) {
  Extents extents;
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

}  // namespace

void StridedAxes::add(std::int64_t extent, std::int64_t stride) {
  if (extent == 1) return;
  if (rank == most) {
    throw BadInput("reduced and kept axes alternate more than " + std::to_string(most) + " times");
  }
  extents[rank] = extent;
  strides[rank++] = stride;
  count *= extent;
}

Merging Merging::of_columns(std::int64_t rows, std::int64_t columns) {
  Merging merging;
  merging.kept.add(columns, 1);
  merging.merged.add(rows, columns);
  return merging;
}

TeamShape Merging::teams() const {
  constexpr int thread_bits = 8;
  constexpr int summaries_per_thread = 4;
  constexpr int enough_threads = 1 << 17;  // to fill any GPU
  const std::uint64_t members = std::max<std::int64_t>(
      std::min(merged.count / summaries_per_thread, enough_threads / kept.count), 1);
  const int member_bits = std::min<int>(std::bit_width(members - 1), thread_bits);
  const bool results_are_neighbours = kept.strides[0] == 1;
  return {thread_bits - member_bits, member_bits, results_are_neighbours};
}

Plan::Plan(const std::vector<Axis>& given_axes, DataType type, int inputs) : type(type) {
  const bool is_empty = element_count(extents_of(given_axes)) == 0;
  const std::vector<Axis> axes = simplified(given_axes);
  int longest = -1;
  for (int i = 0; i < std::ssize(axes); ++i) {
    if (axes[i].is_reduced && (longest < 0 || axes[i].extent >= axes[longest].extent)) longest = i;
  }
  if (!is_empty) {
    tiling = streaming_tiling({around_axis(extents_of(axes), longest), type, inputs}, device);
    const int resident =
        std::min(blocks_per_multiprocessor, threads_per_multiprocessor / tiling.teams.threads());
    const int blocks_at_once = resident * device.multiprocessors;
    parts = std::clamp<std::int64_t>(blocks_at_once / tiling.groups, 1, tiling.segments);
  }

  std::int64_t stride = 1;
  for (int i = std::ssize(axes) - 1; i >= 0; --i) {
    if (i == longest) continue;
    (axes[i].is_reduced ? merging.merged : merging.kept).add(axes[i].extent, stride);
    stride *= axes[i].extent;
  }
  merging.merged.add(parts, stride);
}

RewritePlan::RewritePlan(const AxisView& view, DataType type, int inputs)
    : summarising({{view.outer, false}, {view.length, true}, {view.inner, false}}, type, inputs) {
  if (summarising.parts > 0) on_chip = on_chip_tiling({view, type, inputs}, summarising.device);
}

std::size_t RewritePlan::workspace_bytes() const {
  return on_chip ? 0 : summarising.summaries_bytes() + summarising.tiling.lines * summary_bytes;
}

std::vector<Axis> all_but_channels(const ImageShape& shape, Layout layout) {
  element_count(shape.as_stored(layout));
  const Axis images{shape.batch, true};
  const Axis channels{shape.channels, false};
  const Axis pixels{shape.height * shape.width, true};
  if (layout == Layout::nchw) return {images, channels, pixels};
  return {images, pixels, channels};
}

AxisView planes_of(const ImageShape& shape, Layout layout) {
  element_count(shape.as_stored(layout));
  const std::int64_t pixels = shape.height * shape.width;
  if (layout == Layout::nchw) return {shape.batch * shape.channels, pixels, 1};
  return {shape.batch, pixels, shape.channels};
}

void check_workspace(const void* workspace, std::size_t bytes) {
  if (bytes == 0) return;
  if (workspace == nullptr) {
    throw BadInput("the workspace is null, and " + std::to_string(bytes) + " bytes are needed");
  }
  if (reinterpret_cast<std::uintptr_t>(workspace) % summary_bytes != 0) {
    throw BadInput("the workspace is not aligned to 16 bytes");
  }
}

}  // namespace warpbook::reduction
