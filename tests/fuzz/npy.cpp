#include "common/io/npy.hpp"

#include <string>

#include "tests/fuzz/harness.hpp"

namespace warpbook::fuzz {

void check_reader(std::string_view bytes) {
  std::string saved;
  allow_refusal([&] {
    const Array array = read_npy(file_in_memory(bytes));
    require_size_fits_shape(array.values.size(), array.shape);
    saved = encode_npy(array);
  });
  if (saved.empty()) return;
  // As bytes, since a NaN would not equal itself.
  require(encode_npy(read_npy(file_in_memory(saved))) == saved, "a saved array reads the same");
}

}  // namespace warpbook::fuzz
