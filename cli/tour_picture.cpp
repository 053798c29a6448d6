#include "cli/tour_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "common/arithmetic.hpp"

namespace warpbook::cli {
namespace {

constexpr int colours = 3;
constexpr int core_size = 3;  // all that any effect but the blur needs

/// How much of the input's red, green and blue (the columns) goes into each output (the rows).
using ColourMix = std::array<std::array<float, colours>, colours>;
constexpr ColourMix same_colours{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
constexpr std::array<float, colours> luma{0.299F, 0.587F, 0.114F};  // brightness, by ITU-R BT.601
constexpr ColourMix grey{luma, luma, luma};

struct Effect {
  std::string_view name;
  std::array<float, core_size * core_size> core;  // the taps in the middle
  float surround;                                 // each of the rest
  float gain;  // a filter with a surround is divided by its number of taps, too
  ColourMix mix;
  float bias;  // a half shows zero as mid-grey, so that both signs can be seen
};

constexpr std::array<Effect, 5> effects{{
    {"blur", {1, 1, 1, 1, 1, 1, 1, 1, 1}, 1, 1, same_colours, 0},
    {"sharpen", {0, -1, 0, -1, 5, -1, 0, -1, 0}, 0, 1, same_colours, 0},
    {"all edges", {-1, -1, -1, -1, 8, -1, -1, -1, -1}, 0, 1.5F, grey, 0},
    {"vertical edges", {-1, 0, 1, -2, 0, 2, -1, 0, 1}, 0, 1, grey, 0.5F},
    {"horizontal edges", {-1, -2, -1, 0, 0, 0, 1, 2, 1}, 0, 1, grey, 0.5F},
}};

float tap_of(const Effect& effect, int tap, int filter_size) {
  const int margin = (filter_size - core_size) / 2;
  const int row = tap / filter_size - margin;
  const int col = tap % filter_size - margin;
  const bool in_core = row >= 0 && row < core_size && col >= 0 && col < core_size;
  const float gain = effect.gain / (effect.surround == 0 ? 1 : filter_size * filter_size);
  return gain * (in_core ? effect.core[row * core_size + col] : effect.surround);
}

constexpr int panels = 1 + effects.size();
constexpr int panels_across = 3;
constexpr int gap = 6;  // white pixels between panels

}  // namespace

EffectLayer effect_layer(const Array& photo, int filter_size) {
  EffectLayer layer{.shape = {.channels = colours,
                              .height = static_cast<int>(photo.shape[2]),
                              .width = static_cast<int>(photo.shape[3]),
                              .filters = colours * effects.size(),
                              .filter_height = filter_size,
                              .filter_width = filter_size,
                              .padding = {filter_size / 2, filter_size / 2}}};
  for (const Effect& effect : effects) {
    for (const auto& shares : effect.mix) {
      for (const float share : shares) {
        for (int tap = 0; tap < layer.shape.taps(); ++tap) {
          layer.weights.push_back(share * tap_of(effect, tap, filter_size));
        }
      }
      layer.bias.push_back(effect.bias);
    }
  }
  return layer;
}

EffectLayer depthwise_effect_layer(const Array& photo, int filter_size) {
  EffectLayer layer{.shape = effect_layer(photo, filter_size).shape};
  layer.shape.groups = colours;
  for (int colour = 0; colour < colours; ++colour) {
    for (const Effect& effect : effects) {
      for (int tap = 0; tap < layer.shape.taps(); ++tap) {
        layer.weights.push_back(tap_of(effect, tap, filter_size));
      }
      layer.bias.push_back(effect.bias);
    }
  }
  return layer;
}

Array contact_sheet(const Array& photo, const std::vector<float>& output) {
  const std::int64_t height = photo.shape[2];
  const std::int64_t width = photo.shape[3];
  const std::int64_t sheet_height = ceil_div(panels, panels_across) * (height + gap) - gap;
  const std::int64_t sheet_width = panels_across * (width + gap) - gap;
  Array sheet{{1, colours, sheet_height, sheet_width}};
  sheet.values.assign(checked_element_count(sheet.shape), 1);

  for (int panel = 0; panel < panels; ++panel) {
    const float* source =
        panel == 0 ? photo.values.data() : &output[(panel - 1) * photo.values.size()];
    const std::int64_t top = panel / panels_across * (height + gap);
    const std::int64_t left = panel % panels_across * (width + gap);
    for (int colour = 0; colour < colours; ++colour) {
      for (std::int64_t row = 0; row < height; ++row) {
        std::copy_n(source + (colour * height + row) * width, width,
                    &sheet.values[(colour * sheet_height + top + row) * sheet_width + left]);
      }
    }
  }
  return sheet;
}

std::string contact_sheet_legend() {
  std::string legend;
  for (int panel = 0; panel < panels; ++panel) {
    const std::string_view name = panel == 0 ? "original" : effects[panel - 1].name;
    const bool ends_row = (panel + 1) % panels_across == 0 || panel + 1 == panels;
    legend += ends_row ? fmt::format("   {}\n", name) : fmt::format("   {:<15}", name);
  }
  return legend;
}

}  // namespace warpbook::cli
