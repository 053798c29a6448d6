#include "tests/fuzz/harness.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <string>

namespace warpbook::fuzz {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

void require_size_fits_shape(std::size_t size, const Extents& shape) {
  require(shape.size() <= most_axes, "a shape has few axes");
  const std::int64_t product =
      std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  require(product == static_cast<std::int64_t>(size), "a tensor's size agrees with its shape");
}

void require_readable(std::string_view message) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  require(!message.empty(), "a refusal names its cause");
  require(std::ranges::none_of(message, is_control), "a refusal holds no control characters");
}

std::filesystem::path file_in_memory(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  const auto size = static_cast<ssize_t>(bytes.size());
  require(pwrite(file, bytes.data(), bytes.size(), 0) == size && ftruncate(file, size) == 0,
          "the input can be written to memory");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace warpbook::fuzz
