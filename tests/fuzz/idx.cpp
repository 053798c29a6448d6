#include "common/io/idx.hpp"

#include "tests/fuzz/harness.hpp"

namespace warpbook::fuzz {

void check_reader(std::string_view bytes) {
  allow_refusal([&] {
    const IdxArray array = read_idx(file_in_memory(bytes));
    require_size_fits_shape(array.bytes.size(), array.shape);
    if (bytes.starts_with("\x1F\x8B")) return;  // gzipped
    require(bytes.ends_with(std::string(array.bytes.begin(), array.bytes.end())),
            "the elements are the end of the file");
  });
}

}  // namespace warpbook::fuzz
