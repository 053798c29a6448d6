#include "common/io/safetensors.hpp"

#include <array>
#include <bit>
#include <string>

#include "tests/fuzz/harness.hpp"

namespace warpbook::fuzz {
namespace {

/// Nearly every edit to a header makes its stated length wrong, and gets no further than that.
/// So an input that is bare JSON is given the right length, and some data.
std::string file_around(std::string_view header) {
  constexpr std::size_t data_bytes = 256;
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
  return std::string(length.begin(), length.end()).append(header).append(data_bytes, '\x3C');
}

}  // namespace

void check_reader(std::string_view bytes) {
  const bool is_bare = bytes.starts_with('{') && !starts_like_safetensors(bytes);
  const std::filesystem::path path = file_in_memory(is_bare ? file_around(bytes) : bytes);
  allow_refusal([&] {
    const SafetensorsFile file(path);
    for (const auto& entry : file.entries()) {
      allow_refusal([&] {
        const Array tensor = file.read(entry.first);
        require(tensor.shape == entry.second.shape, "a tensor has the shape in the header");
        require_size_fits_shape(tensor.values.size(), tensor.shape);
      });
    }
    // The ways that the command line picks a tensor.
    allow_refusal([&] { read_safetensors(path, std::nullopt); });
    allow_refusal([&] { read_safetensors(path, "b"); });
  });
}

}  // namespace warpbook::fuzz
