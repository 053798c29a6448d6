#include "common/io/text_encoding.hpp"

#include <iconv.h>

#include <cstddef>
#include <optional>

#include "common/errors.hpp"

namespace warpbook {
namespace {

/// Nothing if the bytes are not valid in the encoding `from`.
std::optional<std::string> convert(std::string bytes, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  constexpr std::size_t most_growth = 3;  // one byte of Windows-1252 may be three of UTF-8
  std::string text(bytes.size() * most_growth, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

/// Without a mark, UTF-16 shows by the zero byte in its first character, if that is a Latin one.
const char* encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.find('\0') == 1) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || bytes.find('\0') == 0) return "UTF-16BE";
  // By way of UTF-16, which has no room for the overlarge code points that iconv's UTF-8 lets by.
  return convert(std::string(bytes), "UTF-8", "UTF-16LE") ? "UTF-8" : "WINDOWS-1252";
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  std::optional<std::string> text = convert(std::string(bytes), encoding_of(bytes), "UTF-8");
  if (!text || text->find('\0') != std::string::npos) {
    throw BadInput("it is not text in UTF-8, UTF-16 or Windows-1252");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view unmarked = *text;
  while (unmarked.starts_with(byte_order_mark)) unmarked.remove_prefix(byte_order_mark.size());
  return std::string(unmarked);
}

}  // namespace warpbook
