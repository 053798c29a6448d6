#include "cli/conv_operands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "common/conv_shape.hpp"
#include "common/errors.hpp"
#include "common/io/count_of.hpp"

namespace warpbook::cli {
namespace {

using Notes = std::vector<std::string>;

constexpr std::int64_t most_colours = 4;  // red, green, blue and alpha

bool is_pixel_size(std::int64_t samples) {
  return samples == 1 || samples == 3 || samples == most_colours;
}

/// A uint8 array of H×W, H×W×C (as Pillow makes) or C×H×W (as torchvision does).
bool is_image(const Array& array) {
  const Extents& shape = array.shape;
  if (!array.is_uint8) return false;
  return shape.size() == 2 ||
         (shape.size() == 3 && (is_pixel_size(shape[2]) || is_pixel_size(shape[0])));
}

/// The same tensor that the image's PNG file would give.
Array image_from(Array array, const char* role, Notes& notes) {
  const std::string stored = describe_extents(array.shape);
  const char* axes = "CxHxW";
  if (array.shape.size() == 2) {
    axes = "HxW";
    array.shape.insert(array.shape.begin(), 1);
  } else if (is_pixel_size(array.shape[2])) {
    axes = "HxWxC";
    array = transposed(array, {2, 0, 1});
  }
  if (array.shape[0] == most_colours) {
    array.shape[0] = 3;
    array.values.resize(checked_element_count(array.shape));
    array.had_alpha = true;
  }
  array.shape.insert(array.shape.begin(), 1);
  for (float& value : array.values) value /= 255;
  notes.push_back(fmt::format("the {}, {} of uint8, is read as an {} image, divided by 255", role,
                              stored, axes));
  return array;
}

Array with_pixels_scaled(Array array, const char* role, Notes& notes) {
  if (is_image(array)) {
    array = image_from(std::move(array), role, notes);
  } else if (array.is_uint8) {
    notes.push_back(
        fmt::format("the {}, {} of uint8, is not read as an image, so it is not divided by 255",
                    role, describe_extents(array.shape)));
  }
  if (array.had_alpha) notes.push_back(fmt::format("the {}'s alpha channel is left out", role));
  return array;
}

/// Of three axes, whether the last is the channels. `channels` is how many the weights expect, if
/// they say. Only an image's few channels are ever taken to be last.
bool has_channels_last(const Extents& shape, std::optional<std::int64_t> channels) {
  bool first = shape[0] == channels;
  bool last = shape[2] == channels && shape[2] <= most_colours;
  if (!channels) {
    last = is_pixel_size(shape[2]);
    const bool plainly_a_picture = last && std::min(shape[0], shape[1]) > most_colours;
    first = !plainly_a_picture;
  }
  if (first != last) return last;

  const std::string problem =
      first ? "is ambiguous"
            : fmt::format("does not start with the {} that the weights expect",
                          count_of(*channels, "channel"));
  throw BadInput(
      fmt::format("the input, {}, {}. Save it with four axes, NxCxHxW:\n"
                  "  if it is CxHxW, as x[None]\n"
                  "  if it is HxWxC, as x.transpose(2, 0, 1)[None]\n"
                  "  if it is NxHxW, a batch of grey images, as x[:, None]",
                  describe_extents(shape), problem));
}

Array arrange_input(Array input, std::optional<std::int64_t> channels, Notes& notes) {
  input = with_pixels_scaled(std::move(input), "input", notes);
  const std::string stored = describe_extents(input.shape);
  if (input.shape.size() < 2 || input.shape.size() > 4) {
    throw BadInput(fmt::format("the input is {}; it must be HxW, CxHxW or NxCxHxW", stored));
  }
  if (input.shape.size() == 3) {
    const bool last = has_channels_last(input.shape, channels);
    if (last) input = transposed(input, {2, 0, 1});
    notes.push_back(fmt::format("the input, {}, is read as {}", stored, last ? "HxWxC" : "CxHxW"));
  }
  input.shape.insert(input.shape.begin(), 4 - input.shape.size(), 1);
  return input;
}

/// One R×S filter does what it would in an image editor: the same to each channel.
void spread_lone_filter(ConvOperands& operands, std::optional<int> groups) {
  const std::int64_t channels = operands.input.shape[1];
  Array& weights = operands.weights;
  const std::string stored = describe_extents(weights.shape);
  if (groups && *groups != channels) {
    throw BadInput(fmt::format(
        "the weights, {}, are one filter for each channel on its own, which is --groups {}. For "
        "--groups {}, save them with four axes, KxCxRxS",
        stored, channels, *groups));
  }
  weights.shape.insert(weights.shape.begin(), {channels, 1});
  const std::vector<float> filter = weights.values;
  weights.values.resize(checked_element_count(weights.shape));
  for (std::size_t i = 0; i < weights.values.size(); ++i) {
    weights.values[i] = filter[i % filter.size()];
  }
  operands.groups = static_cast<int>(channels);
  if (operands.bias.values.size() == 1) {
    operands.bias = {{channels}, std::vector<float>(channels, operands.bias.values[0])};
  }
  if (channels == 1) return;
  operands.is_one_filter_for_all = true;
  operands.notes.push_back(
      fmt::format("the {} filter is applied to each of the {} channels on its own (groups {})",
                  stored, channels, channels));
}

/// Three axes are K×R×S, filters of one channel each, or C×R×S, one filter for all the channels.
void arrange_filter_stack(ConvOperands& operands, std::optional<int> groups) {
  const std::int64_t channels = operands.input.shape[1];
  Extents& shape = operands.weights.shape;
  const std::string stored = describe_extents(shape);
  if (channels == operands.groups) {
    shape.insert(shape.begin() + 1, 1);
    operands.notes.push_back(fmt::format("the weights, {}, are read as KxRxS", stored));
  } else if (shape[0] == channels && groups == 1) {
    shape.insert(shape.begin(), 1);
    operands.notes.push_back(fmt::format("the weights, {}, are read as CxRxS", stored));
  } else if (shape[0] == channels && !groups) {
    throw BadInput(
        fmt::format("the weights, {0}, are ambiguous for an input of {1} channels:\n"
                    "  if they are CxRxS, one filter that sums the channels, add --groups 1\n"
                    "  if they are KxRxS, a filter for each channel on its own, add --groups {1}",
                    stored, channels));
  } else {
    throw BadInput(fmt::format("the weights, {}, do not fit {}; save them with four axes, KxCxRxS",
                               stored, count_of(channels, "channel")));
  }
}

void require_matching_channels(const ConvOperands& operands) {
  const std::int64_t channels = operands.input.shape[1];
  const std::int64_t per_group = operands.weights.shape[1];
  const std::int64_t expected = per_group * operands.groups;
  if (channels == expected) return;

  std::string advice = "Files are in PyTorch's order, NxCxHxW and KxCxRxS, whatever --layout is";
  if (operands.input.shape[3] == expected) {
    advice = "If the input is NxHxWxC, save it as x.transpose(0, 3, 1, 2), whatever --layout is";
  } else if (per_group > 0 && channels > 0 && channels % per_group == 0 &&
             operands.weights.shape[0] % (channels / per_group) == 0) {
    advice = fmt::format("They would fit with --groups {}", channels / per_group);
  } else if (per_group == 1 && operands.weights.shape[0] == 1) {
    advice = "To filter each channel on its own, save the filter with two axes, RxS";
  }
  throw BadInput(
      fmt::format("the input, {}, has {}, but the weights, {}, expect {} with --groups {}. {}",
                  describe_extents(operands.input.shape), count_of(channels, "channel"),
                  describe_extents(operands.weights.shape), expected, operands.groups, advice));
}

void require_bias_for_each_filter(const Array& bias, std::int64_t filters) {
  const auto count = static_cast<std::int64_t>(bias.values.size());
  const bool is_list = count == 1 || std::count(bias.shape.begin(), bias.shape.end(), count) == 1;
  if (count == filters && is_list) return;
  throw BadInput(fmt::format("the bias is {}; it must be {}, one for each output channel",
                             describe_extents(bias.shape), count_of(filters, "number")));
}

/// A tensor that lies over the forward pass's output.
Array shaped_like_output(Array array, const char* role, const Extents& output_shape, Notes& notes) {
  const std::string stored = describe_extents(array.shape);
  array = with_pixels_scaled(std::move(array), role, notes);
  while (array.shape.size() < output_shape.size()) array.shape.insert(array.shape.begin(), 1);
  if (array.shape != output_shape) {
    throw BadInput(fmt::format("the {} is {}; it must be {}, the output's NxKxPxQ", role, stored,
                               describe_extents(output_shape)));
  }
  return array;
}

}  // namespace

ConvOperands arrange_operands(Array input, Array weights, std::optional<Array> bias,
                              std::optional<int> groups) {
  ConvOperands operands{.weights = std::move(weights), .groups = groups.value_or(1)};
  require_between("the number of groups", operands.groups, 1);
  if (bias) operands.bias = std::move(*bias);
  const std::size_t weight_axes = operands.weights.shape.size();
  if (weight_axes < 2 || weight_axes > 4) {
    throw BadInput(fmt::format("the weights are {}; they must be RxS, KxRxS, CxRxS or KxCxRxS",
                               describe_extents(operands.weights.shape)));
  }

  std::optional<std::int64_t> channels;
  if (weight_axes == 4) channels = operands.weights.shape[1] * operands.groups;
  operands.input = arrange_input(std::move(input), channels, operands.notes);
  require_between("the number of channels", operands.input.shape[1], 1);

  if (weight_axes == 2) spread_lone_filter(operands, groups);
  if (weight_axes == 3) arrange_filter_stack(operands, groups);
  require_matching_channels(operands);
  if (bias) require_bias_for_each_filter(operands.bias, operands.weights.shape[0]);
  return operands;
}

ConvOperands arrange_transposed_operands(Array input, Array weights, std::optional<Array> bias,
                                         std::optional<int> groups) {
  if (weights.shape.size() == 2) {  // a filter for each channel is C × 1 × R × S in both orders
    return arrange_operands(std::move(input), std::move(weights), std::move(bias), groups);
  }
  const std::string stored = describe_extents(weights.shape);
  if (weights.shape.size() != 4) {
    throw BadInput(
        fmt::format("the weights are {}; with --transposed they must be RxS or CxKxRxS", stored));
  }
  ConvOperands operands{.weights = std::move(weights), .groups = groups.value_or(1)};
  require_between("the number of groups", operands.groups, 1);
  const std::int64_t channels = operands.weights.shape[0];
  operands.input = arrange_input(std::move(input), channels, operands.notes);
  if (operands.input.shape[1] != channels) {
    throw BadInput(
        fmt::format("the input, {}, has {}, but the weights, {}, expect {}. With --transposed "
                    "their first axis is the input's channels, as in PyTorch",
                    describe_extents(operands.input.shape),
                    count_of(operands.input.shape[1], "channel"), stored, channels));
  }
  const std::int64_t filters = operands.weights.shape[1] * operands.groups;
  require_between("the number of output channels", filters, 1);
  if (bias) {
    require_bias_for_each_filter(*bias, filters);
    operands.bias = std::move(*bias);
  }
  return operands;
}

void add_residual(ConvOperands& operands, Array residual, const Extents& output_shape) {
  operands.residual =
      shaped_like_output(std::move(residual), "residual", output_shape, operands.notes);
}

void add_grad_output(ConvOperands& operands, Array grad_output, const ConvProblem& problem) {
  constexpr const char* name = "gradient of the output";
  const bool is_dgrad = problem.pass == Pass::dgrad;
  (is_dgrad ? operands.input : operands.weights) = shaped_like_output(
      std::move(grad_output), name, y_shape(problem.shape).as_stored(Layout::nchw), operands.notes);
  (is_dgrad ? operands.input_name : operands.weights_name) = name;
  if (!is_dgrad && operands.is_one_filter_for_all) {
    operands.notes.emplace_back(
        "each channel's copy of the filter gets a gradient; the filter's own is their sum");
  }
}

}  // namespace warpbook::cli
