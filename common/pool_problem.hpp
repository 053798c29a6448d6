// What a pooling layer computes, with the meanings of PyTorch's max_pool2d and avg_pool2d.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/conv_shape.hpp"
#include "common/data_type.hpp"
#include "common/extents.hpp"

namespace warpbook {

enum class Pooling { max, average };

constexpr std::string_view name_of(Pooling pooling) {
  return pooling == Pooling::max ? "max" : "average";
}

struct PoolProblem {
  Pooling pooling = Pooling::max;
  ImageShape input;
  HeightWidth window{2, 2};
  HeightWidth stride{2, 2};
  HeightWidth padding{0, 0};   // at most half the window
  HeightWidth dilation{1, 1};  // for max only
  /// Keeps a last window that hangs over the padding's end, unless it starts past the image.
  bool ceil_mode = false;
  /// Whether an average divides by the padding under the window too.
  bool count_include_pad = true;
  DataType type = DataType::fp32;
  Layout layout = Layout::nchw;

  // These are meaningful once validate() has accepted the problem.
  std::int64_t taps() const { return std::int64_t{window.h} * window.w; }
  ImageShape output() const {
    return {input.batch, input.channels, windows_along(input.height, &HeightWidth::h),
            windows_along(input.width, &HeightWidth::w)};
  }

 private:
  std::int64_t windows_along(std::int64_t length, int HeightWidth::*axis) const {
    const std::int64_t step = stride.*axis;
    const std::int64_t span = std::int64_t{dilation.*axis} * (window.*axis - 1) + 1;
    const std::int64_t room = length + padding.*axis * std::int64_t{2} - span;
    const std::int64_t count =
        std::max<std::int64_t>(room + (ceil_mode ? 2 * step - 1 : step), 0) / step;
    return ceil_mode && (count - 1) * step >= length + padding.*axis ? count - 1 : count;
  }
};

/// Throws BadInput, naming the cause. Batch and channels may be 0.
inline void validate(const PoolProblem& problem) {
  require_between("the batch", problem.input.batch, 0);
  require_between("the number of channels", problem.input.channels, 0);
  element_count(problem.input.as_stored(problem.layout));
  const auto validate_axis = [&](const std::string& name, std::int64_t length,
                                 int HeightWidth::*axis) {
    const std::int64_t window = problem.window.*axis;
    const std::int64_t padding = problem.padding.*axis;
    const std::int64_t dilation = problem.dilation.*axis;
    require_between("the " + name, length, 1);
    require_between("the window's " + name, window, 1);
    require_between("the stride along the " + name, problem.stride.*axis, 1);
    require_between("the padding of the " + name, padding, 0);
    require_between("the dilation along the " + name, dilation, 1);
    require_between("the padded " + name, length + 2 * padding, 1);
    require_between("the dilated window's " + name, dilation * (window - 1) + 1, 1);
    if (padding > window / 2) throw BadInput("the padding is more than half the window's " + name);
    if (dilation > 1 && problem.pooling == Pooling::average) {
      throw BadInput("average pooling has no dilation");
    }
  };
  validate_axis("height", problem.input.height, &HeightWidth::h);
  validate_axis("width", problem.input.width, &HeightWidth::w);
  require_between("the window's area", problem.taps(), 1);
  if (problem.output().height == 0 || problem.output().width == 0) {
    throw BadInput("the window is larger than the padded image");
  }
}

}  // namespace warpbook
