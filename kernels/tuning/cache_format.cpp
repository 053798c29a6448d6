#include "kernels/tuning/cache_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/backend.hpp"
#include "kernels/device.hpp"

namespace warpbook::tuning {
namespace {

constexpr std::string_view header = "warpbook tuning cache, version ";
constexpr char separator = '|';
constexpr std::string_view time_unit = " us";  // it ends a line, so one that is cut short shows

/// Words of printable ASCII, one space apart. Dropping all else also undoes a byte-order mark,
/// UTF-16, and the zeros that a crash can leave in a file.
std::string tidied(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (byte == ' ' || byte == '\t') {
      if (!text.empty() && text.back() != ' ') text += ' ';
    } else if (byte > ' ' && byte <= '~' && byte != separator) {
      text += byte;
    }
  }
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find_first_of(separators, start) - start));
  }
  return parts;
}

/// The number that `text` starts with, which is then taken off it.
std::optional<double> take_number(std::string_view& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  return error == std::errc{} && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

bool is_newer_header(std::string_view line) {
  const std::size_t start = line.find(header);
  if (start == std::string_view::npos) return false;
  line.remove_prefix(start + header.size());
  return take_number(line) > format_version;
}

void add_if_sound(std::string_view line, std::map<Key, Entry>& entries) {
  std::vector<std::string> fields;
  for (const std::string_view field : split(line, {&separator, 1})) fields.push_back(tidied(field));
  if (fields.size() != 6 || std::count(fields.begin(), fields.end(), "") > 0) return;
  if (fields[0].starts_with('#')) return;

  std::string_view time = fields[5];
  const std::optional<double> microseconds = take_number(time);
  if (!microseconds || *microseconds < 0 || time != time_unit) return;
  entries[{fields[0], fields[1], fields[2]}] = {fields[3], fields[4], *microseconds};
}

std::string spell_device() {
  const cudaDeviceProp properties = current_device_properties();
  const Device device = Device::current();
  return fmt::format("{}, sm_{}{}, {} SMs, {}, simt{}{}", properties.name, properties.major,
                     properties.minor, device.multiprocessors, backend_name,
                     device.has_mma ? " mma" : "", device.has_wgmma ? " wgmma" : "");
}

/// Not describe(shape), which is for people and may change.
std::string spell(const ConvProblem& problem) {
  const ConvShape& shape = problem.shape;
  return fmt::format(
      "{} {} {} n={} c={} h={} w={} k={} r={} s={} "
      "stride={},{} pad={},{} dilation={},{} groups={}",
      name_of(problem.pass), name_of(problem.type), name_of(problem.layout), shape.batch,
      shape.channels, shape.height, shape.width, shape.filters, shape.filter_height,
      shape.filter_width, shape.stride.h, shape.stride.w, shape.padding.h, shape.padding.w,
      shape.dilation.h, shape.dilation.w, shape.groups);
}

/// Defaults are left out, so that a new option leaves the old keys as they are.
std::string spell(const ConvOptions& options) {
  std::string text = options.algorithm;
  if (options.workspace_limit != SIZE_MAX) {
    text += fmt::format(" workspace_limit={}", options.workspace_limit);
  }
  if (options.main_loop) text += fmt::format(" main_loop={}", name_of(*options.main_loop));
  if (options.contain_non_finite) text += " contain_non_finite";
  return text;
}

}  // namespace

bool Entry::names(const ConvPlan& plan) const {
  return algorithm == plan.algorithm().name && kernel == tidied(plan.kernel_name());
}

Key key_for(const ConvProblem& problem, const ConvOptions& options) {
  return {tidied(spell_device()), spell(problem), tidied(spell(options))};
}

Entry entry_for(const ConvPlan& plan, double microseconds) {
  return {std::string(plan.algorithm().name), tidied(plan.kernel_name()), microseconds};
}

Contents parse(std::string_view bytes) {
  Contents contents;
  for (const std::string_view line : split(bytes, "\r\n")) {
    if (is_newer_header(tidied(line))) return {.is_newer = true};
    add_if_sound(line, contents.entries);
  }
  return contents;
}

std::string as_text(const std::map<Key, Entry>& entries) {
  std::string text = fmt::format("{}{}\n# device | problem | options | algorithm | kernel | time\n",
                                 header, format_version);
  for (const auto& [key, entry] : entries) {
    text += fmt::format("{} | {} | {} | {} | {} | {:.2f}{}\n", key.device, key.problem, key.options,
                        entry.algorithm, entry.kernel, entry.microseconds, time_unit);
  }
  return text;
}

}  // namespace warpbook::tuning
