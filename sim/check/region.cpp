#include "sim/check/region.hpp"

namespace warpbook::sim::check {

void Region::set_written(Range part, bool is_written) {
  if (written.empty()) return;
  const auto first = written.begin() + (part.start - start);
  std::fill(first, first + part.bytes, is_written);
}

bool Region::is_unwritten(Range part, const void* contents) const {
  // Libraries such as libc write unseen. They give themselves away by replacing the NaN.
  constexpr unsigned char nan_byte = 0xFF;
  if (written.empty()) return false;
  if (!contents) contents = reinterpret_cast<const void*>(part.start);
  const auto* const values = static_cast<const unsigned char*>(contents);
  for (std::size_t i = 0; i < part.bytes; ++i) {
    if (values[i] != nan_byte || written[part.start - start + i]) return false;
  }
  return true;
}

std::string Region::locate(Range part) const {
  const std::string offset =
      "at offset " + std::to_string(static_cast<std::ptrdiff_t>(part.start - start));
  if (part.start < start) return offset + ", before the start";
  if (part.start == end()) return offset + ", just past the end";
  if (part.start > end()) return offset + ", " + bytes_text(part.start - end()) + " past the end";
  return part.end() > end() ? offset + ", across the end" : offset;
}

std::string bytes_text(std::size_t bytes) {
  return std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
}

}  // namespace warpbook::sim::check
