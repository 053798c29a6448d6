#include "common/io/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "common/errors.hpp"
#include "common/io/elements.hpp"
#include "common/io/files.hpp"

namespace warpbook {
namespace {

using Json = nlohmann::json;

constexpr std::size_t length_bytes = 8;
constexpr std::uint64_t longest_header = 100'000'000;  // the format's own limit
constexpr const char* metadata_key = "__metadata__";

ElementType element_type(const std::string& dtype) {
  constexpr std::array<std::pair<std::string_view, ElementType>, 13> types{{
      {"F16", {NumberKind::floating, 2}},
      {"F32", {NumberKind::floating, 4}},
      {"F64", {NumberKind::floating, 8}},
      {"BF16", {NumberKind::bfloat, 2}},
      {"I8", {NumberKind::signed_integer, 1}},
      {"I16", {NumberKind::signed_integer, 2}},
      {"I32", {NumberKind::signed_integer, 4}},
      {"I64", {NumberKind::signed_integer, 8}},
      {"U8", {NumberKind::unsigned_integer, 1}},
      {"U16", {NumberKind::unsigned_integer, 2}},
      {"U32", {NumberKind::unsigned_integer, 4}},
      {"U64", {NumberKind::unsigned_integer, 8}},
      {"BOOL", {NumberKind::boolean, 1}},
  }};
  for (const auto& [name, type] : types) {
    if (name == dtype) return type;
  }
  throw BadInput(fmt::format("the tensor is {}; F16, BF16, F32, F64 and integers can be read",
                             printable(dtype)));
}

/// The member `key` of a tensor's entry: a list of sizes.
Extents sizes_in(const Json& entry, const char* key) {
  const Json& list = entry.at(key);
  const auto is_size = [](const Json& item) {
    return item.is_number_unsigned() && item.get<std::int64_t>() >= 0;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_size)) {
    throw BadInput(fmt::format("its header has a '{}' that is not a list of sizes", key));
  }
  return list.get<Extents>();
}

std::uint64_t header_bytes_of(const std::filesystem::path& path) {
  const std::string start = read_part(path, 0, length_bytes + 1);
  if (!starts_like_safetensors(start)) throw BadInput("it is not a safetensors file");
  const std::uint64_t bytes = unsigned_from(start.substr(0, length_bytes), ByteOrder::little);
  if (bytes <= longest_header) return bytes;
  throw BadInput(fmt::format("its header is past the limit of {} bytes", longest_header));
}

/// Each open bracket costs the parser some seventy bytes, so they are counted before it starts.
Json parse_header(const std::string& text) {
  constexpr int deepest_nesting = 16;  // the format needs three levels
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > deepest_nesting) {
      throw BadInput(fmt::format("its header is nested more than {} deep", deepest_nesting));
    }
  }
  return Json::parse(text);
}

std::string chosen_name(const SafetensorsFile& file, const std::optional<std::string>& name) {
  const auto& entries = file.entries();
  if (name && entries.contains(*name)) return *name;
  if (!name && entries.size() == 1) return entries.begin()->first;
  if (entries.empty()) throw BadInput("it holds no tensors");

  std::string message = name ? fmt::format("it has no tensor '{}'", printable(*name))
                             : "say which tensor, as FILE.safetensors:NAME";
  message += ". It holds:";
  for (const auto& [known, entry] : entries) {
    message +=
        fmt::format("\n  {}  ({})", printable(known), printable(describe_extents(entry.shape)));
  }
  throw BadInput(message);
}

template <class Number>
void append(std::string& bytes, std::span<const Number> numbers) {
  static_assert(std::endian::native == std::endian::little, "the format's order");
  bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
}

}  // namespace

SafetensorsFile::SafetensorsFile(std::filesystem::path path)
    : path_(std::move(path)), data_offset_(length_bytes + header_bytes_of(path_)) {
  require_length(path_, data_offset_);
  try {
    const Json header = parse_header(read_part(path_, length_bytes, data_offset_ - length_bytes));
    for (const auto& item : header.items()) {
      const Json& value = item.value();
      if (item.key() == metadata_key) {
        for (const auto& note : value.items()) {
          if (note.value().is_string()) metadata_[note.key()] = note.value();
        }
        continue;
      }
      const Extents range = sizes_in(value, "data_offsets");
      // A download that stopped is no good, whichever tensor is wanted.
      if (!range.empty()) require_length(path_, data_offset_ + range.back());
      entries_[item.key()] = {value.at("dtype"), sizes_in(value, "shape"), range};
    }
  } catch (const Json::exception& error) {
    throw BadInput("its safetensors header is damaged: " + printable(error.what()));
  }
}

Array SafetensorsFile::read(const std::string& name) const {
  const auto& [dtype, shape, range] = entries_.at(name);
  const ElementType type = element_type(dtype);
  const auto bytes = static_cast<std::int64_t>(checked_element_count(shape) * type.bytes);
  if (range.size() != 2 || range[1] - range[0] != bytes) {
    throw BadInput(
        fmt::format("the tensor's data_offsets do not span the {} bytes of its shape, {}", bytes,
                    describe_extents(shape)));
  }
  return read_elements(path_, data_offset_ + range[0], shape, type);
}

std::string encode_safetensors(const std::map<std::string, Array>& tensors,
                               const Metadata& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header[metadata_key] = metadata;
  std::size_t data_bytes = 0;
  for (const auto& [name, array] : tensors) {
    if (name == metadata_key) throw BadInput("a tensor cannot be named " + name);
    const std::size_t first = data_bytes;
    data_bytes += array.values.size() * sizeof(float);
    header[name] = {
        {"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {first, data_bytes}}};
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    throw BadInput("a safetensors file's names and metadata must be UTF-8");
  }
  while (text.size() % length_bytes != 0) text += ' ';  // for readers that map the data in place

  const std::uint64_t header_bytes = text.size();
  std::string bytes;
  bytes.reserve(length_bytes + header_bytes + data_bytes);
  append(bytes, std::span(&header_bytes, 1));
  bytes += text;
  for (const auto& [name, array] : tensors) append(bytes, std::span(array.values));
  return bytes;
}

bool starts_like_safetensors(std::string_view bytes) {
  // A length's top byte is zero, as no byte of a text file is.
  return bytes.size() > length_bytes && bytes[length_bytes - 1] == 0 && bytes[length_bytes] == '{';
}

Array read_safetensors(const std::filesystem::path& path, const std::optional<std::string>& name) {
  const SafetensorsFile file(path);
  return file.read(chosen_name(file, name));
}

}  // namespace warpbook
