// A part's weights, as an operand that is read from the layer's. Filters and channels have changed
// places, and the taps are reversed. The depth is in the order of the part's own layout.
#pragma once

#include "kernels/conv/dgrad/parts.hpp"
#include "kernels/conv/strides.hpp"
#include "kernels/divisor.cuh"

namespace warpbook::dgrad {

template <class T>
struct FlippedWeights {
  using Element = T;
  /// What a row, or a place along the depth, adds to the position of a weight.
  struct Share {
    std::int64_t offset;
    HeightWidth tap;
  };
  using Row = Share;
  using Depth = Share;

  const T* data;
  ConvShape shape;
  Strides strides;
  Layout layout;
  HeightWidth first_phase, last_tap, tap_step;
  int rows, depth;
  Divisor channels, phases_across, taps_across;
  Divisor inner_extent;  // of the depth: the layer's filters in NHWC, the taps in NCHW

  FlippedWeights(const void* weights, const ConvProblem& problem, const Part& part)
      : data(static_cast<const T*>(weights)),
        shape(problem.shape),
        strides(weight_strides(shape, problem.layout)),
        layout(part.forward.layout),
        first_phase{part.down.first_phase, part.across.first_phase},
        last_tap{part.down.taps - 1, part.across.taps - 1},
        tap_step{Axis::down(shape).tap_step(), Axis::across(shape).tap_step()},
        rows(part.forward.shape.filters_per_group()),
        depth(part.forward.shape.depth()),
        channels(shape.channels_per_group()),
        phases_across(part.across.phases),
        taps_across(part.across.taps),
        inner_extent(layout == Layout::nhwc ? shape.filters_per_group()
                                            : part.forward.shape.taps()) {}

  __device__ Row row(int group, int index) const {
    const auto [phase, channel] = channels.divide(min(index, rows - 1));
    const auto [down, across] = phases_across.divide(phase);
    return share(group * shape.filters_per_group(), channel,
                 {first_phase.h + down, first_phase.w + across});
  }

  __device__ Depth at_depth(int index) const {
    if (index >= depth) return {0, {shape.filter_height, 0}};
    const auto [outer, inner] = inner_extent.divide(index);
    const auto [down, across] = taps_across.divide(layout == Layout::nhwc ? outer : inner);
    return share(layout == Layout::nhwc ? inner : outer, 0,
                 {(last_tap.h - down) * tap_step.h, (last_tap.w - across) * tap_step.w});
  }

  __device__ bool has(const Row& row, const Depth& along) const {
    return row.tap.h + along.tap.h < shape.filter_height &&
           row.tap.w + along.tap.w < shape.filter_width;
  }
  __device__ const T* address(const Row& row, const Depth& along) const {
    return data + (row.offset + along.offset);
  }
  __device__ bool is_depth_major() const { return false; }

 private:
  __device__ Share share(int filter, int channel, HeightWidth tap) const {
    return {strides.offset(filter, channel, tap.h, tap.w), tap};
  }
};

}  // namespace warpbook::dgrad
